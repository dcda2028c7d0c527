import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { FrameDetail } from "../accelerator/FrameDetail";
import type { Report } from "../data";
import { count } from "../format";
import { type Pointed, Tooltip, useCanvas, useWidth } from "../parts/Chart";
import { Card, Legend, Limit } from "../parts/Layout";
import { link, numberIn } from "../route";
import { AXIS_HEIGHT, drawScene, markAt, type Scene, type Span } from "./draw";
import { MarkDetail } from "./MarkDetail";
import { KINDS, layOut, type Mark, type Track } from "./tracks";

const MOST_HEIGHT = 600;
const LEAST_SPAN = 20;

function wholeSpan({ axis }: Report, tracks: Track[]): Span {
  let end = axis.length_ns;
  for (const track of tracks) for (const mark of track.marks) end = Math.max(end, mark.end);
  const from = axis.from_ns ?? 0;
  return [from, Math.max(Math.min(end, axis.to_ns ?? Infinity), from + LEAST_SPAN)];
}

function within([low, high]: Span, from: number, length: number): Span {
  const kept = Math.min(high - low, Math.max(length, LEAST_SPAN));
  const start = Math.max(low, Math.min(from, high - kept));
  return [start, start + kept];
}

function Limits({ report, span }: { report: Report; span: Span }) {
  const { timeline, axis } = report;
  const [from, to] = [Math.floor(span[0]) / 1e9, Math.ceil(span[1]) / 1e9];
  return (
    <>
      {timeline.marks < timeline.intervals && (
        <Limit>
          {count(timeline.intervals)} intervals are drawn as {count(timeline.marks)}: short
          neighbours are merged, and paler the less of their time they fill. To see a part in full,
          zoom in on it and make a report with{" "}
          <code>{`--time ${from.toFixed(9)}-${to.toFixed(9)}`.replace(/\.?0+(?=-|$)/g, "")}</code>.
        </Limit>
      )}
      {timeline.ranks_per_row > 1 && (
        <Limit>
          Each row has {count(timeline.ranks_per_row)} ranks. <code>weft dump ops</code> and{" "}
          <code>weft convert --to perfetto</code> have each rank apart.
        </Limit>
      )}
      {!axis.is_calendar && (
        <Limit>These jobs ran far apart, so each is drawn from its own start.</Limit>
      )}
      {(axis.from_ns ?? axis.to_ns) !== null && (
        <Limit>
          This is only the part that <code>--time</code> asked for.
        </Limit>
      )}
    </>
  );
}

function Selection({ report, track, mark }: { report: Report; track: Track; mark: Mark }) {
  const isOfFrame = (mark.kind === "frame" || mark.kind === "wait") && mark.number >= 0;
  return (
    <>
      {!(isOfFrame && mark.kind === "frame") && (
        <Card title="Selection">
          <MarkDetail mark={mark} owner={track.owner} />
          {mark.file && <a href={link("storage", { file: mark.file })}>Go to the file</a>}
        </Card>
      )}
      {isOfFrame && <FrameDetail report={report} frame={mark.number} />}
    </>
  );
}

