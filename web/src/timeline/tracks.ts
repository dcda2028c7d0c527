/** Unpacks the timeline, searches it, and gives each track its place. */
import type { Report, TimelineData } from "../data";
import { jobOfRank, programOf, rowName } from "../places";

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
  /** It does not match the search. */
  isDim: boolean;
}

export type Span = [from: number, to: number];

export interface Track {
  index: number;
  /** Its first, by its number in the set. */
  rank: number;
  pid: number | null;
  lane: string;
  /** Its process or ranks; its lane and thread. */
  names: [owner: string, part: string];
  command: string;
  extent: Span;
  levels: number;
  marks: Mark[];
}

export interface Row {
  track: Track;
  label: string;
  isFirst: boolean;
  top: number;
  height: number;
  levelHeight: number;
}

type PackedTrack = TimelineData["tracks"][number];

const MOST_LEVELS = 8;
const MOST_ROOMY_TRACKS = 96;
const LEVEL_HEIGHT = 20;
const DENSE_HEIGHT = 560;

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
    isDim: false,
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

export function unpackTracks(report: Report): Track[] {
  const { tracks, names, ranks_per_row: ranksPerRow } = report.timeline;
  const commands = new Map<string, string>();
  for (const { lane, row, pid, marks } of tracks)
    if (lane === "process" && pid) commands.set(`${row} ${pid}`, names[marks[0]?.[3] ?? 0] ?? "");
  return tracks.map((track, index) => {
    const [marks, rank] = [unpack(track, names), track.row * ranksPerRow];
    const job = jobOfRank(report.jobs, rank);
    const command = commands.get(`${track.row} ${track.pid}`);
    const ranks = rowName(report, rank, ranksPerRow);
    const process = command && `${programOf(command)} (${track.pid})`;
    return {
      index,
      rank,
      pid: track.pid,
      lane: track.lane,
      names: [
        !process ? ranks : job?.is_parallel ? `${ranks}: ${process}` : process,
        [track.lane, threadName(track)].filter(Boolean).join(", "),
      ],
      command: command ?? job?.command ?? "",
      extent: [marks[0]?.start ?? 0, marks.reduce((end, mark) => Math.max(end, mark.end), 0)],
      levels: ["frames", "phases"].includes(track.lane) ? stack(marks) : 1,
      marks,
    };
  });
}

/** Each word must be in a mark's name or file, or in its program's name. Keeps the tracks that have
 * such marks, with their processes, and dims the other marks. */
export function searched(tracks: Track[], words: string[]): Track[] {
  const found = new Map<string, boolean[]>();
  function wordsIn(text: string): boolean[] {
    if (!found.has(text))
      found.set(
        text,
        words.map((word) => text.toLowerCase().includes(word)),
      );
    return found.get(text) ?? [];
  }
  const matching = tracks.filter(({ marks, command }) => {
    const ofProgram = wordsIn(programOf(command));
    for (const mark of marks)
      mark.isDim = ofProgram.some(
        (has, i) => !has && !wordsIn(mark.name)[i] && !wordsIn(mark.file)[i],
      );
    return marks.some((mark) => !mark.isDim);
  });
  const [kept, owners] = [new Set(matching), new Set(matching.map((track) => track.names[0]))];
  return tracks.filter(
    (track) => kept.has(track) || (track.lane === "process" && owners.has(track.names[0])),
  );
}

const isCrowded = (tracks: Track[]) =>
  tracks.length > MOST_ROOMY_TRACKS && new Set(tracks.map((track) => track.rank)).size > 16;

/** Few tracks are grouped by process. Many are thin and grouped by what they show, and grow as one
 * zooms in. Unless all fit on the screen, those that lie outside the span make way. */
export function layOut(all: Track[], [from, to]: Span, zoom: number): Row[] {
  const tracks =
    all.length * LEVEL_HEIGHT > DENSE_HEIGHT
      ? all.filter(({ extent }) => extent[0] <= to && extent[1] >= from)
      : all;
  const grown = Math.max(DENSE_HEIGHT / tracks.length, 2 * zoom);
  const isDense = isCrowded(tracks) && grown < LEVEL_HEIGHT;
  const lanes = [...new Set(tracks.map((track) => track.lane))];
  const ordered = isDense ? lanes.flatMap((lane) => tracks.filter((t) => t.lane === lane)) : tracks;
  const levelHeight = isDense ? Math.floor(grown) : LEVEL_HEIGHT;
  let top = 0;
  let labelledAt = -Infinity;
  return ordered.map((track, i) => {
    const [previous, [owner, part]] = [ordered[i - 1], track.names];
    const isFirst = isDense ? previous?.lane !== track.lane : previous?.rank !== track.rank;
    top += isFirst && i > 0 ? (isDense ? LEVEL_HEIGHT : 8) : 0;
    const hasLabel = !isDense || top - labelledAt >= (isFirst ? LEVEL_HEIGHT : 1.5 * LEVEL_HEIGHT);
    labelledAt = hasLabel ? top : labelledAt;
    const label =
      track.lane === "process" ? owner : isFirst || isDense ? `${owner}: ${part}` : part;
    const height = (isDense ? 1 : track.levels) * levelHeight;
    top += height;
    return { track, label: hasLabel ? label : "", isFirst, top: top - height, height, levelHeight };
  });
}
