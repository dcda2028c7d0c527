/** What src/report and src/cli write into the page. Times are nanoseconds unless named otherwise. */

import type { PackedTable, Tables } from "./tables";

export type * from "./tables";

export interface Sums {
  calls: number;
  opens: number;
  stats: number;
  reads: number;
  writes: number;
  bytes_read: number;
  bytes_written: number;
  read_ns: number;
  write_ns: number;
  meta_ns: number;
  time_ns: number;
  failures: number;
}

export interface Flaws {
  damage: string[];
  gaps: string[];
  left_out: string[];
}

export interface Finding {
  id: string;
  layer: "storage" | "accelerator" | "fabric";
  text: string;
  advice: string;
  subject: string | null;
  site: string | null;
  cost: number | null;
  share: number | null;
}

/** XRT's own capture has nulls here, as in `in_flight_ns`, and no view shows them then. */
export interface Traffic {
  count: number;
  bytes: number;
  time_ns: number;
}

export interface KernelTimes {
  kernel: string;
  title: string;
  image: number | null;
  instructions: string | null;
  frames: number;
  total_ns: number | null;
  min_ns: number | null;
  p50_ns: number | null;
  p90_ns: number | null;
  p99_ns: number | null;
  max_ns: number | null;
  percentiles_are_rounded: boolean;
}

/** `weft info --format json` */
export interface Info extends Flaws {
  files: string[];
  bytes: number;
  jobs: {
    command: string[];
    host?: string | null;
    ending?: string | null;
    status?: number | null;
    scheduler_id?: string | null;
    mpi?: string | null;
    nodes?: number;
    clock_error_ns?: number | null;
    job_id?: number;
    user?: number;
    darshan_format?: string;
    metadata?: string | null;
  }[];
  time: {
    whole_ns: number | null;
    /** What shares of the run are shares of. */
    all_ns: number;
    io_ns: number;
    cpu_ns: number | null;
    waiting_ns: number | null;
    queued_ns: number | null;
  };
  storage: Sums & {
    files: number;
    operations: number;
    traced_operations: number;
    modules: (Sums & { module: string; files: number; share: number })[];
    busiest_files: (Sums & { file: string; module: string })[];
  };
  accelerator: {
    devices: { name: string | null; xrt: string | null }[];
    images: { kind: string; bytes: number }[];
    contexts: { flow: string; access: string; config: string | null }[];
    frames: number;
    runs: number;
    /** Null, as the other times are, for XRT's own captures. */
    in_flight_ns: number | null;
    waits: number;
    wait_ns: number | null;
    uploads: Traffic;
    downloads: Traffic;
    copies: Traffic;
    unchanged_uploads: Traffic;
    idle_gaps: number | null;
    idle_ns: number | null;
    longest_gaps: { time_ns: number; next_frame: number }[];
    kernels: KernelTimes[];
  };
  fabric: {
    invocations: number;
    cycles: number;
    events: number;
    kernels: { kernel: string; cycles: number; config_cycles: number }[];
    failures: { invocation: number; ending: string }[];
  };
  findings: Finding[];
}

export interface Job extends Sums {
  job: number;
  source: string;
  command: string;
  date_ns: number;
  start_ns: number;
  duration_ns: number;
  first_rank: number;
  processes: number;
  is_log: boolean;
  is_parallel: boolean;
  /** Darshan's modules, of which DXT_POSIX stands for all of a recording's trace. */
  incomplete: string[];
  files: number;
}

/** The last three are there only if it stands for several intervals. */
export type PackedMark = [
  sincePrevious: number,
  duration: number,
  kind: number,
  name: number,
  file: number,
  bytes: number,
  numberPlusOne: number,
  fault: number,
  count?: number,
  busy?: number,
  faults?: number,
];

export interface TimelineData {
  ranks_per_row: number;
  intervals: number;
  marks: number;
  tracks: { row: number; pid: number | null; thread: number; lane: string; marks: PackedMark[] }[];
  names: string[];
}

export interface ModuleData {
  module: string;
  slowest_seconds: number | null;
  bytes: number;
  is_of_datasets: boolean;
  counters: { name: string; value: number | null; is_call: boolean }[];
  files: { kind: string; count: number; bytes: number; max_offset: number | null }[];
  /** Those of reads, then those of writes. */
  sizes: (number | null)[] | null;
  sequential: (number | null)[] | null;
  consecutive: (number | null)[] | null;
  has_lower_bounds: boolean;
  common_sizes: [size: number, count: number][];
}

export interface Category {
  module: string;
  name: string;
  type: string;
  files: [read: number, written: number];
  bytes: [read: number, written: number];
}

export interface Heat {
  module: string;
  is_from_trace: boolean;
  ranks_per_row: number;
  rows: number;
  bins: number;
  width_ns: number;
  read: number[];
  written: number[];
}

export type Point = [
  sincePrevious: number,
  duration: number,
  offset: number,
  length: number,
  rank: number,
  isWrite: number,
];

export interface FileName {
  file: string;
  module: string;
  container: string;
}

export interface FileRow
  extends FileName, Omit<Sums, "stats" | "read_ns" | "write_ns" | "meta_ns"> {
  jobs: number;
  processes: number;
  lives: number;
  last_name?: string;
  mount?: string;
  type?: string;
  /** Those that are not 0. */
  counters?: Record<string, number>;
  stripes?: Stripes[];
  /** There is none unless some read or write was traced. */
  plot?: Plot;
}

export interface Plot {
  traced: number;
  /** Of those that moved bytes within the page's time, by whether they have an offset. */
  placed: number;
  placeless: number;
  points: Point[];
}

/** One component of a Lustre layout. */
export interface Stripes {
  start: number;
  end: number | null;
  size: number;
  count: number;
  pool: string;
  targets: number[];
}

