// The cards and wires of one view.

import { useMemo, useState } from "react";
import { Canvas } from "./Canvas";
import { CardView } from "./CardView";
import { layout as place } from "./layout";
import type { Loaded } from "./load";
import { jobId, type Listing, scene, tableId } from "./scene";

export function Graph({ loaded }: { loaded: Loaded }) {
  const [listings, setListings] = useState(new Map<string, Listing>());
  const layout = useMemo(() => place(scene(loaded, listings)), [loaded, listings]);
  const { route } = loaded;
  const column = route.selected?.kind === "column" ? route.selected : undefined;
  const centre = column?.name ?? route.table;
  const { table, job, jobs, upstream, downstream, indirect, since, until } = route;
  return (
    <>
      <Canvas
        layout={layout}
        centre={centre === undefined ? jobId(job ?? "") : tableId(centre)}
        subject={JSON.stringify([table, job, jobs, upstream, downstream, indirect, since, until, column])}
      >
        <svg className={loaded.path ? "wires tracing" : "wires"} aria-hidden="true">
          {layout.wires.map((wire) => (
            <g
              key={JSON.stringify([wire.from, wire.to, wire.fromColumn, wire.toColumn])}
              className={`wire ${wire.look} ${wire.lit ? "lit" : ""}`}
            >
              <path d={wire.curve} />
              {Boolean(wire.count) && (
                <g transform={`translate(${wire.middle.x},${wire.middle.y})`}>
                  <rect
                    x={-5 - 3 * String(wire.count).length}
                    y={-7}
                    width={10 + 6 * String(wire.count).length}
                    height={14}
                    rx={7}
                  />
                  <text>{wire.count}</text>
                </g>
              )}
            </g>
          ))}
        </svg>
        {layout.cards.map((card) => (
          <CardView
            key={card.id}
            card={card}
            route={route}
            listing={listings.get(card.name)}
            setListing={(listing) => setListings(new Map(listings).set(card.name, listing))}
          />
        ))}
      </Canvas>
      <ul className="legend" aria-label="Legend">
        <li className="plain">value</li>
        <li className="restored">restored</li>
        <li className="indirect">indirect</li>
        <li className="doubtful">partial</li>
      </ul>
    </>
  );
}
