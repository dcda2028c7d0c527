/** Unpacks the timeline, and gives each mark its place. */
import type { Report, TimelineData } from "../data";
import { rowName } from "../ranks";

/** In the order of src/timeline/intervals.h. Each is also the name of a colour. */
export const KINDS = [
  "process",
  "phase",
  "read",
  "write",
  "metadata",
  "upload",
  "download",
  "copy",
  "wait",
  "frame",
] as const;

export interface Mark {
  start: number;
  end: number;
  kind: (typeof KINDS)[number];
  name: string;
  file: string;
  fault: string;
  bytes: number;
  /** The frame, buffer or offset; -1 for none. */
  number: number;
  count: number;
  busy: number;
  faults: number;
  level: number;
}

export interface Track {
  label: string;
  /** Says whose it is, in full. */
  owner: string;
  isFirst: boolean;
  top: number;
  height: number;
  levelHeight: number;
  marks: Mark[];
}

type PackedTrack = TimelineData["tracks"][number];

const MOST_LEVELS = 8;
const MOST_ROOMY_TRACKS = 96;
const LEVEL_HEIGHT = 20;

function unpack(track: PackedTrack, names: string[]): Mark[] {
  let start = 0;
  return track.marks.map(([step, length, kind, name, file, bytes, number, fault, ...merged]) => ({
    start: (start += step),
    end: start + length,
    kind: KINDS[kind] ?? "metadata",
    name: names[name] ?? "",
    file: names[file] ?? "",
    fault: names[fault] ?? "",
    bytes,
    number: number - 1,
    count: merged[0] ?? 1,
    busy: merged[1] ?? length,
    faults: merged[2] ?? Number(fault > 0),
    level: 0,
  }));
}

/** Puts marks that overlap below one another, and says how many levels that takes. */
function stack(marks: Mark[]): number {
  const ends: number[] = [];
  for (const mark of marks) {
    const free = ends.findIndex((end) => end <= mark.start);
    mark.level = free >= 0 ? free : Math.min(ends.length, MOST_LEVELS - 1);
    ends[mark.level] = Math.max(ends[mark.level] ?? 0, mark.end);
  }
  return ends.length;
}

function threadName({ thread, pid }: PackedTrack): string {
  return thread < 0 ? "other threads" : thread && thread !== pid ? `thread ${thread}` : "";
}

/** Few tracks are grouped by process. Many are thin, and grouped by what they show. */
export function layOut(report: Report): Track[] {
  const { tracks, names, ranks_per_row: ranksPerRow } = report.timeline;
  const isDense = tracks.length > MOST_ROOMY_TRACKS && new Set(tracks.map((t) => t.row)).size > 16;
  const lanes = [...new Set(tracks.map((track) => track.lane))];
  const ordered = isDense ? lanes.flatMap((lane) => tracks.filter((t) => t.lane === lane)) : tracks;
  const levelHeight = isDense ? Math.max(2, Math.floor(560 / tracks.length)) : LEVEL_HEIGHT;
  let top = 0;
  let labelledAt = -Infinity;
  return ordered.map((track, i) => {
    const marks = unpack(track, names);
    const previous = ordered[i - 1];
    const isFirst = isDense ? previous?.lane !== track.lane : previous?.row !== track.row;
    const row = rowName(report, track.row, ranksPerRow);
    const lane = [track.lane, threadName(track)].filter(Boolean).join(", ");
    const process = track.pid ? `${row}, pid ${track.pid}` : row;
    top += isFirst && i > 0 ? (isDense ? LEVEL_HEIGHT : 8) : 0;
    const hasLabel = !isDense || top - labelledAt >= (isFirst ? LEVEL_HEIGHT : 2 * LEVEL_HEIGHT);
    labelledAt = hasLabel ? top : labelledAt;
    const label =
      track.lane === "process" ? process : isFirst || isDense ? `${row}: ${lane}` : lane;
    const levels = !isDense && ["frames", "phases"].includes(track.lane) ? stack(marks) : 1;
    const height = levels * levelHeight;
    const owner = `${process}, ${lane}`;
    top += height;
    return {
      label: hasLabel ? label : "",
      owner,
      isFirst,
      top: top - height,
      height,
      levelHeight,
      marks,
    };
  });
}
