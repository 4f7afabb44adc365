// Places cards from left to right, and draws each wire's curve.

import { layout as dagre, Graph, type Point } from "@dagrejs/dagre";
import { folded } from "../data/types";
import { type Card, pairOf, type Wire } from "./scene";

// These agree with styles/graph.css, which lets wires be drawn without measuring anything.
const WIDTH = 216;
const HEADING = 46;
const ROW = 24;
const FILTER = 32;
const PADDING = 4;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Layout {
  cards: (Card & Box)[];
  wires: (Wire & { curve: string; middle: Point })[];
}

function heightOf(card: Card) {
  const rows = card.rows.length + Number(card.hiddenRows > 0);
  return HEADING + (card.hasFilter ? FILTER : 0) + (rows ? rows * ROW + 2 * PADDING : 0);
}

function heightAt(card: Card & Box, column: string | null | undefined) {
  const wanted = folded(column);
  const row = column === undefined ? -1 : card.rows.findIndex((it) => folded(it.column) === wanted);
  return card.y + (row < 0 ? HEADING / 2 : HEADING + (card.hasFilter ? FILTER : 0) + PADDING + (row + 0.5) * ROW);
}

/** Level at each point, so that wires leave and meet cards at a right angle. */
function curveThrough(points: Point[]) {
  const step = (to: Point, index: number) => {
    const from = points[index - 1];
    if (!from) return `M${to.x},${to.y}`;
    const middle = (from.x + to.x) / 2;
    return `C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}`;
  };
  return points.map(step).join("");
}

export function layout({ cards, wires }: { cards: Card[]; wires: Wire[] }): Layout {
  // Dagre keeps its nodes in plain objects, so it is given numbers rather than other people's names.
  const numbers = new Map(cards.map((card, index) => [card.id, `n${index}`]));
  const ends = (wire: Wire) => [numbers.get(wire.from) ?? "", numbers.get(wire.to) ?? ""] as const;
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: 84, nodesep: 18, edgesep: 12 });
  cards.forEach((card, index) => {
    graph.setNode(`n${index}`, { width: WIDTH, height: heightOf(card) });
  });
  for (const wire of wires) if (wire.from !== wire.to) graph.setEdge(...ends(wire), { weight: wire.lit ? 2 : 1 });
  if (cards.length) dagre(graph);

  const placed = new Map(
    cards.map((card, index) => {
      const { x, y, width, height } = graph.node(`n${index}`);
      return [card.id, { ...card, x: x - width / 2, y: y - height / 2, width, height }];
    }),
  );
  const ranks = new Set([...placed.values()].map((card) => card.x + WIDTH / 2));
  const lanes = new Map<string, number>();
  const drawn = wires.flatMap((wire) => {
    const [from, to] = [placed.get(wire.from), placed.get(wire.to)];
    if (!from || !to) return [];
    const start = { x: from.x + WIDTH, y: heightAt(from, wire.fromColumn) };
    const end = { x: to.x, y: heightAt(to, wire.toColumn) };
    if (to.x <= from.x) {
      // A cycle goes back over the top of both cards.
      const top = Math.min(from.y, to.y) - 10;
      const curve = `M${start.x},${start.y}C${start.x + 36},${start.y} ${start.x + 36},${top} ${start.x},${top}H${end.x}C${end.x - 36},${top} ${end.x - 36},${end.y} ${end.x},${end.y}`;
      return [{ ...wire, curve, middle: { x: (start.x + end.x) / 2, y: top } }];
    }
    // Where a wire skips a rank, it follows the lane that dagre left free between the cards.
    const lane = lanes.get(pairOf(wire)) ?? 0;
    lanes.set(pairOf(wire), lane + 1);
    const between = (graph.edge(...ends(wire)).points as Point[]).filter(
      ({ x }) => ranks.has(x) && x > start.x && x < end.x,
    );
    const passes = between.flatMap(({ x, y }) =>
      [-1, 1].map((side) => ({ x: x + (side * WIDTH) / 2, y: y + (lane % 4) * 2 })),
    );
    const last = passes.at(-1) ?? start;
    // The count stands near the end that fans out, where it is clear which wire it belongs to.
    const t = (graph.outEdges(ends(wire)[0])?.length ?? 0) > (graph.inEdges(ends(wire)[1])?.length ?? 0) ? 0.8 : 0.5;
    const middle = {
      x: last.x + (end.x - last.x) * (1.5 * t * (1 - t) + t ** 3),
      y: last.y + (end.y - last.y) * t * t * (3 - 2 * t),
    };
    return [{ ...wire, curve: curveThrough([start, ...passes, end]), middle }];
  });
  // Tab goes through the cards as the eye does.
  return { cards: [...placed.values()].sort((a, b) => a.x - b.x || a.y - b.y), wires: drawn };
}

export function boundsOf(boxes: Box[]): Box {
  const [x, y] = [Math.min(...boxes.map((it) => it.x)), Math.min(...boxes.map((it) => it.y))];
  const [right, bottom] = [
    Math.max(...boxes.map((it) => it.x + it.width)),
    Math.max(...boxes.map((it) => it.y + it.height)),
  ];
  return { x, y, width: right - x, height: bottom - y };
}
