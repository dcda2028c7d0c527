/** The tables of `weft dump` that the page has, with the columns that it uses. */

export interface PackedTable {
  /** Of all the rows, some of which may have been left out. */
  count: number;
  columns: string[];
  rows: unknown[][];
}

/** A log has a row for each rank, with no process, and -1 for what all share. */
export interface ProcessRow {
  job: number;
  rank: number;
  process: number | null;
  parent: number | null;
  host: string | null;
  command: string | null;
  ending: string | null;
  start_ns: number | null;
  duration_ns: number | null;
  io_ns: number;
  cpu_ns: number | null;
  waiting_ns: number | null;
  queued_ns: number | null;
  calls: number;
  bytes_read: number;
  bytes_written: number;
}

export interface PerfRow {
  job: number;
  module: string;
  total_bytes: number;
  slowest_rank: number;
  /** In seconds. */
  agg_time_by_slowest: number;
  times: string | null;
}

export interface HintRow {
  file: string;
  hint: string;
  given: string | null;
  used: string | null;
}

export interface DatasetRow {
  job: number;
  module: string;
  file: string;
  dataset: string | null;
  shape: string | null;
  chunks: string | null;
  filters: string | null;
  element_size: number | null;
  cache_size: number | null;
  opens: number;
  reads: number;
  writes: number;
  bytes_read: number;
  bytes_written: number;
  time_ns: number;
  reads_beneath: number | null;
  writes_beneath: number | null;
  bytes_read_beneath: number | null;
  bytes_written_beneath: number | null;
}

export interface SiteRow {
  site: string | null;
  function: string | null;
  file: string | null;
  module: string;
  calls: number;
  bytes_read: number;
  bytes_written: number;
  time_ns: number;
  figures: string;
}

export interface BusRow {
  kernel: string;
  bus: string;
  protocol: string;
  kind: string;
  requests: number;
  unanswered: number;
  bytes: number | null;
  share_of_peak: number;
  outstanding: number;
  peak_outstanding: number;
  latency_p50: number | null;
  latency_p99: number | null;
  latency_max: number | null;
}

export interface TransactionRow {
  invocation: number;
  bus: string;
  kind: string;
  id: number | null;
  address: string | null;
  beats: number;
  bytes: number | null;
  start: number;
  latency: number | null;
}

export interface Tables {
  processes: ProcessRow;
  perf: PerfRow;
  hints: HintRow;
  datasets: DatasetRow;
  sites: SiteRow;
  buses: BusRow;
  transactions: TransactionRow;
}
