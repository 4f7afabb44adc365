// What the panels of columns, tables and jobs have in common.

import { type ReactNode, useState } from "react";
import { type Gap, groupBy, type Hit, type Output, type Place, type Writer } from "../data/types";
import { around, href, type Route } from "../route";
import { Sql } from "../ui/Code";
import { HitLabel } from "../ui/Search";
import { capitalised, counted, printable } from "../ui/text";

const FIRST_ITEMS = 8;
const MORE_ITEMS = 50;

export const hitAt = ({ table, column }: Place): Hit =>
  column === null ? { kind: "table", name: table } : { kind: "column", name: table, column };

/** Selects `hit`. A job is shown in a view of its own. */
export function HitLink({ hit, route }: { hit: Hit; route: Route }) {
  const target =
    hit.kind === "job" ? around(hit, route) : { ...route, selected: hit, jobs: route.jobs && hit.kind === "table" };
  return (
    <a className="hit" href={href(target)}>
      <HitLabel hit={hit} />
    </a>
  );
}

/** A list under a heading that shows its first items, and more on demand. Nothing if it is empty. */
export function Listed<T>({ title, items, show }: { title: string; items: T[]; show(item: T): ReactNode }) {
  const [most, setMost] = useState(FIRST_ITEMS);
  if (!items.length) return null;
  return (
    <section aria-label={title}>
      <h3>
        {title} <span className="count">{items.length}</span>
      </h3>
      <ul>
        {items.slice(0, most).map((item, index) => (
          <li key={index}>{show(item)}</li>
        ))}
      </ul>
      {items.length > most && (
        <button type="button" className="link" onClick={() => setMost(most + MORE_ITEMS)}>
          {items.length - most} more
        </button>
      )}
    </section>
  );
}

export function WriterHeading({ writer, route }: { writer: Writer; route: Route }) {
  const day = (time?: string) => time?.slice(0, 10);
  const [first, last] = [day(writer.firstSeen), day(writer.lastSeen)];
  const facts = [
    writer.engine && capitalised(writer.engine),
    writer.output.mode,
    last && counted(writer.runs, "run"),
    first === last ? last : `${first} to ${last}`,
  ];
  return (
    <header>
      <HitLink hit={{ kind: "job", name: writer.job }} route={route} />
      <small>{facts.filter(Boolean).join(" · ")}</small>
    </header>
  );
}

export function Gaps({ gaps }: { gaps: Gap[] }) {
  return [...groupBy(gaps, (gap) => gap.code + gap.message)].slice(0, FIRST_ITEMS).map(([key, [gap]]) => (
    <div key={key} className="gap">
      <strong>{capitalised(printable(gap?.message ?? ""))}</strong>
      {gap?.remedy && <p>{capitalised(printable(gap.remedy))}</p>}
      <small>
        {gap?.code}
        {gap?.line ? `, line ${gap.line}` : ""}
      </small>
    </div>
  ));
}

/** The filters, joins, groups and sorts of a statement. */
export function Conditions({ output }: { output: Output }) {
  const conditions = [...groupBy(output.indirect, (it) => it.role + it.condition).values()];
  return (
    <Listed
      title="Rows are decided by"
      items={conditions}
      show={(group) => (
        <div className="condition">
          <span className="badge">{group[0]?.role}</span>
          <Sql text={group[0]?.condition || group.map((it) => `${it.sourceTable}.${it.sourceColumn}`).join(", ")} />
        </div>
      )}
    />
  );
}
