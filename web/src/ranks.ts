/** A set's ranks are numbered through all its jobs. */
import type { Job, Report } from "./data";

function jobOf(jobs: Job[], rank: number): Job | undefined {
  return jobs.findLast((job) => job.first_rank <= rank);
}

/** "rank 3", "ranks 0–195", "job 2, rank 0" or "jobs 4–9" */
export function rowName({ jobs, axis }: Report, row: number, ranksPerRow: number): string {
  const first = row * ranksPerRow;
  const last = Math.min(first + ranksPerRow, axis.ranks) - 1;
  const [job, lastJob] = [jobOf(jobs, first), jobOf(jobs, last)];
  if (!job || job !== lastJob) return `jobs ${job?.job}–${lastJob?.job}`;
  const [low, high] = [first - job.first_rank, last - job.first_rank];
  const ranks = low === high ? `rank ${low}` : `ranks ${low}–${high}`;
  if (jobs.length === 1) return ranks;
  return job.processes === 1 ? `job ${job.job}` : `job ${job.job}, ${ranks}`;
}
