import { least } from "d3";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Design, Element, Invocation, Report } from "../data";
import { count, counted, percent } from "../format";
import { Absent, Card, Figures, HeatScale, Legend, Limit, WithCode } from "../parts/Layout";
import { Here, Leads } from "../parts/Links";
import { barColumn, columnsOf, Table } from "../parts/Table";
import { go, link, useNumber, useText } from "../route";
import { Buses } from "./Buses";
import { Diagram, type Marking } from "./Diagram";
import { drawArray, drawGraph, type Drawing } from "./layout";
import { Occupancy } from "./Levels";
import { NO_MOMENT, Playback } from "./playback";
import { Player } from "./Player";

const MOST_CHOICES = 500;

function Picker({ report, run }: { report: Report; run: Invocation }) {
  const { invocations, designs } = report.fabric;
  return (
    <select
      aria-label="Invocation"
      value={run.invocation}
      onChange={(event) => go(link("fabric", { invocation: event.currentTarget.value }))}
    >
      {invocations
        .filter((one, i) => i < MOST_CHOICES || one.playback || one === run)
        .map(({ invocation, design, frame, ending, playback }) => (
          <option value={invocation}>
            {`Invocation ${invocation}: ${designs[design]?.kernel}${frame === null ? "" : `, frame ${frame}`}${ending === "completed" ? "" : `, ${ending}`}${playback ? "" : ", no playback"}`}
          </option>
        ))}
    </select>
  );
}

const activityOf = (row: Element) => [
  { label: "Active", tone: "fire", value: row.active },
  { label: "Input stalls", tone: "stall-in", value: row.stall_in ?? 0 },
  { label: "Output stalls", tone: "stall-out", value: row.stall_out ?? 0 },
];

function Statistics(props: {
  design: Design;
  array: Drawing;
  marked: Map<number, Marking>;
  node?: string;
}) {
  const { design, array, marked } = props;
  const { text, number } = columnsOf<Element>();
  const over = `${counted(design.cycles, "cycle")} of ${counted(design.invocations, "invocation")}`;
  return (
    <>
      <Card title="Utilisation" note={`The share of the ${over} in which each node was active.`}>
        <Diagram
          label="Utilisation"
          design={design}
          drawing={array}
          moment={NO_MOMENT}
          marked={marked}
          hasMapping
          showsUtilisation
        />
        <p class="scale">
          0%
          <HeatScale />
          100%
        </p>
      </Card>
      <Card title="Nodes" note={`Over the ${over}.`}>
        <Table
          rows={design.elements}
          search="Search nodes"
          isSelected={({ name }) => name === props.node}
          columns={[
            {
              ...text("Node", "name"),
              cell: ({ name }) => <Here to={{ node: name }}>{name}</Here>,
            },
            text("Kind", "kind"),
            number("Active", "active"),
            number("Input stalls", "stall_in"),
            number("Output stalls", "stall_out"),
            number("Idle", "idle"),
            number("Interval", "interval", (cycles) => cycles.toFixed(2)),
            number("Utilisation", "utilization", percent),
            barColumn(activityOf, design.cycles, count),
          ]}
        />
        <Legend
          items={[
            ["active", "fire"],
            ["input stalls", "stall-in"],
            ["output stalls", "stall-out"],
          ]}
        />
      </Card>
    </>
  );
}

function markingsOf(design: Design, run: Invocation, playback: Playback | undefined, node: number) {
  const marks: [number | null | undefined, Marking][] = [
    [node, "chosen"],
    [
      run.ending === "completed" || run.ending === "stopped" ? design.bottleneck_element : null,
      "bottleneck",
    ],
    [playback?.culprit(), "fault"],
  ];
  return new Map(marks.filter((mark): mark is [number, Marking] => (mark[0] ?? -1) >= 0));
}

function Unplayed({ report, run }: { report: Report; run: Invocation }) {
  const kept = report.fabric.invocations.filter((one) => one.playback && one.design === run.design);
  const nearest = least(kept, (one) => Math.abs(one.invocation - run.invocation));
  return (
    <Card title="Playback">
      <Limit>
        This page has no playback of invocation {run.invocation}: it keeps those that failed, and
        the slowest. Make a report with <code>--invocation {run.invocation}</code>.
      </Limit>
      <Leads
        items={[
          nearest && [
            `Go to invocation ${nearest.invocation}, the nearest that is kept: ${counted(nearest.total_cycles, "cycle")}`,
            link("fabric", { invocation: nearest.invocation }),
          ],
        ]}
      />
    </Card>
  );
}

function View({ report, design, run }: { report: Report; design: Design; run: Invocation }) {
  const node = useText("node");
  const chosen = design.elements.findIndex(({ name }) => name === node);
  const playback = useMemo(() => run.playback && new Playback(design, run.playback), [run]);
  const marked = useMemo(() => markingsOf(design, run, playback, chosen), [run, chosen]);
  const [array, graph] = useMemo(() => [drawArray(design), drawGraph(design)] as const, [design]);
  const hasElements = design.elements.length > 0;
  return (
    <>
      <Card
        title={design.kernel}
        id="design"
        controls={report.fabric.invocations.length > 1 && <Picker report={report} run={run} />}
      >
        <Figures
          items={[
            { label: "Cycles", value: run.total_cycles, show: count, detail: run.ending },
            ...(run.config_cycles
              ? [{ label: "Of those, to configure", value: run.config_cycles, show: count }]
              : []),
            {
              label: "Nodes",
              value: design.elements.length,
              show: count,
              detail: design.rows > 2 ? `on a ${design.rows - 2} × ${design.columns - 2} mesh` : "",
            },
            { label: "Channels", value: design.channels.length, show: count },
          ]}
        />
        {(run.ending === "completed" || run.ending === "stopped") && (
          <p>
            <b>Bottleneck:</b> {design.bottleneck}. <WithCode text={design.advice} />
          </p>
        )}
        {run.ending !== "completed" && (run.message || run.ending !== "stopped") && (
          <p>
            <span class="tag bad">{run.ending}</span> {run.message.replace(/^deadlock: /, "")}
          </p>
        )}
        {run.frame !== null && (
          <a href={link("accelerator", { frame: run.frame })}>Go to its frame, {run.frame}</a>
        )}
      </Card>
      {node !== undefined && chosen < 0 && <Absent what={`node “${node}” in this design`} />}
      {playback && hasElements ? (
        <Player key={run.invocation} {...{ design, run, playback, marked, array, graph }} />
      ) : (
        <Unplayed report={report} run={run} />
      )}
      {run.levels && run.levels.fifos.length > 0 && (
        <Occupancy design={design} levels={run.levels} cycles={run.cycles} />
      )}
      <Buses report={report} design={design} run={run} />
      {hasElements && <Statistics design={design} array={array} marked={marked} node={node} />}
    </>
  );
}

export function Fabric({ report }: { report: Report }): JSX.Element {
  const { invocations, designs } = report.fabric;
  const played = invocations.filter((one) => one.playback);
  const first = played.find(({ ending }) => ending !== "completed") ?? played[0];
  const wanted = useNumber("invocation") ?? first?.invocation ?? 0;
  const run = invocations.find(({ invocation }) => invocation === wanted);
  const design = designs[run?.design ?? -1];
  if (run && design) return <View report={report} design={design} run={run} />;
  return (
    <Absent what={`invocation ${wanted}`}>
      If there was one, a report with <code>--invocation {wanted}</code> has it.
    </Absent>
  );
}
