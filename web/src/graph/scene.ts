// Turns what was loaded into cards with rows, and wires between them. Nothing here has a position yet.

import {
  type Direction,
  type Edge,
  edgesOf,
  folded,
  groupBy,
  type Kind,
  keyOf,
  type Table,
  uniqueBy,
} from "../data/types";
import type { Loaded } from "./load";

/** How many columns a card lists at first. */
export const FIRST_ROWS = 12;

export interface Row {
  /** `null` stands for the table's rows, where indirect edges end. */
  column: string | null;
  type?: string;
  lit: boolean;
  partial: boolean;
  restored: boolean;
}

export interface Card {
  id: string;
  name: string;
  kind: Kind | "job";
  open: boolean;
  dimmed: boolean;
  rows: Row[];
  hasFilter: boolean;
  hiddenRows: number;
  /** The neighbours that are drawn, those that are not, and whether the path goes on among the latter. */
  sides?: Record<Direction, { drawn: number; hidden: number; lit: boolean }>;
}

export interface Wire {
  from: string;
  to: string;
  /** Absent where the wire meets the card's heading. */
  fromColumn?: string | null;
  toColumn?: string | null;
  look: "plain" | "indirect" | "restored" | "doubtful";
  lit: boolean;
  /** How many column edges it stands for. */
  count?: number;
}

/** What the reader has asked of one card's list. */
export interface Listing {
  filter: string;
  rows: number;
}

export const tableId = (name: string) => `t${name}`;
export const jobId = (name: string) => `j${name}`;
export const pairOf = (wire: { from: string; to: string }) => JSON.stringify([wire.from, wire.to]);

export function scene(loaded: Loaded, listings: Map<string, Listing>): { cards: Card[]; wires: Wire[] } {
  const cards = tableCards(loaded, listings);
  if (!loaded.route.jobs) return { cards, wires: tableWires(loaded, cards) };

  const jobs = [...new Set(loaded.links.map((link) => link.job))];
  const blank = { kind: "job" as const, open: false, dimmed: false, rows: [], hasFilter: false, hiddenRows: 0 };
  const wires = loaded.links.flatMap((link): Wire[] => [
    { from: tableId(link.from), to: jobId(link.job), look: "plain", lit: false },
    { from: jobId(link.job), to: tableId(link.to), look: link.partial ? "doubtful" : "plain", lit: false },
  ]);
  const { selected } = loaded.route;
  const chosen = selected && (selected.kind === "job" ? jobId : tableId)(selected.name);
  return {
    cards: [...cards, ...jobs.map((name) => ({ ...blank, id: jobId(name), name }))],
    wires: uniqueBy(wires, pairOf).map((wire) => ({ ...wire, lit: wire.from === chosen || wire.to === chosen })),
  };
}

function tableCards({ tables, links, open, details, lit, path, route }: Loaded, listings: Map<string, Listing>) {
  const shown = new Set(tables.map((table) => table.name));
  const places = lit.flatMap((edge) => [edge.from, edge.to]);
  if (route.selected?.column !== undefined)
    places.unshift({ table: route.selected.name, column: route.selected.column });
  const litPlaces = groupBy(uniqueBy(places, keyOf), (place) => place.table);
  const pairs = uniqueBy(
    [...links, ...lit.map((edge) => ({ from: edge.from.table, to: edge.to.table }))],
    pairOf,
  ).filter((pair) => pair.from !== pair.to);
  const neighbours = { upstream: groupBy(pairs, (it) => it.to), downstream: groupBy(pairs, (it) => it.from) };

  return tables.map((table): Card => {
    const { name, kind } = table;
    const side = (direction: Direction) => {
      const all = neighbours[direction].get(name) ?? [];
      const drawn = all.filter((pair) => shown.has(pair.from) && shown.has(pair.to)).length;
      return { drawn, hidden: Math.max(table[direction] - drawn, 0), lit: drawn < all.length };
    };
    const litColumns = (litPlaces.get(name) ?? []).map((place) => place.column);
    return {
      id: tableId(name),
      name,
      kind,
      open: open.has(name),
      dimmed: path !== undefined && litColumns.length === 0,
      ...rows(details.get(name), open.has(name), litColumns, listings.get(name)),
      sides: { upstream: side("upstream"), downstream: side("downstream") },
    };
  });
}

