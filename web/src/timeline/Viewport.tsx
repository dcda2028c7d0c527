/** The part of the timeline that is in view, and what the pointer does there. */
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { duration, shortened } from "../format";
import { type Pointed, Tooltip, useCanvas, useWidth } from "../parts/Chart";
import { adjust, useNumber } from "../route";
import { AXIS_HEIGHT, drawScene, markAt, type Scene } from "./draw";
import { MarkDetail } from "./MarkDetail";
import type { Navigation } from "./navigation";
import { layOut, type Span, type Track } from "./tracks";

const MOST_HEIGHT = 600;

export function Viewport({
  tracks,
  navigation,
}: {
  tracks: Track[];
  navigation: Navigation;
}): JSX.Element {
  const { whole, span, selection } = navigation;
  const length = span[1] - span[0];
  const rows = useMemo(
    () => layOut(tracks, span, (whole[1] - whole[0]) / length),
    [tracks, ...span],
  );
  const [pointed, setPointed] = useState<Pointed>();
  const drag = useRef<{ x: number; span: Span; hasMoved: boolean }>();
  const viewport = useRef<HTMLDivElement>(null);
  const [box, width] = useWidth();
  const last = rows.at(-1);
  const fullHeight = AXIS_HEIGHT + (last ? last.top + last.height : 0) + 12;
  const height = Math.min(fullHeight, MOST_HEIGHT);

  // As a share of all the rows, so that the same ones stay in view as they grow.
  const middle = useNumber("middle");
  const selectedRow = rows.find((row) => row.track === selection?.[0]);
  const wanted =
    (middle === undefined ? (selectedRow?.top ?? 0) : middle * fullHeight) - height / 2;
  const scroll = Math.round(Math.max(0, Math.min(wanted, fullHeight - height)));
  const keepMiddle = (depth: number) => adjust({ middle: (depth / fullHeight).toFixed(6) });
  useLayoutEffect(() => {
    if (viewport.current && Math.abs(viewport.current.scrollTop - scroll) > 1)
      viewport.current.scrollTop = scroll;
  });

  const scene: Scene = { rows, span, width, height, scroll, selected: selection?.[1] };
  const canvas = useCanvas(width, height, (context) => drawScene(context, scene), [
    rows,
    scroll,
    selection,
  ]);

  function onWheel(event: WheelEvent) {
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) navigation.pan(event.deltaX / width);
    else if (event.ctrlKey || event.metaKey || fullHeight === height) {
      if (fullHeight === height) keepMiddle(event.offsetY);
      navigation.zoom(
        Math.exp(Math.max(-1, Math.min(1, event.deltaY / 200))),
        event.offsetX / width,
      );
    } else return;
    event.preventDefault();
  }

  function onPointerMove(event: PointerEvent) {
    const grip = event.buttons ? drag.current : undefined;
    if (grip && (grip.hasMoved ||= Math.abs(event.clientX - grip.x) > 3))
      navigation.show(grip.span[0] + ((grip.x - event.clientX) / width) * length, length);
    const [track, mark] = grip ? [] : (markAt(scene, event.offsetX, event.offsetY) ?? []);
    setPointed(track && mark && { event, content: <MarkDetail mark={mark} track={track} /> });
  }

  function onClick(event: MouseEvent) {
    if (drag.current?.hasMoved) return;
    keepMiddle(scroll + height / 2);
    navigation.select(markAt(scene, event.offsetX, event.offsetY));
  }

  return (
    <div
      class="timeline"
      ref={viewport}
      style={{ height }}
      tabIndex={0}
      data-span={span.join(" ")}
      data-row-height={last?.levelHeight}
      onScroll={({ currentTarget: { scrollTop } }) =>
        Math.abs(scrollTop - scroll) > 1 && keepMiddle(scrollTop + height / 2)
      }
    >
      <div class="track-labels" style={{ height: fullHeight }}>
        {rows
          .filter(({ label, top }) => label && top >= scroll - 40 && top < scroll + height)
          .map(({ track, label, top, isFirst }) => (
            <div
              class={isFirst ? "first" : undefined}
              style={{ top: AXIS_HEIGHT + top }}
              title={track.names.join(", ")}
            >
              {shortened(label, width > 420 ? 29 : 14)}
            </div>
          ))}
      </div>
      <div class="track-canvas" ref={box} style={{ height: fullHeight }}>
        <canvas
          ref={canvas}
          role="img"
          aria-label={`The timeline from ${duration(span[0])} to ${duration(span[1])}. The keys N and P go through its marks.`}
          onWheel={onWheel}
          onPointerDown={(event) => {
            event.currentTarget.setPointerCapture(event.pointerId);
            drag.current = { x: event.clientX, span, hasMoved: false };
          }}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setPointed(undefined)}
          onClick={onClick}
          onDblClick={() => navigation.visit(selection)}
        />
      </div>
      <Tooltip pointed={pointed} />
    </div>
  );
}
