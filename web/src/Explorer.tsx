// The graph with its toolbar and panel, for any source.

import { useCallback, useEffect } from "react";
import type { Source } from "./data/types";
import { Graph } from "./graph/Graph";
import { load } from "./graph/load";
import { Panel } from "./panel/Panel";
import { around, go, href, type Route, usePeriod } from "./route";
import { Problem } from "./ui/Problem";
import { HitLabel } from "./ui/Search";
import { Toolbar } from "./ui/Toolbar";
import { useAsync } from "./ui/useAsync";

export function Explorer({ source, route }: { source: Source; route: Route }) {
  const period = usePeriod(route);
  const {
    value: loaded,
    error,
    pending,
  } = useAsync(useCallback(() => load(source, route, period), [source, route, period]));

  useEffect(() => {
    const clear = (event: KeyboardEvent) => {
      if (event.key === "Escape" && !event.defaultPrevented) go({ ...route, selected: undefined });
    };
    addEventListener("keydown", clear);
    return () => removeEventListener("keydown", clear);
  }, [route]);

  if (error) return <Problem error={error} />;
  if (!loaded?.tables.length && !loaded?.route.job) return pending ? null : <Home source={source} route={route} />;
  const { selected } = loaded.route;
  return (
    <div className="explorer" aria-busy={pending}>
      <Toolbar route={route} />
      <div className="stage">
        <Graph loaded={loaded} />
      </div>
      {selected && <Panel key={JSON.stringify(selected)} loaded={loaded} selected={selected} />}
    </div>
  );
}

/** Somewhere to start in a graph that is too large to draw whole. */
function Home({ source, route }: { source: Source; route: Route }) {
  const { value: hits, error } = useAsync(useCallback(() => source.search(""), [source]));
  if (error) return <Problem error={error} />;
  if (!hits) return null;
  if (!hits.length) {
    return (
      <div className="notice">
        <h2>No lineage yet</h2>
        <p>
          Read plans and event logs with <code>unplan ingest</code>, or paste a plan.
        </p>
      </div>
    );
  }
  return (
    <div className="home">
      <h1>Where does a column come from, and where does it go?</h1>
      <p>
        Press <kbd>/</kbd> to search for any table, column or job, or start from one of these.
      </p>
      <ul>
        {hits.map((hit) => (
          <li key={JSON.stringify(hit)}>
            <a className="hit" href={href(around(hit, route))}>
              <HitLabel hit={hit} />
            </a>
          </li>
        ))}
      </ul>
    </div>
  );
}