/** A closed card lists only the columns on the path. An open one lists those too, wherever they stand. */
function rows(table: Table | undefined, open: boolean, onPath: (string | null)[], listing?: Listing) {
  const spellings = new Map(table?.columns.map(({ name }) => [folded(name), name]));
  const litColumns = onPath.map((column) => spellings.get(folded(column)) ?? column);
  const most = listing?.rows ?? FIRST_ROWS;
  const filter = listing?.filter.toLowerCase() ?? "";
  const all = open ? (table?.columns ?? []) : [];
  const matching = all.filter((column) => column.name.toLowerCase().includes(filter));
  const listed = new Set([...matching.slice(0, most).map((column) => column.name), ...litColumns.slice(0, most)]);
  const inOrder = new Set([...(table?.columns ?? []).map((column) => column.name), ...listed]);

  const [lit, types] = [new Set(litColumns), new Map(table?.columns.map((column) => [column.name, column.type]))];
  const written = groupBy(
    table?.writers.flatMap((writer) => writer.output.columns) ?? [],
    (it) => folded(it.targetColumn) ?? "",
  );
  const row = (column: string | null): Row => {
    const writes = (column !== null && written.get(folded(column) ?? "")) || [];
    return {
      column,
      type: column === null ? undefined : types.get(column),
      lit: lit.has(column),
      partial: writes.some((it) => it.status === "partial"),
      restored: writes.some((it) => it.sourceColumns.some((source) => source.evidence === "restored")),
    };
  };
  const wanted = new Set([...matching.map((column) => column.name), ...litColumns]);
  return {
    rows: [...inOrder].filter((column) => listed.has(column)).map(row),
    hasFilter: all.length > FIRST_ROWS,
    hiddenRows: wanted.size - listed.size,
  };
}

function lookOf(edge: Edge): Wire["look"] {
  if (edge.evidence === "inferred" || edge.reach === "possible") return "doubtful";
  if (edge.reach === "rows") return "indirect";
  return edge.evidence === "restored" ? "restored" : "plain";
}

/** Column by column between two open cards and along the path, and otherwise one wire with a count. */
function tableWires({ links, open, details, lit, route }: Loaded, cards: Card[]): Wire[] {
  const listed = new Set(cards.flatMap((card) => card.rows.map(({ column }) => keyOf({ table: card.name, column }))));
  const shown = new Set(cards.map((card) => card.name));
  const wire =
    (isLit: boolean) =>
    (edge: Edge): Wire => ({
      from: tableId(edge.from.table),
      to: tableId(edge.to.table),
      fromColumn: listed.has(keyOf(edge.from)) ? edge.from.column : undefined,
      toColumn: listed.has(keyOf(edge.to)) ? edge.to.column : undefined,
      look: lookOf(edge),
      lit: isLit,
    });
  const faint = [...open]
    .flatMap((name) => details.get(name)?.writers.flatMap((writer) => edgesOf(name, writer.output)) ?? [])
    .filter((edge) => open.has(edge.from.table) && listed.has(keyOf(edge.from)))
    .filter((edge) => (edge.to.column === null ? route.indirect : listed.has(keyOf(edge.to))));
  const onPath = lit.filter((edge) => shown.has(edge.from.table) && shown.has(edge.to.table));
  const fine = uniqueBy([...faint.map(wire(false)), ...onPath.map(wire(true))], (it) =>
    JSON.stringify([it.from, it.to, it.fromColumn ?? 0, it.toColumn ?? 0]),
  );

  const drawn = new Set(fine.map(pairOf));
  const chosen = route.selected?.kind === "table" ? route.selected.name : undefined;
  const merged = [...groupBy(links, pairOf).values()].flatMap((group): Wire[] => {
    const [first] = group;
    if (!first) return [];
    const count = group.reduce((sum, link) => sum + link.columns, 0);
    const look = group.some((link) => link.partial) ? "doubtful" : count ? "plain" : "indirect";
    return [
      {
        from: tableId(first.from),
        to: tableId(first.to),
        look,
        lit: first.from === chosen || first.to === chosen,
        count,
      },
    ];
  });
  return [...merged.filter((it) => !drawn.has(pairOf(it))), ...fine].sort((a, b) => Number(a.lit) - Number(b.lit));
}
