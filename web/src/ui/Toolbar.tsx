import type { Direction } from "../data/types";
import { go, MAX_DEPTH, type Route } from "../route";
import { Icon } from "./Icon";
import { capitalised } from "./text";

const WINDOWS = new Map([
  ["", "Any time"],
  ["1d", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
  ["90d", "Last 90 days"],
]);

export function Toolbar({ route }: { route: Route }) {
  const change = (changes: Partial<Route>) => go({ ...route, ...changes });
  const depth = (direction: Direction) => (
    <fieldset className="stepper" aria-label={`${capitalised(direction)} depth`}>
      <span>{capitalised(direction)}</span>
      <button
        type="button"
        aria-label={`Fewer levels ${direction}`}
        onClick={() => change({ [direction]: Math.max(route[direction] - 1, 0) })}
      >
        <Icon name="minus" />
      </button>
      <output>{route[direction]}</output>
      <button
        type="button"
        aria-label={`More levels ${direction}`}
        onClick={() => change({ [direction]: Math.min(route[direction] + 1, MAX_DEPTH) })}
      >
        <Icon name="plus" />
      </button>
    </fieldset>
  );
  const hasDates = route.until !== undefined || !WINDOWS.has(route.since ?? "");
  const setWindow = (value: string) =>
    change(
      value === "dates"
        ? { since: undefined, until: new Date().toISOString().slice(0, 10) }
        : { since: value || undefined, until: undefined },
    );
  const date = (end: "since" | "until", label: string) => (
    <input
      type="date"
      aria-label={label}
      value={route[end] ?? ""}
      onChange={(event) => change({ [end]: event.target.value || undefined })}
    />
  );
  const { selected } = route;
  return (
    <div className="toolbar">
      <fieldset className="segments" aria-label="View">
        <button type="button" aria-pressed={!route.jobs} onClick={() => change({ jobs: false })}>
          Tables
        </button>
        <button
          type="button"
          aria-pressed={route.jobs}
          onClick={() =>
            change({
              jobs: true,
              toggled: [],
              selected: selected?.kind === "column" ? { kind: "table", name: selected.name } : selected,
            })
          }
        >
          Jobs
        </button>
      </fieldset>
      {(route.table ?? route.job) !== undefined && (
        <>
          {depth("upstream")}
          {depth("downstream")}
        </>
      )}
      <label title="Columns that filter, join, group or sort rows">
        <input
          type="checkbox"
          checked={route.indirect}
          onChange={(event) => change({ indirect: event.target.checked })}
        />
        Indirect edges
      </label>
      {!route.paste && (
        <span className="window">
          {hasDates && (
            <>
              {date("since", "First day")} to {date("until", "Last day")}
            </>
          )}
          <select
            aria-label="Time window"
            value={hasDates ? "dates" : (route.since ?? "")}
            onChange={(event) => setWindow(event.target.value)}
          >
            {[...WINDOWS].map(([value, label]) => (
              <option key={value} value={value}>
                {label}
              </option>
            ))}
            <option value="dates">Between dates</option>
          </select>
        </span>
      )}
    </div>
  );
}
