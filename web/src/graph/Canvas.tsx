// The surface that pans and zooms.

import { select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { type FocusEvent, type KeyboardEvent, type ReactNode, useLayoutEffect, useMemo, useRef } from "react";
import { Icon } from "../ui/Icon";
import { boundsOf, type Layout } from "./layout";

const MARGIN = 56;
/** Below this scale text is hard to read, so a large graph is shown in part rather than smaller. */
const READABLE = 0.62;

interface Props {
  layout: Layout;
  /** The card to keep in sight. */
  centre?: string;
  /** The view is fitted again when this changes. After other changes, the card last used stays where it is. */
  subject: string;
  children: ReactNode;
}

export function Canvas({ layout, centre, subject, children }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const surface = useRef<HTMLDivElement>(null);
  const before = useRef<{ subject: string; layout: Layout }>(undefined);
  const used = useRef<string>(undefined);
  const zoomer = useMemo(
    () =>
      zoom<HTMLDivElement, unknown>()
        .scaleExtent([0.05, 2])
        .clickDistance(4)
        .filter((event) => !event.button && (event.type === "wheel" || !event.target.closest("input")))
        .on("zoom", ({ transform: { x, y, k } }) => {
          surface.current?.style.setProperty("transform", `translate(${x}px,${y}px) scale(${k})`);
        }),
    [],
  );
  const selection = () => select(frame.current as HTMLDivElement);

  function fit(least: number) {
    const cards = layout.cards.filter((card) => !card.dimmed || least === 0);
    if (!frame.current || !cards.length) return;
    const [width, height] = [frame.current.clientWidth, frame.current.clientHeight];
    const all = boundsOf(cards);
    const k = Math.max(
      Math.min((width - 2 * MARGIN) / all.width, (height - 2 * MARGIN) / all.height, 1.1),
      least,
      0.05,
    );
    const middle = cards.find((card) => card.id === centre) ?? all;
    const offset = (room: number, start: number, size: number, wanted: number) =>
      size * k <= room - 2 * MARGIN + 1
        ? (room - size * k) / 2 - start * k
        : Math.min(MARGIN - start * k, Math.max(room - MARGIN - (start + size) * k, room / 2 - wanted * k));
    const x = offset(width, all.x, all.width, middle.x + middle.width / 2);
    const y = offset(height, all.y, all.height, middle.y + Math.min(middle.height, height) / 2);
    zoomer.transform(selection(), zoomIdentity.translate(x, y).scale(k));
  }

  useLayoutEffect(() => {
    if (!before.current) selection().call(zoomer).on("dblclick.zoom", null);
    const last = before.current;
    before.current = { subject, layout };
    if (last?.subject !== subject) return fit(READABLE);
    const [old, now] = [last.layout, layout].map(({ cards }) => cards.find((card) => card.id === used.current));
    if (old && now) zoomer.translateBy(selection(), old.x - now.x, old.y - now.y);
  });

  function reveal({ target, currentTarget }: FocusEvent<HTMLDivElement>) {
    if (!target.matches(":focus-visible") || target === currentTarget) return;
    const [inner, outer] = [target.getBoundingClientRect(), currentTarget.getBoundingClientRect()];
    const gap = (before: number, after: number) => Math.max(before + 16, 0) || Math.min(after - 16, 0);
    const { k } = zoomTransform(currentTarget);
    const [x, y] = [
      gap(outer.left - inner.left, outer.right - inner.right),
      gap(outer.top - inner.top, outer.bottom - inner.bottom),
    ];
    zoomer.translateBy(selection(), x / k, y / k);
  }

  function remember({ target }: { target: EventTarget }) {
    used.current = (target as Element).closest<HTMLElement>("[data-card]")?.dataset.card;
  }

  function press(event: KeyboardEvent<HTMLDivElement>) {
    remember(event);
    if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
    const [x, y] = ARROWS.get(event.key) ?? [0, 0];
    if (event.key === "+" || event.key === "=") zoomer.scaleBy(selection(), 1.25);
    else if (event.key === "-") zoomer.scaleBy(selection(), 0.8);
    else if (event.key === "0") fit(0);
    else if (x || y) nearest(event.target as Element, event.currentTarget, x, y)?.focus();
    else return;
    event.preventDefault();
  }

  return (
    <>
      <div
        ref={frame}
        className="canvas"
        role="application"
        aria-label="Lineage graph. Arrow keys move between tables and columns."
        onKeyDown={press}
        onClickCapture={remember}
        onFocus={reveal}
      >
        <div ref={surface} className="surface">
          {children}
        </div>
      </div>
      <div className="zoom">
        <button
          type="button"
          aria-label="Zoom in"
          title="Zoom in (+)"
          onClick={() => zoomer.scaleBy(selection(), 1.25)}
        >
          <Icon name="plus" />
        </button>
        <button
          type="button"
          aria-label="Zoom out"
          title="Zoom out (-)"
          onClick={() => zoomer.scaleBy(selection(), 0.8)}
        >
          <Icon name="minus" />
        </button>
        <button type="button" aria-label="Fit the graph" title="Fit the graph (0)" onClick={() => fit(0)}>
          <Icon name="fit" />
        </button>
      </div>
    </>
  );
}

const ARROWS = new Map<string, [number, number]>([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

/** The heading or row next to `from` in the direction given. Sideways, one on the lit path comes first. */
function nearest(from: Element, within: Element, x: number, y: number) {
  const origin = (from.closest("[data-stop]") ?? from).getBoundingClientRect();
  const left = (element: Element) => element.closest("[data-card]")?.getBoundingClientRect().left ?? 0;
  const stops = [...within.querySelectorAll<HTMLElement>("[data-stop]")].map((stop) => {
    const [across, down] = [left(stop) - left(from), stop.getBoundingClientRect().top - origin.top];
    const isAhead = x ? across * x > 1 : Math.abs(across) <= 1 && down * y > 1;
    const detour = x && from.matches(".lit") && !stop.matches(".lit") ? 1e7 : 0;
    return { stop, distance: isAhead ? detour + Math.abs(across) * 1000 + Math.abs(down) : Infinity };
  });
  return stops.filter(({ distance }) => distance < Infinity).sort((a, b) => a.distance - b.distance)[0]?.stop;
}
