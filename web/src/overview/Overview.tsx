import type { JSX } from "preact";
import type { Report } from "../data";
import { count, counted, date, duration, percent, size } from "../format";
import { Card, Figures, FlawList, Legend, Shares } from "../parts/Layout";
import { Fold } from "../parts/Links";
import { Jobs } from "../processes/Jobs";
import { lacksCounters } from "../storage/gaps";
import { Findings } from "./Findings";
import { story, timeParts } from "./story";

function factsOf({ info, jobs, axis }: Report): string[] {
  const [job, told] = [jobs[0], jobs.length === 1 ? info.jobs[0] : undefined];
  const endings: Record<string, string> = {
    exit: `exit status ${told?.status}`,
    signal: `killed by signal ${told?.status}`,
    died: "ended unseen",
  };
  return [
    job && date(jobs.reduce((first, one) => Math.min(first, one.date_ns), job.date_ns)),
    told?.host && `on ${told.host}`,
    job && counted(axis.ranks, told?.nodes ? "rank" : "process"),
    told?.nodes && `on ${counted(told.nodes, "node")}`,
    told?.clock_error_ns && `clocks within ${duration(told.clock_error_ns)}`,
    told?.scheduler_id && `job ${told.scheduler_id}`,
    told?.mpi,
    told?.ending === null ? "never seen to end" : endings[told?.ending ?? ""],
    told?.darshan_format && `job ${told.job_id} of user ${told.user}`,
    told?.darshan_format && `Darshan format ${told.darshan_format}`,
    ...info.accelerator.devices.slice(0, 2).map((device) => device.name),
    `from ${info.files.length > 1 ? `${count(info.files.length)} files` : "a file"} of ${size(info.bytes)}`,
  ].filter((fact) => typeof fact === "string");
}

function headline({ jobs, fabric, info }: Report): string {
  if (jobs.length > 1) return counted(jobs.length, "job");
  const kernels = [...new Set(fabric.designs.map((design) => design.kernel))];
  return jobs[0]?.command || kernels.slice(0, 5).join(", ") || (info.files[0] ?? "");
}

function TimeBar({ report }: { report: Report }) {
  const parts = timeParts(report.info);
  const whole = report.info.time.all_ns;
  if (whole === 0) return null;
  return (
    <>
      <Shares parts={parts} whole={whole} show={duration} />
      <Legend
        items={parts.map((part) => [`${part.label} ${percent(part.value / whole)}`, part.tone])}
      />
    </>
  );
}

export function Overview({ report }: { report: Report }): JSX.Element {
  const { info, jobs, axis } = report;
  const { storage, accelerator, fabric } = info;
  const hasJobs = jobs.length > 0;
  const isPartial = lacksCounters(jobs).length > 0;
  const hasFabric = fabric.invocations > 0;
  const flawCount = info.damage.length + info.gaps.length;
  const metadata = jobs.length === 1 ? (info.jobs[0]?.metadata?.split("\n") ?? []) : [];
  return (
    <>
      <section class="card hero" aria-label="Summary">
        <h1 title={headline(report)}>{headline(report)}</h1>
        <p class="facts">
          {factsOf(report).map((fact) => (
            <span>{fact}</span>
          ))}
          {flawCount > 0 && (
            <span class={`tag ${info.damage.length ? "bad" : "warn"}`}>
              {info.damage.length ? "Damaged" : counted(flawCount, "gap")}: see below
            </span>
          )}
        </p>
        <p class="story">{story(report).join(" ")}</p>
        {hasJobs && <TimeBar report={report} />}
        <Figures
          items={[
            jobs.length === 1 && { label: "Duration", value: axis.length_ns, show: duration },
            hasJobs && { label: "Read", value: storage.bytes_read, show: size, isPartial },
            hasJobs && { label: "Written", value: storage.bytes_written, show: size, isPartial },
            hasJobs && { label: "Storage calls", value: storage.calls, show: count, isPartial },
            hasJobs && { label: "Files", value: storage.files, show: count, isPartial },
            accelerator.frames > 0 && { label: "Frames", value: accelerator.frames, show: count },
            hasFabric && { label: "Cycles", value: fabric.cycles, show: count },
            hasFabric && !hasJobs && { label: "Events", value: fabric.events, show: count },
          ]}
        />
      </section>
      <div class="main-and-side">
        <Findings report={report} />
        <Card title="The data">
          <FlawList flaws={info} />
          {metadata.length > 0 && (
            <Fold id="metadata" summary="The log’s metadata">
              {metadata.map((line) => (
                <p class="note">{line}</p>
              ))}
            </Fold>
          )}
        </Card>
      </div>
      {jobs.length > 1 && <Jobs jobs={jobs} />}
    </>
  );
}
