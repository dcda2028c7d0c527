import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { FrameRow, Info, Report } from "../data";
import { count, counted, duration, percent, size, timeTicks } from "../format";
import { Chart } from "../parts/Chart";
import { Card, Figures, Limit, type Part } from "../parts/Layout";
import { Here } from "../parts/Links";
import { barColumn, columnsOf, Table } from "../parts/Table";
import { link, useNumber, useText } from "../route";
import { Buffers } from "./Buffers";
import { frameColumns, frameLink } from "./columns";
import { Designs, Kernels } from "./Designs";
import { FrameDetail } from "./FrameDetail";

type Summary = Info["accelerator"];

const MOST_DOTS = 4000;

function Balance({ summary }: { summary: Summary }) {
  const parts: Part[] = [
    { label: "Frames in flight", tone: "frame", value: summary.in_flight_ns ?? 0 },
    { label: "Uploads", tone: "upload", value: summary.uploads.time_ns },
    { label: "Downloads", tone: "download", value: summary.downloads.time_ns },
    { label: "Copies", tone: "copy", value: summary.copies.time_ns },
    { label: "Host waiting for frames", tone: "wait", value: summary.wait_ns ?? 0 },
    { label: "Idle between frames", tone: "rest", value: summary.idle_ns ?? 0 },
  ];
  const whole = Math.max(...parts.map((part) => part.value));
  const { text, number } = columnsOf<Part>();
  return (
    <Card title="Transfer against compute" note="These overlap, so they do not add up to the run.">
      <Table
        rows={parts}
        columns={[
          text("Activity", "label"),
          number("Time", "value", duration),
          barColumn((part: Part) => [part], whole, duration),
        ]}
      />
    </Card>
  );
}

function Gaps({ summary }: { summary: Summary }) {
  const { number } = columnsOf<Summary["longest_gaps"][number]>();
  return (
    <Card
      title="Idle gaps"
      note={
        summary.idle_gaps
          ? `${counted(summary.idle_gaps, "gap")} with no frame in flight, of ${duration(summary.idle_ns ?? 0)} in all. The longest:`
          : "From the first frame to the last, one was always in flight."
      }
    >
      {summary.longest_gaps.length > 0 && (
        <Table
          rows={summary.longest_gaps.slice(0, 6)}
          columns={[
            { ...number("Before frame", "next_frame"), cell: (gap) => frameLink(gap.next_frame) },
            number("Idle for", "time_ns", duration),
          ]}
        />
      )}
    </Card>
  );
}

function Durations({ rows }: { rows: FrameRow[] }) {
  const timed = rows.filter((row) => row.run === 0 && row.duration_ns);
  const dots = timed.slice(0, MOST_DOTS);
  const end = dots.reduce((latest, row) => Math.max(latest, row.start_ns ?? 0), 1);
  const span = end - (dots[0]?.start_ns ?? 0);
  if (dots.length < 2) return null;
  return (
    <Card
      title="Each frame’s time"
      note={`By its first kernel${timed.length > dots.length ? `, for the first ${count(MOST_DOTS)} frames` : ""}.`}
    >
      <Chart
        label="Frames' durations against their starts"
        of={[rows]}
        options={(width) => ({
          height: 220,
          marginLeft: 64,
          x: {
            label: "start",
            inset: 10,
            ticks: width / 110,
            tickFormat: timeTicks(end, span / 20 || 1),
          },
          y: {
            label: null,
            zero: true,
            grid: true,
            ticks: 5,
            tickFormat: (ns: number) => (ns ? duration(ns) : "0"),
          },
          color: {
            range: ["frame", "read", "write", "download", "wait"].map((tone) => `var(--${tone})`),
          },
          symbol: { legend: new Set(dots.map((row) => row.kernel)).size <= 7 },
          marks: [
            Plot.dot(dots, {
              x: "start_ns",
              y: "duration_ns",
              fill: "kernel",
              symbol: "kernel",
              r: dots.length > 500 ? 2 : 3.5,
              title: (row: FrameRow) => `frame ${row.frame}: ${duration(row.duration_ns ?? 0)}`,
              href: (row: FrameRow) => link("accelerator", { frame: row.frame }),
            }),
          ],
        })}
      />
    </Card>
  );
}

function Frames({ report, frame }: { report: Report; frame: number | undefined }) {
  const { frames } = report;
  const title = useText("kernel");
  const kernel = report.info.accelerator.kernels.find((one) => one.title === title);
  // A row names its design as the title does, and a frame of several kernels has a row for each.
  const rows = useMemo(() => {
    const own = frames.rows.filter((row) => row.kernel === kernel?.title);
    if (!kernel || own.length > 0) return kernel ? own : frames.rows;
    return frames.rows.filter((row) => kernel.kernel.includes(row.kernel.replace(/ \(.*\)$/, "")));
  }, [kernel]);
  return (
    <Card title="Frames">
      {kernel && (
        <Limit>
          Only the runs of {kernel.title}. <Here to={{ kernel: null }}>Show all</Here>
        </Limit>
      )}
      <Table
        rows={rows}
        columns={frameColumns(report)}
        search="Search kernels, states and arguments"
        isSelected={(row) => row.frame === frame}
      />
      {frames.rows.length < frames.count && (
        <Limit>
          These are the first of {count(frames.count)} runs, and later ones that went wrong. A
          report with <code>--time A-B</code> lists any others.
        </Limit>
      )}
    </Card>
  );
}

export function Accelerator({ report }: { report: Report }): JSX.Element {
  const summary = report.info.accelerator;
  const { frames, buffers } = report;
  const { uploads, downloads, unchanged_uploads: unchanged } = summary;
  const frame = useNumber("frame");
  const faulty = useMemo(() => frames.rows.filter((row) => row.state !== "completed"), [frames]);
  const isTimed = summary.in_flight_ns !== null;
  const traffic = [
    { label: "In flight", value: summary.in_flight_ns ?? 0, show: duration },
    { label: "Uploaded", value: uploads.bytes, show: size, detail: counted(uploads.count, "call") },
    buffers.rows.every((row) => row.unchanged_bytes !== null) && {
      label: "Uploaded again unchanged",
      value: unchanged.bytes,
      show: size,
      detail: `${percent(unchanged.bytes / (uploads.bytes || 1))} of the uploads`,
    },
    {
      label: "Downloaded",
      value: downloads.bytes,
      show: size,
      detail: counted(downloads.count, "call"),
    },
  ];
  return (
    <>
      <Card title="Accelerator">
        <Figures
          items={[
            {
              label: "Frames",
              value: summary.frames,
              show: count,
              detail: counted(summary.runs, "run"),
            },
            ...(isTimed ? traffic : []),
          ]}
        />
      </Card>
      {faulty.length > 0 && (
        <Card title="Frames that failed or never finished">
          <Table id="faulty" rows={faulty} columns={frameColumns(report)} />
        </Card>
      )}
      <Kernels kernels={summary.kernels} />
      {isTimed && (
        <div class="main-and-side">
          <Balance summary={summary} />
          <Gaps summary={summary} />
        </div>
      )}
      <Durations rows={frames.rows} />
      <Frames report={report} frame={frame} />
      {frame !== undefined && <FrameDetail report={report} frame={frame} isChosen />}
      <Designs summary={summary} />
      <Buffers report={report} />
    </>
  );
}
