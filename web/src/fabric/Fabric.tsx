import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Design, Element, Invocation, Report } from "../data";
import { count, counted, percent } from "../format";
import { Card, Figures, HeatScale, Legend, Limit, Shares, WithCode } from "../parts/Layout";
import { columnsOf, Table } from "../parts/Table";
import { link, numberIn } from "../route";
import { Diagram } from "./Diagram";
import { drawArray, drawGraph, type Drawing } from "./layout";
import { NO_MOMENT } from "./playback";
import { Player } from "./Player";

const MOST_CHOICES = 500;

function Picker({ report, run }: { report: Report; run: Invocation }) {
  const { invocations, designs } = report.fabric;
  return (
    <select
      aria-label="Invocation"
      value={run.invocation}
      onChange={(event) =>
        (location.hash = link("fabric", { invocation: event.currentTarget.value }))
      }
    >
      {invocations
        .filter((one, i) => i < MOST_CHOICES || one.playback || one === run)
        .map(({ invocation, design, frame, ending }) => (
          <option value={invocation}>
            {`Invocation ${invocation}: ${designs[design]?.kernel}${frame === null ? "" : `, frame ${frame}`}${ending === "completed" ? "" : `, ${ending}`}`}
          </option>
        ))}
    </select>
  );
}

function Statistics({ design, array }: { design: Design; array: Drawing }) {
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
          columns={[
            text("Node", "name"),
            text("Kind", "kind"),
            number("Active", "active"),
            number("Input stalls", "stall_in"),
            number("Output stalls", "stall_out"),
            number("Idle", "idle"),
            number("Interval", "interval", (cycles) => cycles.toFixed(2)),
            number("Utilisation", "utilization", percent),
            {
              label: "",
              value: () => "",
              isWide: true,
              cell: (row) => (
                <Shares
                  parts={[
                    { label: "Active", tone: "fire", value: row.active },
                    { label: "Input stalls", tone: "stall-in", value: row.stall_in ?? 0 },
                    { label: "Output stalls", tone: "stall-out", value: row.stall_out ?? 0 },
                  ]}
                  whole={design.cycles}
                  show={count}
                />
              ),
            },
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

function View(props: {
  report: Report;
  design: Design;
  run: Invocation;
  cycle: number | undefined;
}) {
  const { report, design, run } = props;
  const [array, graph] = useMemo(() => [drawArray(design), drawGraph(design)] as const, [design]);
  const hasElements = design.elements.length > 0;
  return (
    <>
      <Card
        title={design.kernel}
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
        {run.ending === "completed" ? (
          <p>
            <b>Bottleneck:</b> {design.bottleneck}. <WithCode text={design.advice} />
          </p>
        ) : (
          <p>
            <span class="tag bad">{run.ending}</span> {run.message.replace(/^deadlock: /, "")}
          </p>
        )}
        {run.frame !== null && (
          <a href={link("accelerator", { frame: run.frame })}>Go to its frame, {run.frame}</a>
        )}
      </Card>
      {run.playback && hasElements ? (
        <Player
          key={`${run.invocation} ${props.cycle}`}
          design={design}
          run={run}
          data={run.playback}
          array={array}
          graph={graph}
          cycle={props.cycle}
        />
      ) : (
        <Missing invocation={run.invocation} />
      )}
      {hasElements && <Statistics design={design} array={array} />}
    </>
  );
}

function Missing({ invocation }: { invocation: number }) {
  return (
    <Card title="Playback">
      <Limit>
        This page has no cycles of invocation {invocation}. Make a report with{" "}
        <code>--invocation {invocation}</code>.
      </Limit>
    </Card>
  );
}

export function Fabric({ report, route }: { report: Report; route: URLSearchParams }): JSX.Element {
  const { invocations, designs } = report.fabric;
  const first = invocations.find(({ ending }) => ending !== "completed") ?? invocations[0];
  const wanted = numberIn(route, "invocation") ?? first?.invocation ?? 0;
  const run = invocations.find(({ invocation }) => invocation === wanted);
  const design = designs[run?.design ?? -1];
  if (!run || !design) return <Missing invocation={wanted} />;
  return <View report={report} design={design} run={run} cycle={numberIn(route, "cycle")} />;
}
