import { type KeyboardEvent, useCallback, useEffect, useRef, useState } from "react";
import type { Hit, Source } from "../data/types";
import { around, go, href, type Route } from "../route";
import { Icon } from "./Icon";
import { printable } from "./text";
import { useAsync } from "./useAsync";

export function HitLabel({ hit }: { hit: Hit }) {
  return (
    <>
      <Icon name={hit.kind} />
      <span className="name">
        {hit.column === undefined ? (
          printable(hit.name)
        ) : (
          <>
            <span className="faint">{printable(hit.name)}.</span>
            {printable(hit.column)}
          </>
        )}
      </span>
    </>
  );
}

export function Search({ source, route }: { source: Source; route: Route }) {
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const [isOpen, setOpen] = useState(false);
  // Enter that comes before the answer waits for it, rather than taking a hit of the text before.
  const [isEntered, setEntered] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  const {
    value: hits = [],
    error,
    pending,
  } = useAsync(
    useCallback(async () => (text.trim() ? source.search(text) : []), [source, text]),
    60,
  );

  useEffect(() => {
    const focus = (event: globalThis.KeyboardEvent) => {
      if (event.key !== "/" || (event.target as Element).matches("input, textarea")) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, []);

  useEffect(() => {
    if (!isEntered || pending) return;
    setEntered(false);
    const hit = hits[active];
    if (!hit) return;
    setText("");
    go(around(hit, route));
  });

  function press(event: KeyboardEvent) {
    const step = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    if (step && hits.length) {
      const next = (active + step + hits.length) % hits.length;
      setActive(next);
      document.getElementById(`hit-${next}`)?.scrollIntoView({ block: "nearest" });
    } else if (event.key === "Enter" && !event.nativeEvent.isComposing) setEntered(true);
    else if (event.key === "Escape") setText("");
    else return;
    event.preventDefault();
  }

  const isListed = isOpen && text.trim() !== "";
  return (
    <search className="search">
      <Icon name="search" />
      <input
        ref={input}
        role="combobox"
        placeholder="Search tables, columns and jobs"
        aria-label="Search tables, columns and jobs"
        aria-expanded={isListed}
        aria-controls="hits"
        aria-activedescendant={isListed && hits.length ? `hit-${active}` : undefined}
        autoComplete="off"
        spellCheck={false}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          setActive(0);
        }}
        onKeyDown={press}
        onFocus={() => setOpen(true)}
        onBlur={() => setOpen(false)}
      />
      <kbd>/</kbd>
      {isListed && (
        <div id="hits" className="hits" role="listbox" tabIndex={-1} onMouseDown={(event) => event.preventDefault()}>
          {hits.map((hit, index) => (
            <a
              key={JSON.stringify(hit)}
              id={`hit-${index}`}
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              href={href(around(hit, route))}
              onClick={() => setText("")}
            >
              <HitLabel hit={hit} />
              <small>{hit.kind}</small>
            </a>
          ))}
          {!hits.length && <p>{pending ? "Searching…" : (error?.message ?? "Nothing has such a name")}</p>}
        </div>
      )}
    </search>
  );
}
