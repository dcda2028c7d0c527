/** One file's offsets against time. */
import { tickStep, ticks } from "d3";
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { FileRow, Plot, Report } from "../data";
import { count, duration, roundSize, size, sizeTicks, timeTicks } from "../format";
import { Card, Legend, Limit } from "../parts/Layout";
import { Scatter, type Ticks } from "../parts/Scatter";
import { go, link } from "../route";
import { isTracedInLogs, lacksTrace, TraceGap } from "./gaps";

const offsetTicks: Ticks = (low, high, wanted) =>
  sizeTicks(low, high, wanted).map((offset) => [offset, roundSize(offset)]);

const momentTicks: Ticks = (from, to, wanted) =>
  ticks(from, to, wanted).map((time) => [time, timeTicks(to, tickStep(from, to, wanted))(time)]);

function unpack({ points }: Plot) {
  let start = 0;
  return points.map(([step, width, y, height, rank, isWrite]) => ({
    x: (start += step),
    width,
    y,
    height,
    rank,
    tone: isWrite ? "write" : "read",
  }));
}

type Access = ReturnType<typeof unpack>[number];

const describe = ({ rank, tone, height, y, width }: Access) =>
  `Rank ${rank} ${tone === "write" ? "wrote" : "read"} ${size(height)} at offset ${count(y)}, in ${duration(width)}`;

function whyUntraced({ jobs, info }: Report, row: FileRow): string {
  const areLogs = jobs.every((job) => job.is_log);
  if (areLogs && !isTracedInLogs(row.module))
    return `Darshan traces only POSIX and MPI-IO, and so has only the counters of ${row.module}.`;
  if (lacksTrace(jobs, row.module).length > 0)
    return "The trace is incomplete, and has none of it.";
  if (areLogs) return "The log has no DXT trace of it, only its counters.";
  return info.storage.traced_operations < info.storage.operations
    ? "It was recorded with counters only."
    : "Only its counters were kept.";
}

function whyEmpty(report: Report, row: FileRow): ComponentChildren {
  const { plot } = row;
  if (row.bytes_read + row.bytes_written === 0) return "Nothing was read from it or written to it.";
  if (!plot) return whyUntraced(report, row);
  if (plot.placed > 0)
    return "There are too many accesses in all, so only the busiest files have plots. A report with a shorter --time has more.";
  if (plot.placeless > 0) return "Its accesses have no offsets, as on a pipe or a terminal.";
  return (report.axis.from_ns ?? report.axis.to_ns) === null
    ? "None of its traced accesses moved any bytes."
    : "It was not read or written within the time that this page was asked for.";
}

function Shortfalls({ report, row, plot }: { report: Report; row: FileRow; plot: Plot }) {
  const counted = row.reads + row.writes;
  return (
    <>
      {plot.points.length < plot.placed && (
        <Limit>
          {count(plot.points.length)} of its {count(plot.placed)} accesses. The commonest kinds are
          sampled; the rare, the largest and the slowest are all here. A report with{" "}
          <code>--time A-B</code> has a shorter span in full.
        </Limit>
      )}
      {plot.placeless > 0 && <Limit>{count(plot.placeless)} more have no known offset.</Limit>}
      {plot.traced < counted ? (
        <Limit>
          <span class="tag warn">Incomplete</span> The trace has {count(plot.traced)} of the{" "}
          {count(counted)} reads and writes that were counted.
        </Limit>
      ) : (
        counted < plot.traced && <TraceGap report={report} module={row.module} />
      )}
    </>
  );
}

export function Offsets({ report, row }: { report: Report; row: FileRow }): JSX.Element {
  const accesses = useMemo(() => (row.plot ? unpack(row.plot) : []), [row]);
  const greatest = (of: (access: Access) => number) =>
    describe(accesses.reduce((best, access) => (of(access) > of(best) ? access : best)));
  const showOnTimeline = ({ x, width }: Access) =>
    go(link("timeline", { search: row.file, from: x - 2 * width, to: x + 3 * width }));
  return (
    <Card title="Offset against time">
      <p class="path">
        <span class="tag">{row.module}</span> {row.file}
      </p>
      {row.plot && accesses.length > 0 ? (
        <>
          <Scatter
            label={`The offsets of ${count(accesses.length)} accesses against time`}
            boxes={accesses}
            across={momentTicks}
            down={offsetTicks}
            describe={describe}
            onPick={showOnTimeline}
          />
          <Legend
            items={[
              ["read", "read"],
              ["write", "write"],
            ]}
          />
          <p class="note">
            Largest: {greatest((access) => access.height)}. Slowest:{" "}
            {greatest((access) => access.width)}.
          </p>
          <Shortfalls report={report} row={row} plot={row.plot} />
        </>
      ) : (
        <Limit>There is no plot. {whyEmpty(report, row)}</Limit>
      )}
    </Card>
  );
}