export type PackedUse = [
  file: number,
  job: number,
  rankPlusOne: number,
  pid: number,
  time: number,
  calls: number,
  bytesRead: number,
  bytesWritten: number,
];

/** Files go by their places among the rows. */
export interface Evidence {
  job: number;
  rank: number | null;
  worst?: FileName;
  rows: number[];
  unlisted: number;
}

export interface CallTree {
  time_ns: number;
  bytes: number;
  has_estimates: boolean;
  /** Each comes after its parent. They count from 1. */
  nodes: [parent: number, name: number, site: number, time: number, bytes: number][];
  names: string[];
}

export interface FrameRow {
  frame: number;
  run: number;
  kernel: string;
  process: number;
  start_ns: number | null;
  duration_ns: number | null;
  state: string;
  arguments: string;
  error: string;
  health: string;
  invocation: number | null;
  cycles: number | null;
}

export interface BufferRow {
  buffer: number;
  process: number;
  bytes: number;
  form: string;
  frames: number;
  uploaded_bytes: number | null;
  unchanged_bytes: number | null;
  downloaded_bytes: number | null;
}

export interface Element {
  id: number;
  name: string;
  kind: string;
  operation: string;
  component: string;
  role: "unit" | "switch" | "fifo";
  row: number | null;
  column: number | null;
  active: number;
  stall_in: number | null;
  stall_out: number | null;
  idle: number | null;
  utilization: number;
  depth: number | null;
  interval: number | null;
}

export interface Channel {
  name: string;
  /** The kernel's edges that are routed over it. */
  edges: string;
  from: number | null;
  from_port: number | null;
  to: number | null;
  to_port: number | null;
  transfers: number | null;
}

export interface Design {
  kernel: string;
  rows: number;
  columns: number;
  invocations: number;
  cycles: number;
  bottleneck: string;
  advice: string;
  bottleneck_element: number | null;
  buses: { name: string; kind: string }[];
  elements: Element[];
  channels: Channel[];
  nodes: { name: string; operation: string; element: number | null }[];
  edges: { from: number; to: number; route: number[] }[];
}

export interface PlaybackData {
  limits: {
    is_stored: boolean;
    text: string;
    sample: number;
    period: number;
    is_partial: boolean;
  }[];
  range: [first: number, end: number];
  /** Four numbers for each event: 1 + its element, its kind, its port, and a route's input port. */
  patterns: number[][];
  stretches: { first: number; patterns: number[] }[];
}

/** For each bin of cycles. The index is that of an element or a bus. */
export interface Level {
  index: number;
  peaks: number[];
  hundredths: number[];
}

export interface Levels {
  range: [first: number, end: number];
  width: number;
  fifo_count: number;
  fifos: Level[];
  buses: Level[];
}

export interface Invocation {
  design: number;
  invocation: number;
  frame: number | null;
  /** Those of its events. With some producers, the configuration's come before them. */
  cycles: number;
  total_cycles: number;
  config_cycles: number;
  ending: string;
  message: string;
  has_stalls: boolean;
  ring: { channel: number; is_full: boolean }[];
  playback?: PlaybackData;
  levels?: Levels;
}

export interface Report {
  kind: "report";
  version: string;
  info: Info;
  axis: {
    is_calendar: boolean;
    length_ns: number;
    ranks: number;
    from_ns: number | null;
    to_ns: number | null;
  };
  jobs: Job[];
  counts: Record<"intervals" | "files" | "datasets" | "sites", number>;
  modules: ModuleData[];
  categories: Category[];
  heat: Heat[];
  storage_gaps: string[];
  /** By the ids of the findings on storage. */
  evidence: Record<string, Evidence | undefined>;
  frames: { count: number; rows: FrameRow[] };
  buffers: { count: number; rows: BufferRow[] };
  fabric: { designs: Design[]; invocations: Invocation[] };

  /** This is there once the part "timeline" has been loaded. */
  timeline: TimelineData;
  /** And these with the part "tables". */
  files: { count: number; with_counters: number; rows: FileRow[] };
  uses: { count: number; rows: PackedUse[] };
  calls: CallTree;
  tables: Record<keyof Tables, PackedTable>;
}

export type Pair = [a: number, b: number];

export interface Change {
  name: string;
  unit: "count" | "bytes" | "ns";
  values: Pair;
  tolerated: boolean;
}

export type FileChange = Record<keyof Sums, Pair> & {
  file: string;
  module: string;
  only_in: string | null;
};

export type NodeChange = Record<"active" | "stall_in" | "stall_out", Pair | [null, null]> & {
  kernel: string;
  name: string;
  only_in: string | null;
  tolerated: boolean;
};

export interface Comparison {
  kind: "diff";
  version: string;
  sides: (Flaws & { path: string })[];
  /** Those of the command that bear on the verdict. */
  options: string[];
  /** `weft diff --format json` */
  diff: {
    passes: boolean;
    judges_times: boolean;
    layers: { layer: string; passes: boolean }[];
    not_compared: string[];
    storage?: { same: boolean; changes: Change[]; changed_files: number; files: FileChange[] };
    accelerator?: {
      same: boolean;
      frames: Pair;
      different_frames: number;
      compared_outputs: number;
      different_outputs: number;
      first: string | null;
      first_output: string | null;
      changes: Change[];
    };
    fabric?: {
      same: boolean;
      cycles: Pair;
      config_cycles: Pair;
      compared_only: string | null;
      judges_counts: boolean;
      cycles_tolerated: boolean;
      first_divergence: { text: string } | null;
      differences: string[];
      design: string[];
      tokens: { differences: string[] };
      nodes: NodeChange[];
    };
  };
}
