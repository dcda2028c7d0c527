/** The address of each thing that has a card, and what it is called. */
import type { FileName, Job, ProcessRow, Report } from "./data";
import { baseName } from "./format";
import { type Choices, link } from "./route";

const INTERPRETERS = /^(python[\d.]*|perl|ruby|node|[bd]ash|sh|Rscript|julia)$/;

export const fileChoices = ({ file, module, container }: FileName): Choices => ({
  module,
  file,
  container,
});

export const isDataset = ({ modules }: Report, module: string): boolean =>
  modules.some((one) => one.module === module && one.is_of_datasets);

export const fileLink = (report: Report, file: string, module: string, container = ""): string =>
  isDataset(report, module)
    ? link("datasets", { dataset: file })
    : link("storage", { module, file, container });

export const rankLink = (job: number, rank?: number, pid?: number | null): string =>
  link("processes", { job, rank: rank === -1 ? undefined : rank, pid: pid || undefined });

export const siteLink = (site: string): string => link("code", { site });

/** "sed", or with its script, "python3 train.py". */
export function programOf(command: string): string {
  const words = (command.match(/'[^']*'|\S+/g) ?? []).slice(0, 4);
  const [program = "", ...rest] = words.map((word) => baseName(word.replaceAll("'", "")));
  const script = words.slice(1).findIndex((word) => !word.startsWith("-"));
  const hasScript =
    INTERPRETERS.test(program) && script >= 0 && !/^-\w*[ce]$/.test(rest[script - 1] ?? "");
  return hasScript ? `${program} ${rest[script]}` : program;
}

export const processName = ({ command, process }: ProcessRow): string =>
  `${programOf(command ?? "") || "a process"}${process ? ` (${process})` : ""}`;

/** A set's ranks are numbered through all its jobs. */
export const jobOfRank = (jobs: Job[], rank: number): Job | undefined =>
  jobs.findLast((job) => job.first_rank <= rank);

/** "rank 3", "ranks 0–195", "job 2, rank 0" or "jobs 4–9" */
export function rowName({ jobs, axis }: Report, first: number, count: number): string {
  const last = Math.min(first + count, axis.ranks) - 1;
  const [job, lastJob] = [jobOfRank(jobs, first), jobOfRank(jobs, last)];
  if (!job || job !== lastJob) return `jobs ${job?.job}–${lastJob?.job}`;
  const [low, high] = [first - job.first_rank, last - job.first_rank];
  const ranks = low === high ? `rank ${low}` : `ranks ${low}–${high}`;
  if (jobs.length === 1) return ranks;
  return job.processes === 1 ? `job ${job.job}` : `job ${job.job}, ${ranks}`;
}

/** For a rank by its number in the set. */
export function rowLink({ jobs }: Report, rank: number, pid?: number | null): string {
  const job = jobOfRank(jobs, rank);
  return rankLink(job?.job ?? 0, rank - (job?.first_rank ?? 0), pid);
}
