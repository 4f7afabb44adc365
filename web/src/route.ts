// All that makes a view is in the address, after the `#`, so that links also work in a file.

import { useMemo, useSyncExternalStore } from "react";
import type { Direction, Hit, Period } from "./data/types";

export interface Expansion {
  direction: Direction;
  count: number;
  table: string;
}

export interface Route {
  paste: boolean;
  /** The table or job that the view is built around. */
  table?: string;
  job?: string;
  /** The table, column or job that the panel describes. */
  selected?: Hit;
  jobs: boolean;
  upstream: number;
  downstream: number;
  indirect: boolean;
  /** A date, or an age such as `7d`. */
  since?: string;
  until?: string;
  /** The tables whose columns have been opened, or closed if they start open. */
  toggled: string[];
  expanded: Expansion[];
}

export const MAX_DEPTH = 10;
const DEPTH = 2;
const DAY = 86_400_000;

function parse(hash: string): Route {
  const query = new URLSearchParams(hash.slice(1));
  const text = (name: string) => query.get(name) ?? undefined;
  const depth = (name: string) => (/^\d+$/.test(text(name) ?? "") ? Math.min(Number(text(name)), MAX_DEPTH) : DEPTH);
  const [table, job, column, chosenJob] = [text("table"), text("job"), text("column"), text("in-job")];
  const chosen = text("in") ?? (column === undefined ? undefined : table);
  const selectedTable: Hit | undefined = chosen
    ? { kind: column ? "column" : "table", name: chosen, column }
    : undefined;
  return {
    paste: query.has("paste"),
    table,
    job,
    selected: chosenJob ? { kind: "job", name: chosenJob } : selectedTable,
    jobs: text("view") === "jobs",
    upstream: depth("up"),
    downstream: depth("down"),
    indirect: query.has("indirect"),
    since: text("since"),
    until: text("until"),
    toggled: query.getAll("toggle"),
    expanded: query.getAll("more").flatMap((value) => {
      const [, direction, count, table] = value.match(/^(upstream|downstream)-(\d+)-(.*)$/s) ?? [];
      return table ? [{ direction: direction as Direction, count: Number(count), table }] : [];
    }),
  };
}

export function href(route: Partial<Route>): string {
  const { selected } = route;
  const isInFocus = selected?.kind === "column" && selected.name === route.table;
  const entries: [string, unknown][] = [
    ["paste", route.paste && 1],
    ["table", route.table],
    ["job", route.job],
    [selected?.kind === "job" ? "in-job" : "in", !isInFocus && selected?.name],
    ["column", selected?.column],
    ["view", route.jobs && "jobs"],
    ["up", route.upstream !== DEPTH && route.upstream],
    ["down", route.downstream !== DEPTH && route.downstream],
    ["indirect", route.indirect && 1],
    ["since", route.since],
    ["until", route.until],
    ...(route.toggled ?? []).map((name): [string, string] => ["toggle", name]),
    ...(route.expanded ?? []).map((it): [string, string] => ["more", `${it.direction}-${it.count}-${it.table}`]),
  ];
  const given = entries.filter(([, value]) => value !== undefined && value !== false);
  return `#${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** The view around `hit`, with the present settings. */
export function around(hit: Hit, route: Route): Route {
  const isJob = hit.kind === "job";
  return {
    ...route,
    table: isJob ? undefined : hit.name,
    job: isJob ? hit.name : undefined,
    selected: hit,
    jobs: isJob || (route.jobs && hit.kind === "table"),
    toggled: [],
    expanded: [],
  };
}

export function go(route: Partial<Route>) {
  location.hash = href(route);
}

function subscribe(notify: () => void) {
  addEventListener("hashchange", notify);
  return () => removeEventListener("hashchange", notify);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}

/** The instants of the route's time window. Dates are in UTC, and `until` includes its day. */
export function usePeriod({ since, until }: Route): Period {
  return useMemo(() => {
    const instant = (text: string | undefined, later: number) => {
      const days = text?.match(/^(\d{1,4})d$/)?.[1];
      const time = days ? Date.now() - Number(days) * DAY : Date.parse(text ?? "") + later;
      return Number.isNaN(time) ? undefined : new Date(time).toISOString();
    };
    return { since: instant(since, 0), until: instant(until, DAY) };
  }, [since, until]);
}
