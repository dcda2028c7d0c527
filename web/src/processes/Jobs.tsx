/** The table of jobs, and one job's card. */
import type { JSX } from "preact";
import type { Job, PerfRow, Report } from "../data";
import { count, date, duration, size } from "../format";
import { Card, Facts, Figures } from "../parts/Layout";
import { Leads } from "../parts/Links";
import { columnsOf, Table } from "../parts/Table";
import { programOf, rankLink } from "../places";
import { link } from "../route";
import { rowsOf } from "../rows";
import { lacksCounters } from "../storage/gaps";

export function Brief({ text }: { text: string }): JSX.Element {
  return (
    <span class="brief" title={text}>
      {text}
    </span>
  );
}

export function Jobs({ jobs, selected }: { jobs: Job[]; selected?: Job }): JSX.Element {
  const { text, number } = columnsOf<Job>();
  return (
    <Card title="Jobs">
      <Table
        rows={jobs}
        search="Search jobs"
        isSelected={(job) => job === selected}
        columns={[
          { ...number("Job", "job", String), cell: ({ job }) => <a href={rankLink(job)}>{job}</a> },
          {
            ...text("Command", "command", true),
            cell: ({ job, command }) => (
              <a href={rankLink(job)}>
                <Brief text={command} />
              </a>
            ),
          },
          number("Start", "date_ns", date),
          number("Duration", "duration_ns", duration),
          number("Processes", "processes"),
          number("I/O time", "time_ns", duration),
          number("Read", "bytes_read", size),
          number("Written", "bytes_written", size),
          {
            ...text("Source", "source", true),
            cell: (job) => <Brief text={job.source.replace(/.*\//, "")} />,
          },
        ]}
      />
    </Card>
  );
}

function Rates({ job, rows }: { job: Job; rows: PerfRow[] }) {
  const { text, number } = columnsOf<PerfRow>();
  return (
    <Table
      rows={rows}
      columns={[
        text("Module", "module"),
        number("Moved", "total_bytes", size),
        number("By the slowest rank", "agg_time_by_slowest", (seconds) => duration(seconds * 1e9)),
        {
          label: "Rate",
          value: (row) =>
            row.agg_time_by_slowest ? row.total_bytes / row.agg_time_by_slowest : null,
          show: (rate) => `${size(rate)}/s`,
        },
        job.processes > 1 && {
          ...number("Slowest on its own files", "slowest_rank", String),
          cell: ({ slowest_rank: rank }) => <a href={rankLink(job.job, rank)}>rank {rank}</a>,
        },
        rows.some((row) => row.times) && text("Times", "times"),
      ]}
    />
  );
}

export function JobCard(props: { report: Report; job: Job; isChosen: boolean }): JSX.Element {
  const { report, job } = props;
  const isPartial = lacksCounters([job]).length > 0;
  const rates = rowsOf(report, "perf").filter((row) => row.job === job.job);
  return (
    <Card
      title={`Job ${job.job}: ${programOf(job.command)}`}
      id="job"
      chosen={props.isChosen ? job : undefined}
    >
      <code class="command">{job.command}</code>
      <Facts items={[date(job.date_ns), `from ${job.source}`]} />
      <Figures
        items={[
          { label: "Duration", value: job.duration_ns, show: duration },
          { label: job.is_parallel ? "Ranks" : "Processes", value: job.processes, show: count },
          { label: "I/O time", value: job.time_ns, show: duration, isPartial },
          { label: "Read", value: job.bytes_read, show: size, isPartial },
          { label: "Written", value: job.bytes_written, show: size, isPartial },
          { label: "Files", value: job.files, show: count, isPartial },
        ]}
      />
      {rates.length > 0 && <Rates job={job} rows={rates} />}
      <Leads
        items={[
          report.counts.intervals > 0 && [
            "Show on the timeline",
            link("timeline", { job: job.job }),
          ],
          report.jobs.length > 1 && ["All jobs", link("processes")],
        ]}
      />
    </Card>
  );
}