export function Timeline({
  report,
  route,
}: {
  report: Report;
  route: URLSearchParams;
}): JSX.Element {
  const tracks = useMemo(() => layOut(report), [report]);
  const whole = useMemo(() => wholeSpan(report, tracks), [tracks]);
  const kinds = useMemo(
    () => KINDS.filter((kind) => tracks.some(({ marks }) => marks.some((m) => m.kind === kind))),
    [tracks],
  );
  const [span, setSpan] = useState(whole);
  const [scroll, setScroll] = useState(0);
  const [selection, setSelection] = useState<[Track, Mark]>();
  const [pointed, setPointed] = useState<Pointed>();
  const drag = useRef<{ x: number; span: Span; hasMoved: boolean }>();
  const viewport = useRef<HTMLDivElement>(null);
  const [box, width] = useWidth();
  const last = tracks.at(-1);
  const fullHeight = AXIS_HEIGHT + (last ? last.top + last.height : 0) + 12;
  const height = Math.min(fullHeight, MOST_HEIGHT);
  const scene: Scene = { tracks, span, width, height, scroll, selected: selection?.[1] };
  const canvas = useCanvas(width, height, (context) => drawScene(context, scene), [
    span,
    scroll,
    selection,
  ]);

  const length = span[1] - span[0];
  const zoom = (factor: number, at = 0.5) =>
    setSpan(([from, to]) =>
      within(whole, from + (to - from) * at * (1 - factor), (to - from) * factor),
    );
  const pan = (share: number) =>
    setSpan(([from, to]) => within(whole, from + (to - from) * share, to - from));
  const focusOn = ({ start, end }: Mark) =>
    setSpan(within(whole, start - (end - start), 3 * (end - start)));

  const frame = numberIn(route, "frame");
  useEffect(() => {
    for (const track of tracks) {
      const mark = track.marks.find((one) => one.kind === "frame" && one.number === frame);
      if (!mark) continue;
      setSelection([track, mark]);
      focusOn(mark);
      viewport.current?.scrollTo(0, track.top - height / 2);
    }
  }, [frame]);

  function onKeyDown(event: KeyboardEvent) {
    const actions: Record<string, () => void> = {
      "+": () => zoom(0.5),
      "=": () => zoom(0.5),
      "-": () => zoom(2),
      "0": () => setSpan(whole),
      ArrowLeft: () => pan(-0.2),
      ArrowRight: () => pan(0.2),
    };
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actions[event.key];
    if (action) event.preventDefault();
    action?.();
  }

  function onWheel(event: WheelEvent) {
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / width);
    else if (event.ctrlKey || event.metaKey || fullHeight === height)
      zoom(Math.exp(Math.max(-1, Math.min(1, event.deltaY / 200))), event.offsetX / width);
    else return;
    event.preventDefault();
  }

  function onPointerMove(event: PointerEvent) {
    const grip = event.buttons ? drag.current : undefined;
    if (grip && (grip.hasMoved ||= Math.abs(event.clientX - grip.x) > 3))
      setSpan(within(whole, grip.span[0] + ((grip.x - event.clientX) / width) * length, length));
    const [track, mark] = grip ? [] : (markAt(scene, event.offsetX, event.offsetY) ?? []);
    setPointed(track && mark && { event, content: <MarkDetail mark={mark} owner={track.owner} /> });
  }

  return (
    <>
      <Card
        title="Timeline"
        note={`${fullHeight > height ? "Scroll for more rows. Ctrl and the wheel" : "The wheel"} or + and − zoom; dragging or the arrow keys move. Click for details, or twice to zoom in on something.`}
        controls={
          <div class="choice">
            <button onClick={() => zoom(0.5)}>Zoom in</button>
            <button onClick={() => zoom(2)}>Zoom out</button>
            <button onClick={() => setSpan(whole)}>Whole run</button>
          </div>
        }
      >
        <div
          class="timeline"
          ref={viewport}
          style={{ height }}
          tabIndex={0}
          data-span={span.join(" ")}
          onKeyDown={onKeyDown}
          onScroll={(event) => setScroll(event.currentTarget.scrollTop)}
        >
          <div class="track-labels" style={{ height: fullHeight }}>
            {tracks
              .filter(({ label, top }) => label && top >= scroll - 40 && top < scroll + height)
              .map((track) => (
                <div
                  class={track.isFirst ? "first" : undefined}
                  style={{ top: AXIS_HEIGHT + track.top }}
                  title={track.owner}
                >
                  {track.label}
                </div>
              ))}
          </div>
          <div class="track-canvas" ref={box} style={{ height: fullHeight }}>
            <canvas
              ref={canvas}
              onWheel={onWheel}
              onPointerDown={(event) => {
                event.currentTarget.setPointerCapture(event.pointerId);
                drag.current = { x: event.clientX, span, hasMoved: false };
              }}
              onPointerMove={onPointerMove}
              onPointerLeave={() => setPointed(undefined)}
              onClick={(event) => {
                if (!drag.current?.hasMoved)
                  setSelection(markAt(scene, event.offsetX, event.offsetY));
              }}
              onDblClick={() => selection && focusOn(selection[1])}
            />
          </div>
        </div>
        <Legend
          items={[
            ...kinds.map((kind): [string, string] => [kind, kind]),
            ["underlined: failed or unfinished", "bad"],
          ]}
        />
        <Limits report={report} span={span} />
        <Tooltip pointed={pointed} />
      </Card>
      {selection && <Selection report={report} track={selection[0]} mark={selection[1]} />}
    </>
  );
}
