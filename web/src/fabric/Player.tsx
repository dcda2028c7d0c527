/** One invocation, played back. */
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Design, Invocation, PlaybackData } from "../data";
import { count } from "../format";
import { Card, Legend, Limit, Toggle } from "../parts/Layout";
import { Controls } from "./Controls";
import { CycleChart } from "./CycleChart";
import { Diagram, type Emphasis, SIGNS } from "./Diagram";
import { type Drawing, MOST_GRAPH_NODES } from "./layout";
import { type Moment, Playback, type State, STATE_LABELS } from "./playback";

function ringOf({ channels }: Design, run: Invocation): Emphasis {
  const ring = run.ring.map((wait) => wait.channel);
  return {
    channels: new Set(ring),
    elements: new Set(
      ring.flatMap((index) => [channels[index]?.from ?? null, channels[index]?.to ?? null]),
    ),
  };
}

/** An element, and the routes of the kernel's edges that touch it. */
function focusOn({ nodes, edges }: Design, element: number): Emphasis {
  const touching = edges.filter(({ from, to }) =>
    [from, to].some((end) => nodes[end]?.element === element),
  );
  return {
    elements: new Set([element]),
    channels: new Set(touching.flatMap((edge) => edge.route)),
  };
}

function Ring({ design, run }: { design: Design; run: Invocation }) {
  const nameOf = (element: number | null | undefined) =>
    design.elements[element ?? -1]?.name ?? "the outside";
  return (
    <Card
      title="The deadlock ring"
      note="Each waits for the next, and the last for the first. The last cycle shows it in heavy lines."
    >
      <ol class="ring-list">
        {run.ring.map(({ channel, is_full: isFull }) => {
          const { from, to } = design.channels[channel] ?? {};
          return (
            <li>
              <b>{nameOf(isFull ? from : to)}</b> waits for {isFull ? "room in" : "a token from"}
            </li>
          );
        })}
      </ol>
    </Card>
  );
}

function Limits({ run, data }: { run: Invocation; data: PlaybackData }) {
  const kept = data.stretches.filter(({ patterns }) => patterns.length > 0);
  const keptCount = kept.reduce((sum, { patterns }) => sum + patterns.length, 0);
  return (
    <>
      {data.limits.map((limit) => (
        <Limit>
          {limit.is_stored ? "The trace was stored with" : "This page was asked for"} only:{" "}
          {limit.text}.
          {limit.sample < limit.period && " Playback jumps over the cycles in between."}
          {limit.is_partial && " A node that shows nothing may have been active."}
        </Limit>
      ))}
      {!run.has_stalls && (
        <Limit>
          This trace has no stalls, so a node that shows nothing may be stalled or idle.
        </Limit>
      )}
      {keptCount < data.range[1] - data.range[0] && (
        <Limit>
          Of {count(run.cycles)} cycles this page has{" "}
          {kept
            .map(({ first, patterns }) => `${count(first)}–${count(first + patterns.length - 1)}`)
            .join(" and ")}
          . For others, make a report with <code>--invocation {run.invocation} --window A-B</code>.
          The statistics count all.
        </Limit>
      )}
    </>
  );
}

function Events({ design, run, moment }: { design: Design; run: Invocation; moment: Moment }) {
  const brackets: Record<string, string> = {
    config_write: "A configuration word is written.",
    invocation_start: "The invocation starts.",
    invocation_done: "The invocation is done.",
    device_error: `It ends with an error${run.message && `: ${run.message}`}.`,
  };
  const told = new Set(moment.events.map((event) => brackets[event.kind] ?? ""));
  return (
    <details class="events">
      <summary>
        {count(moment.events.length)} {moment.events.length === 1 ? "event" : "events"} in this
        cycle. {[...told].join(" ")}
      </summary>
      <ul>
        {moment.events.map(({ kind, element }) => (
          <li>{`${kind} ${design.elements[element]?.name ?? ""}`.trim()}</li>
        ))}
      </ul>
    </details>
  );
}

export function Player(props: {
  design: Design;
  run: Invocation;
  data: PlaybackData;
  array: Drawing;
  graph: Drawing | undefined;
  cycle: number | undefined;
}): JSX.Element {
  const { design, run, data } = props;
  const playback = useMemo(() => new Playback(design, data), [data]);
  const [position, setPosition] = useState(() =>
    playback.positionOf(props.cycle ?? (run.ending === "completed" ? 0 : Infinity)),
  );
  const [hasMapping, setHasMapping] = useState(true);
  const [focused, setFocused] = useState<number | null>(null);
  if (playback.cycles.length === 0)
    return (
      <Card title="Playback" note="There are no cycles to play.">
        <Limits run={run} data={data} />
      </Card>
    );
  const moment = playback.at(position);
  const shared = {
    design,
    moment,
    hasMapping,
    ring: playback.cycles[position] === run.cycles - 1 ? ringOf(design, run) : undefined,
    focus: hasMapping && focused !== null ? focusOn(design, focused) : undefined,
    onFocus: setFocused,
  };
  const states = Object.entries(STATE_LABELS) as [State, string][];
  return (
    <>
      <Card
        title="Playback"
        note="Space plays and pauses; the arrow keys step, by ten with Shift; Home and End jump; + and − change the speed."
        controls={
          design.nodes.length > 0 && (
            <Toggle label="Mapping" value={hasMapping} onChange={setHasMapping} />
          )
        }
      >
        <Controls playback={playback} position={position} setPosition={setPosition} />
        <div class={props.graph ? "side-by-side" : undefined}>
          <figure>
            <figcaption>Array</figcaption>
            <Diagram label="Array" drawing={props.array} {...shared} />
          </figure>
          {props.graph && (
            <figure>
              <figcaption>Kernel</figcaption>
              <Diagram label="Kernel" drawing={props.graph} {...shared} />
            </figure>
          )}
        </div>
        <Legend items={states.map(([state, label]) => [`${SIGNS[state] ?? ""} ${label}`, state])} />
        <Events design={design} run={run} moment={moment} />
        {!props.graph && (
          <Limit>
            {design.nodes.length > 0
              ? `The kernel graph is not drawn, since it has over ${MOST_GRAPH_NODES} nodes.`
              : "This trace has no mapping, so there is no kernel graph to show."}
          </Limit>
        )}
        <Limits run={run} data={data} />
      </Card>
      {run.ring.length > 0 && <Ring design={design} run={run} />}
      <CycleChart design={design} playback={playback} position={position} onSeek={setPosition} />
    </>
  );
}
