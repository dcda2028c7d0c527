/** What the storage figures lack, to be said beside each one that it touches. */
import type { JSX } from "preact";
import type { Job, Report } from "../data";
import { counted } from "../format";
import { Limit } from "../parts/Layout";

const NO_COUNTERS = /^(DXT_|HEATMAP$|LUSTRE$)/;
const LOGS_TRACES: Record<string, string> = { POSIX: "DXT_POSIX", "MPI-IO": "DXT_MPIIO" };

/** Of one module, or of any. */
export const lacksCounters = (jobs: Job[], module?: string): Job[] =>
  jobs.filter(({ incomplete }) =>
    incomplete.some((name) => (module ? name === module : !NO_COUNTERS.test(name))),
  );

export const lacksTrace = (jobs: Job[], module?: string): Job[] =>
  jobs.filter(({ incomplete, is_log: isLog }) =>
    incomplete.some((name) =>
      module && isLog ? name === LOGS_TRACES[module] : name.startsWith("DXT_"),
    ),
  );

export const isTracedInLogs = (module: string): boolean => module in LOGS_TRACES;

export function Incomplete(props: {
  report: Report;
  jobs: Job[];
  what: string;
}): JSX.Element | null {
  const { report, jobs } = props;
  if (jobs.length === 0) return null;
  return (
    <Limit>
      <span class="tag warn">Incomplete</span> Not all of {props.what} could be kept
      {report.jobs.length > 1 && ` in ${counted(jobs.length, "job")}`}, so there was more than this
      shows.
    </Limit>
  );
}

export function CounterGap({ report, module }: { report: Report; module?: string }): JSX.Element {
  const jobs = lacksCounters(report.jobs, module);
  const names = module ? [module] : jobs.flatMap((job) => job.incomplete);
  const modules = [...new Set(names)].filter((name) => !NO_COUNTERS.test(name)).join(" and ");
  return <Incomplete report={report} jobs={jobs} what={`the ${modules} counters`} />;
}

export function TraceGap({ report, module }: { report: Report; module?: string }): JSX.Element {
  const what = module ? `the ${module} trace` : "the trace";
  return <Incomplete report={report} jobs={lacksTrace(report.jobs, module)} what={what} />;
}
