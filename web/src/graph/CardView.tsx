// One table or job on the canvas.

import { type Direction, folded, type Hit } from "../data/types";
import { around, go, type Route } from "../route";
import { Icon } from "../ui/Icon";
import { counted, printable } from "../ui/text";
import type { Box } from "./layout";
import { type Card, FIRST_ROWS, type Listing } from "./scene";

const MORE_ROWS = 50;
const MORE_NEIGHBOURS = 20;

/** The small line above a card's name, and the name: `mart` and `orders`, or `query in` and its job. */
function heading({ name, kind }: Card): [string, string] {
  const patterns = {
    table: /^(.*\/)([^/]+)$|^(.*)\.([^.]+)$/s,
    query: /^\((query in) (.*)\)$/s,
    unnamed: /^\((unnamed target of) (.*)\)$/s,
  };
  const parts =
    kind === "job" || kind === "consumer" ? [] : (name.match(patterns[kind])?.slice(1).filter(Boolean) ?? []);
  return parts[0] && parts[1] ? [parts[0], parts[1]] : [kind, name];
}

interface Props {
  card: Card & Box;
  route: Route;
  listing?: Listing;
  setListing(listing: Listing): void;
}

export function CardView({ card, route, listing = { filter: "", rows: FIRST_ROWS }, setListing }: Props) {
  const { name, kind } = card;
  const self: Hit = { kind: kind === "job" ? "job" : "table", name };
  const selected =
    route.selected?.name === name && (route.selected.kind === "job") === (kind === "job") ? route.selected : undefined;
  const isFocus = name === (kind === "job" ? route.job : route.table);
  const [scope, title] = heading(card);

  const isChosen = (column: string) => folded(selected?.column) === folded(column);
  const toggle = () => {
    const others = route.toggled.filter((it) => it !== name);
    go({ ...route, toggled: others.length < route.toggled.length ? others : [...others, name] });
  };
  const more = (direction: Direction) => {
    const side = card.sides?.[direction];
    if (!side?.hidden) return null;
    const isOwn = (it: Route["expanded"][number]) => it.table === name && it.direction === direction;
    const count = Math.max(side.drawn, route.expanded.find(isOwn)?.count ?? 0) + MORE_NEIGHBOURS;
    const expanded = [...route.expanded.filter((it) => !isOwn(it)), { table: name, direction, count }];
    const label = `${counted(side.hidden, "more table")} ${direction} of ${printable(name)}`;
    return (
      <button
        type="button"
        className={`more ${direction} ${side.lit ? "lit" : ""}`}
        aria-label={label}
        title={label}
        onClick={() => go({ ...route, expanded })}
      >
        +{side.hidden}
      </button>
    );
  };

  const classes = ["card", kind, isFocus && "focus", selected && "selected", card.dimmed && "dimmed"];
  return (
    <section
      className={classes.filter(Boolean).join(" ")}
      data-card={card.id}
      aria-label={printable(name)}
      style={{ left: card.x, top: card.y, width: card.width, height: card.height }}
    >
      {more("upstream")}
      <header>
        <button
          type="button"
          className="title"
          data-stop
          title={printable(name)}
          onClick={() => go({ ...route, selected: self })}
          onDoubleClick={() => go(around(self, route))}
        >
          <Icon name={kind} />
          <span>
            <small>{printable(scope)}</small>
            <strong>{printable(title)}</strong>
          </span>
        </button>
        {kind !== "job" && (
          <button
            type="button"
            className="toggle"
            aria-expanded={card.open}
            aria-label={`Columns of ${printable(name)}`}
            onClick={toggle}
          >
            <Icon name="chevron" />
          </button>
        )}
      </header>
      {card.hasFilter && (
        <input
          type="search"
          placeholder="Filter columns"
          aria-label={`Filter the columns of ${printable(name)}`}
          value={listing.filter}
          onChange={(event) => setListing({ ...listing, filter: event.target.value })}
        />
      )}
      {card.rows.length + card.hiddenRows > 0 && (
        <div className="rows">
          {card.rows.map(({ column, type, lit, partial, restored }) =>
            column === null ? (
              <div key="rows" className="row whole lit">
                rows of the table
              </div>
            ) : (
              <button
                key={`c${column}`}
                type="button"
                className={lit ? "row lit" : "row"}
                data-stop
                aria-pressed={isChosen(column)}
                title={printable(type ? `${column}: ${type}` : column)}
                onClick={() =>
                  go({
                    ...route,
                    jobs: false,
                    selected: isChosen(column) ? self : { kind: "column", name, column },
                  })
                }
              >
                <span className="name">{printable(column)}</span>
                {restored && <span className="badge restored">restored</span>}
                {partial && <span className="badge partial">partial</span>}
                {type && !restored && !partial && <span className="type">{printable(type)}</span>}
              </button>
            ),
          )}
          {card.hiddenRows > 0 && (
            <button
              type="button"
              className="row rest"
              data-stop
              onClick={() => setListing({ ...listing, rows: listing.rows + MORE_ROWS })}
            >
              {counted(card.hiddenRows, "more column")}
            </button>
          )}
        </div>
      )}
      {more("downstream")}
    </section>
  );
}
