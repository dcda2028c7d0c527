/** One invocation, played back. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Design, Invocation, PlaybackData } from "../data";
import { count, counted } from "../format";
import { Card, Legend, Limit } from "../parts/Layout";
import { Here, useToggle } from "../parts/Links";
import { numberIn, useNumber } from "../route";
import { Controls } from "./Controls";
import { CycleChart } from "./CycleChart";
import { Diagram, type Emphasis, type Marking, SIGNS } from "./Diagram";
import { Events } from "./Events";
import { type Drawing, MOST_GRAPH_NODES } from "./layout";
import { type Playback, type State, STATE_LABELS } from "./playback";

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
              <Here
                to={{
                  node: design.elements[(isFull ? from : to) ?? -1]?.name,
                  cycle: run.cycles - 1,
                }}
              >
                {nameOf(isFull ? from : to)}
              </Here>{" "}
              waits for {isFull ? "room in" : "a token from"}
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

function whyNot(
  cycle: number,
  run: Invocation,
  { limits }: PlaybackData,
  { cycles }: Playback,
): string {
  if (cycle < 0 || cycle >= run.cycles || !Number.isInteger(cycle))
    return `The invocation has ${counted(run.cycles, "cycle")}, counted from 0`;
  const isSkipped = limits.some(({ sample, period }) => cycle % period >= sample);
  if (
    isSkipped ||
    (limits.length > 0 && (cycle < (cycles[0] ?? 0) || cycle > (cycles.at(-1) ?? 0)))
  )
    return `Only this was kept: ${limits.map((limit) => limit.text).join("; ")}`;
  return `Of so long an invocation, the page keeps only the first and last cycles. A report with --window ${cycle}-${cycle + 1000} has it`;
}

export function Player(props: {
  design: Design;
  run: Invocation;
  playback: Playback;
  marked: Map<number, Marking>;
  array: Drawing;
  graph: Drawing | undefined;
}): JSX.Element {
  const { design, run, playback, marked } = props;
  const { data } = playback;
  const wanted = useNumber("cycle");
  const positionNow = () =>
    playback.positionOf(numberIn("cycle") ?? (run.ending === "completed" ? 0 : Infinity));
  const position = positionNow();
  const [hasMapping, toggle] = useToggle("mapping", "Mapping", true);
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
    marked,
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
        controls={design.nodes.length > 0 && toggle}
      >
        <Controls playback={playback} position={position} positionNow={positionNow} />
        {wanted !== undefined && wanted !== playback.cycles[position] && (
          <p class="limit" role="status">
            This is cycle {count(playback.cycles[position] ?? 0)}, and not{" "}
            {wanted.toLocaleString("en-US")}. {whyNot(wanted, run, data, playback)}.
          </p>
        )}
        <div class={props.graph ? "side-by-side" : undefined}>
          <Diagram label="Array" drawing={props.array} {...shared} />
          {props.graph && <Diagram label="Kernel" drawing={props.graph} {...shared} />}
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
      <CycleChart design={design} playback={playback} position={position} marked={marked} />
    </>
  );
}
