// Fetches all that a route shows, and decides which tables are drawn.

import {
  type Direction,
  type Edge,
  groupBy,
  keyOf,
  type Link,
  type Path,
  type Period,
  type Source,
  type Table,
  type TableSummary,
  uniqueBy,
} from "../data/types";
import type { Route } from "../route";

/** How many neighbours of a table are drawn before the rest become a count. */
export const NEIGHBOURS = 8;
/** How many tables a path may add to the view. */
const PATH_TABLES = 40;
/** So few tables start with their columns open. */
const OPEN_OVERVIEW = 8;

export interface Loaded {
  route: Route;
  tables: TableSummary[];
  links: Link[];
  open: Set<string>;
  /** The open tables, the selected one, and those on the path. */
  details: Map<string, Table>;
  path?: Path;
  /** The edges of the path that are lit. */
  lit: Edge[];
}

export async function load(source: Source, route: Route, period: Period): Promise<Loaded | undefined> {
  const { table, job, selected, upstream, downstream, indirect } = route;
  const hasFocus = table !== undefined || job !== undefined;
  const overview = hasFocus ? undefined : source.overview(period);
  if (!hasFocus && !overview) return undefined;

  const beside = (table: string, upstream: number, downstream: number, neighbours: number) =>
    source.view({ table, upstream, downstream, neighbours, ...period });
  const [path, ...views] = await Promise.all([
    selected?.column === undefined
      ? undefined
      : source.path({ table: selected.name, column: selected.column, ...period }),
    overview ?? source.view({ table, job, upstream, downstream, neighbours: NEIGHBOURS, ...period }),
    ...route.expanded.map(({ table, direction, count }) =>
      beside(table, Number(direction === "upstream"), Number(direction === "downstream"), count),
    ),
  ]);

  const isLit = (edge: Edge) => indirect || edge.reach === "value";
  const shown = new Set(views.flatMap((view) => view.tables.map((it) => it.name)));
  const added = selected && selected.kind !== "job" ? [selected.name] : [];
  for (const name of added) shown.add(name);
  if (path) {
    const onward = path.downstream.filter(isLit).map((edge) => [edge.from.table, edge.to.table] as const);
    const back = path.upstream.filter(isLit).map((edge) => [edge.to.table, edge.from.table] as const);
    added.push(...alongPath(back, shown), ...alongPath(onward, shown));
  }
  views.push(...(await Promise.all(added.map((name) => beside(name, 1, 1, NEIGHBOURS)))));

  // A view counts a table's neighbours only in the direction in which it passed through.
  const summaries = groupBy(
    views.flatMap((view) => view.tables),
    (it) => it.name,
  );
  const tables = [...shown].map((name): TableSummary => {
    const all = summaries.get(name) ?? [];
    const most = (direction: Direction) => Math.max(0, ...all.map((it) => it[direction]));
    return { name, kind: all[0]?.kind ?? "table", upstream: most("upstream"), downstream: most("downstream") };
  });
  const links = uniqueBy(
    views.flatMap((view) => view.links).filter((link) => shown.has(link.from) && shown.has(link.to)),
    (link) => JSON.stringify([link.from, link.to, link.job]),
  );
  const lit = uniqueBy(
    [...(path?.upstream ?? []), ...(path?.downstream ?? [])].filter(isLit).reverse(),
    (edge) => keyOf(edge.from) + keyOf(edge.to),
  );

  const startsOpen = (name: string) => !route.jobs && (overview ? shown.size <= OPEN_OVERVIEW : name === table);
  const open = new Set([...shown].filter((name) => startsOpen(name) !== route.toggled.includes(name)));
  const written = lit.map((edge) => edge.to.table).filter((name) => shown.has(name));
  const wanted = new Set([...open, ...added, ...[...new Set(written)].slice(0, PATH_TABLES)]);
  const details = await Promise.all([...wanted].map(async (name) => [name, await source.table(name, period)] as const));
  return { route, tables, links, open, details: new Map(details), path, lit };
}

/** Adds to `shown` the tables that the steps of a path lead to, a few from each table, and gives those. */
function alongPath(steps: (readonly [string, string])[], shown: Set<string>): string[] {
  const added: string[] = [];
  for (const [near, ofTable] of groupBy(steps, ([near]) => near)) {
    const far = [...new Set(ofTable.map(([, far]) => far))];
    const room = Math.min(NEIGHBOURS - far.filter((name) => shown.has(name)).length, PATH_TABLES - added.length);
    if (!shown.has(near) || room <= 0) continue;
    for (const name of far.filter((name) => !shown.has(name)).slice(0, room)) {
      shown.add(name);
      added.push(name);
    }
  }
  return added;
}
