/** Who used which file, seen from either end. */
import { rollups, sum } from "d3";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { FileRow, Report } from "../data";
import { count, duration, size } from "../format";
import { Card, Limit } from "../parts/Layout";
import { columnsOf, Table } from "../parts/Table";
import { fileLink, processName, rankLink } from "../places";
import { rowsOf, type Use, usesOf } from "../rows";

const { number } = columnsOf<Use>();
const amounts = [
  number("Time", "time_ns", duration),
  number("Calls", "calls"),
  number("Read", "bytes_read", size),
  number("Written", "bytes_written", size),
];

function Shortfall({ report: { uses, files } }: { report: Report }) {
  if (uses.rows.length === uses.count && files.rows.length === files.count) return null;
  return (
    <Limit>
      This page has only the {count(uses.rows.length)} pairs of a process and a file that took
      longest. <code>weft dump counters</code> has all.
    </Limit>
  );
}

export function Users({ report, row }: { report: Report; row: FileRow }): JSX.Element {
  const uses = useMemo(() => usesOf(report).filter((use) => use.row === row), [row]);
  const processes = useMemo(
    () =>
      new Map(
        rowsOf(report, "processes").map((one) => [`${one.job} ${one.rank} ${one.process}`, one]),
      ),
    [report],
  );
  function nameOf({ job, rank, pid }: Use): string {
    const process = processes.get(`${job} ${rank} ${pid}`);
    return rank < 0 ? "all ranks" : process ? processName(process) : `rank ${rank}`;
  }
  return (
    <Card title="Used by">
      <Table<Use>
        rows={uses}
        columns={[
          {
            label: "Process",
            value: nameOf,
            isWide: true,
            cell: (use) => <a href={rankLink(use.job, use.rank, use.pid)}>{nameOf(use)}</a>,
          },
          report.jobs.length > 1 && number("Job", "job", String),
          uses.some((use) => use.pid) &&
            report.jobs.some((job) => job.is_parallel) && {
              label: "Rank",
              value: ({ rank }) => (rank < 0 ? null : rank),
              show: String,
            },
          ...amounts,
        ]}
      />
      <Shortfall report={report} />
    </Card>
  );
}

function addedUp(uses: Use[]): Use {
  const total = (key: "time_ns" | "calls" | "bytes_read" | "bytes_written") =>
    sum(uses, (use) => use[key]);
  return {
    ...(uses[0] as Use),
    time_ns: total("time_ns"),
    calls: total("calls"),
    bytes_read: total("bytes_read"),
    bytes_written: total("bytes_written"),
  };
}

/** Of a job, of one of its ranks, or of one of a rank's processes. */
export function FilesOf(props: {
  report: Report;
  job: number;
  rank?: number;
  pid?: number;
}): JSX.Element {
  const { report, job, rank, pid } = props;
  const uses = useMemo(() => {
    const isOwn = (use: Use) =>
      rank === undefined || use.rank < 0 || (use.rank === rank && (pid ?? use.pid) === use.pid);
    const found = usesOf(report).filter((use) => use.job === job && isOwn(use));
    const isShared = (use: Use) => rank !== undefined && use.rank < 0;
    return rollups(found, addedUp, (use) => use.row, isShared)
      .flatMap(([, parts]) => parts.map(([, use]) => use))
      .sort((a, b) => b.time_ns - a.time_ns);
  }, [job, rank, pid]);
  const hasShared = rank !== undefined && uses.some((use) => use.rank < 0);
  return (
    <Card
      title="Its files"
      note={hasShared && "Of a file that all ranks used, only their sum was kept."}
    >
      <Table<Use>
        rows={uses}
        search="Search files"
        columns={[
          {
            label: "File",
            value: ({ row }) => row.file,
            isWide: true,
            cell: ({ row }) => (
              <a href={fileLink(report, row.file, row.module, row.container)}>{row.file}</a>
            ),
          },
          { label: "Module", value: ({ row }) => row.module },
          hasShared && { label: "By", value: (use) => (use.rank < 0 ? "all ranks" : "this one") },
          ...amounts,
        ]}
      />
      <Shortfall report={report} />
    </Card>
  );
}
