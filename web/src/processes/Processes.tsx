/** Jobs, their ranks, and the ranks' processes. Without a launcher, each process is a rank. */
import { sum } from "d3";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Job, ProcessRow, Report } from "../data";
import { count, duration, size } from "../format";
import { Absent, Card, Facts, Figures, Legend, Limit, type Part, Shares } from "../parts/Layout";
import { Here, type Lead, Leads } from "../parts/Links";
import { columnsOf, drawingColumn, Table } from "../parts/Table";
import { processName, rankLink } from "../places";
import { link, useNumber } from "../route";
import { rowsOf } from "../rows";
import { CounterGap } from "../storage/gaps";
import { JobCard, Jobs } from "./Jobs";
import { FilesOf } from "./Uses";

const MOST_CHILDREN = 12;

const timeParts = (row: ProcessRow): Part[] => [
  { label: "In I/O", tone: "read", value: row.io_ns },
  { label: "On the CPU", tone: "frame", value: row.cpu_ns ?? 0 },
  { label: "Waiting", tone: "rest", value: row.waiting_ns ?? 0 },
  { label: "Queued for a CPU", tone: "wait", value: row.queued_ns ?? 0 },
];
const timeOf = (row: ProcessRow) => sum(timeParts(row), (part) => part.value);
const nameOf = (row: ProcessRow) =>
  row.process ? processName(row) : row.rank < 0 ? "all ranks" : `rank ${row.rank}`;

function Members(props: {
  report: Report;
  rows: ProcessRow[];
  isSelected: (row: ProcessRow) => boolean;
}) {
  const { report, rows } = props;
  const { number } = columnsOf<ProcessRow>();
  const { count: total, rows: kept } = report.tables.processes;
  const areTimed = rows.some((row) => row.process);
  const longest = rows.reduce((most, row) => Math.max(most, timeOf(row)), 1);
  return (
    <Card
      title="Processes"
      note={`The longest in I/O come first.${rows.some((row) => row.rank < 0) ? " Of a file that all ranks used, a log has only their sum." : ""}`}
    >
      <Table<ProcessRow>
        rows={rows}
        search="Search processes"
        isSelected={props.isSelected}
        columns={[
          {
            label: "Process",
            value: (row) => `${nameOf(row)} ${row.process ? row.command : ""}`,
            cell: (row) => (
              <Here
                to={{ job: row.job, rank: row.rank < 0 ? null : row.rank, pid: row.process }}
                title={row.command ?? ""}
              >
                {nameOf(row)}
              </Here>
            ),
          },
          report.jobs.length > 1 && number("Job", "job", String),
          areTimed && report.jobs.some((job) => job.is_parallel) && number("Rank", "rank", String),
          areTimed && number("Start", "start_ns", duration),
          areTimed && number("Duration", "duration_ns", duration),
          number("I/O time", "io_ns", duration),
          number("Calls", "calls"),
          number("Read", "bytes_read", size),
          number("Written", "bytes_written", size),
          drawingColumn((row) => (
            <Shares
              parts={timeParts(row)}
              whole={row.process ? timeOf(row) : longest}
              show={duration}
            />
          )),
        ]}
      />
      {areTimed && rows[0] && (
        <Legend items={timeParts(rows[0]).map((part) => [part.label, part.tone])} />
      )}
      <CounterGap report={report} />
      {kept.length < total && (
        <Limit>
          This page has the {count(kept.length)} of {count(total)} that were longest in I/O.{" "}
          <code>weft dump processes</code> has all.
        </Limit>
      )}
    </Card>
  );
}

function familyOf(report: Report, process: ProcessRow): Lead[] {
  const all = rowsOf(report, "processes").filter(
    (one) => one.job === process.job && one.host === process.host,
  );
  const lead =
    (label: string) =>
    (one: ProcessRow): Lead => [
      `${label} ${processName(one)}`,
      rankLink(one.job, one.rank, one.process),
    ];
  return [
    ...all.filter((one) => one.process === process.parent).map(lead("Its parent,")),
    ...all
      .filter((one) => one.parent === process.process)
      .slice(0, MOST_CHILDREN)
      .map(lead("Its child")),
  ];
}

