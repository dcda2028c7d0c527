import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { BufferRow, FrameRow, Info, KernelTimes, Report } from "../data";
import { count, counted, duration, percent, size, timeTicks } from "../format";
import { Chart } from "../parts/Chart";
import { Card, Figures, Limit, type Part, Shares } from "../parts/Layout";
import { type Column, columnsOf, Table } from "../parts/Table";
import { link, numberIn } from "../route";
import { bufferColumns, cyclesColumn, FrameDetail, runColumns } from "./FrameDetail";

type Summary = Info["accelerator"];

const MOST_DOTS = 4000;

const frameLink = (frame: number) => <a href={link("accelerator", { frame })}>{frame}</a>;
const run = columnsOf<FrameRow>();
const frameColumns: Column<FrameRow>[] = [
  { ...run.number("Frame", "frame"), cell: (row) => frameLink(row.frame) },
  ...runColumns,
  run.number("Start", "start_ns", duration),
  run.number("Frame’s time", "duration_ns", duration),
];

function Kernels({ kernels }: { kernels: KernelTimes[] }) {
  const { text, number } = columnsOf<KernelTimes>();
  const isRounded = kernels.some((kernel) => kernel.percentiles_are_rounded);
  return (
    <Card
      title="Time per kernel"
      note={`From a frame’s start until the host saw it completed, so with any time in a queue.${isRounded ? " With this many frames, percentiles may be 0.2% too low." : ""}`}
    >
      <Table
        rows={kernels}
        columns={[
          text("Kernel", "title", true),
          number("Frames", "frames"),
          number("Total", "total_ns", duration),
          number("Least", "min_ns", duration),
          number("Median", "p50_ns", duration),
          number("90%", "p90_ns", duration),
          number("99%", "p99_ns", duration),
          number("Most", "max_ns", duration),
        ]}
      />
    </Card>
  );
}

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
          {
            label: "",
            value: () => "",
            isWide: true,
            cell: (part) => <Shares parts={[part]} whole={whole} show={duration} />,
          },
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

export function Accelerator({
  report,
  route,
}: {
  report: Report;
  route: URLSearchParams;
}): JSX.Element {
  const summary = report.info.accelerator;
  const { frames, buffers } = report;
  const { uploads, downloads, unchanged_uploads: unchanged } = summary;
  const frame = numberIn(route, "frame");
  const detail = useRef<HTMLDivElement>(null);
  const faulty = useMemo(() => frames.rows.filter((row) => row.state !== "completed"), [frames]);
  const columns = [...frameColumns, report.fabric.invocations.length > 0 && cyclesColumn];
  const hasProcesses = buffers.rows.some((row) => row.process !== buffers.rows[0]?.process);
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
  useEffect(() => detail.current?.scrollIntoView({ block: "nearest" }), [frame]);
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
          <Table rows={faulty} columns={columns} />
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
      <Card title="Frames">
        <Table
          rows={frames.rows}
          columns={columns}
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
      {frame !== undefined && (
        <div ref={detail}>
          <FrameDetail report={report} frame={frame} />
        </div>
      )}
      <Card title="Buffers">
        <Table<BufferRow>
          rows={buffers.rows}
          columns={[
            ...bufferColumns,
            hasProcesses && { label: "Process", value: (row) => row.process, show: String },
          ]}
        />
        {buffers.rows.length < buffers.count && (
          <Limit>
            These are the largest and busiest of {count(buffers.count)}.{" "}
            <code>weft dump transfers</code> has all.
          </Limit>
        )}
      </Card>
    </>
  );
}
