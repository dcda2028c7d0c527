/** The timeline's span and selection, as the address has them. */
import { useMemo } from "preact/hooks";
import type { Report } from "../data";
import { adjust, type Choices, numberIn, textIn, useNumber, useText } from "../route";
import type { Mark, Span, Track } from "./tracks";

const LEAST_SPAN = 20;

export type Selection = [Track, Mark];

export interface Navigation {
  whole: Span;
  span: Span;
  selection: Selection | undefined;
  show: (from: number, length: number) => void;
  showAll: () => void;
  /** Keeps the time at that share of the width in its place. */
  zoom: (factor: number, at?: number) => void;
  pan: (share: number) => void;
  select: (selection: Selection | undefined) => void;
  /** Selects it, and zooms to it. */
  visit: (selection: Selection | undefined) => void;
}

function wholeSpan({ axis }: Report, tracks: Track[]): Span {
  const end = tracks.reduce((latest, { extent }) => Math.max(latest, extent[1]), axis.length_ns);
  const from = axis.from_ns ?? 0;
  return [from, Math.max(Math.min(end, axis.to_ns ?? Infinity), from + LEAST_SPAN)];
}

function within([low, high]: Span, from: number, length: number): Span {
  const kept = Math.min(high - low, Math.max(Math.round(length), LEAST_SPAN));
  const start = Math.max(low, Math.min(Math.round(from), high - kept));
  return [start, start + kept];
}

function selectionIn(tracks: Track[]): Selection | undefined {
  const [index = -1, place = -1] = textIn("mark")?.split(".").map(Number) ?? [];
  const [track, frame] = [tracks[index], numberIn("frame")];
  if (track?.marks[place]) return [track, track.marks[place]];
  for (const track of frame === undefined ? [] : tracks) {
    const mark = track.marks.find((one) => one.kind === "frame" && one.number === frame);
    if (mark) return [track, mark];
  }
  return undefined;
}

const keyOf = (selection: Selection | undefined) =>
  selection && `${selection[0].index}.${selection[0].marks.indexOf(selection[1])}`;

/** At first it shows the frame or the tracks that a link has led to. */
export function useNavigation(
  report: Report,
  tracks: Track[],
  own: Track[] | undefined,
): Navigation {
  const whole = useMemo(() => wholeSpan(report, tracks), [tracks]);
  const [mark, frame] = [useText("mark"), useNumber("frame")];
  const selection = useMemo(() => selectionIn(tracks), [mark, frame]);
  const around = ({ start, end }: Mark) => within(whole, start - (end - start), 3 * (end - start));
  useNumber("from");
  useNumber("to");

  // Several events may come between two drawings, so this asks the address each time.
  function spanNow(): Span {
    const [from, to] = [numberIn("from"), numberIn("to")];
    if (from !== undefined && to !== undefined) return within(whole, from, to - from);
    if (frame !== undefined && selection) return around(selection[1]);
    if (!own?.length) return whole;
    const start = own.reduce((least, { extent }) => Math.min(least, extent[0]), Infinity);
    return within(
      whole,
      start,
      own.reduce((most, { extent }) => Math.max(most, extent[1]), 0) - start,
    );
  }

  const set = ([from, to]: Span, more?: Choices) =>
    adjust({
      from,
      to,
      ...(frame !== undefined && { frame: null, mark: keyOf(selection) }),
      ...more,
    });
  const show = (from: number, length: number) => set(within(whole, from, length));
  return {
    whole,
    span: spanNow(),
    selection,
    show,
    showAll: () => set(whole, { middle: null }),
    zoom(factor, at = 0.5) {
      const [from, to] = spanNow();
      show(from + (to - from) * at * (1 - factor), (to - from) * factor);
    },
    pan(share) {
      const [from, to] = spanNow();
      show(from + (to - from) * share, to - from);
    },
    select: (chosen) => set(spanNow(), { mark: keyOf(chosen) }),
    visit: (chosen) => chosen && set(around(chosen[1]), { mark: keyOf(chosen), middle: null }),
  };
}

/** The next or the previous mark that is not dim, by their starts. With no selection, the search
 * begins at the span's edge. */
export function neighbour(
  tracks: Track[],
  selection: Selection | undefined,
  span: Span,
  way: 1 | -1,
): Selection | undefined {
  const compare = (a: number[], b: number[]) =>
    way * (a.map((value, i) => value - (b[i] ?? 0)).find(Boolean) ?? 0);
  const origin = selection
    ? [selection[1].start, selection[0].index, selection[0].marks.indexOf(selection[1])]
    : [way > 0 ? span[0] - 1 : span[1] + 1];
  let [found, best]: [Selection?, number[]?] = [];
  for (const track of tracks)
    track.marks.forEach((mark, place) => {
      const order = [mark.start, track.index, place];
      if (!mark.isDim && compare(order, origin) > 0 && (!best || compare(order, best) < 0))
        [found, best] = [[track, mark], order];
    });
  return found;
}