/** `rows` are its processes, or the one of them that is chosen. */
function RankCard({
  report,
  job,
  rank,
  rows,
}: {
  report: Report;
  job: Job;
  rank: number;
  rows: ProcessRow[];
}) {
  const process = rows.length === 1 && rows[0]?.process ? rows[0] : undefined;
  const total = (key: "io_ns" | "calls" | "bytes_read" | "bytes_written") =>
    sum(rows, (row) => row[key]);
  const inSet = job.first_rank + rank;
  const { count: listed, rows: kept } = report.tables.processes;
  return (
    <Card
      title={process ? processName(process) : `Rank ${rank}`}
      id="rank"
      chosen={`${job.job} ${rank} ${process?.process}`}
      note={
        job.is_log &&
        job.processes > 1 &&
        "On the files that it had to itself, or shared with only some."
      }
    >
      {process && <code class="command">{process.command}</code>}
      <Facts
        items={[
          process && job.is_parallel && <a href={rankLink(job.job, rank)}>rank {rank}</a>,
          rows[0]?.host && `on ${rows[0].host}`,
          process?.start_ns != null && `started at ${duration(process.start_ns)}`,
          process?.ending,
        ]}
      />
      {rows.length === 0 && kept.length < listed ? (
        <Limit>This page has no figures of it, only of those that were longest in I/O.</Limit>
      ) : (
        <Figures
          items={[
            process?.duration_ns != null && {
              label: "Duration",
              value: process.duration_ns,
              show: duration,
            },
            { label: "I/O time", value: total("io_ns"), show: duration },
            { label: "Calls", value: total("calls"), show: count },
            { label: "Read", value: total("bytes_read"), show: size },
            { label: "Written", value: total("bytes_written"), show: size },
          ]}
        />
      )}
      {process && <Shares parts={timeParts(process)} whole={timeOf(process)} show={duration} />}
      <Leads
        items={[
          report.counts.intervals > 0 && [
            "Show on the timeline",
            link("timeline", { job: job.job, rank }),
          ],
          report.heat.length > 0 && [
            "Show in the heat map",
            link("storage", { "heat.from": inSet, "heat.to": inSet }),
          ],
          ["Its job", rankLink(job.job)],
          ...(process ? familyOf(report, process) : []),
        ]}
      />
    </Card>
  );
}

export function Processes({ report }: { report: Report }): JSX.Element {
  const { jobs } = report;
  const [wanted, rank, pid] = ["job", "rank", "pid"].map(useNumber);
  const isImplied = wanted === undefined && (jobs.length === 1 || rank !== undefined);
  const job = isImplied ? jobs[0] : jobs.find((one) => one.job === wanted);
  const rows = useMemo(
    () => rowsOf(report, "processes").filter((row) => !job || row.job === job.job),
    [job],
  );
  const isSelected = (row: ProcessRow) => row.rank === rank && (pid ?? row.process) === row.process;
  const chosen = rows.filter(isSelected);
  const hasRank =
    job && rank !== undefined && rank >= 0 && rank < job.processes && (!pid || chosen.length > 0);
  return (
    <>
      {wanted !== undefined && !job && <Absent what={`job ${wanted}`} />}
      {job && rank !== undefined && !hasRank && (
        <Absent what={pid ? `process ${pid}` : `rank ${rank}`} />
      )}
      {hasRank && <RankCard report={report} job={job} rank={rank} rows={chosen} />}
      {hasRank && <FilesOf report={report} job={job.job} rank={rank} pid={pid} />}
      {job && !hasRank && (
        <JobCard report={report} job={job} isChosen={!isImplied && rank === undefined} />
      )}
      {!job && <Jobs jobs={jobs} />}
      <Members report={report} rows={rows} isSelected={isSelected} />
      {job && !hasRank && jobs.length > 1 && <FilesOf report={report} job={job.job} />}
    </>
  );
}
