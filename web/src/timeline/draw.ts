/** Paints the tracks that are in view, and finds the mark at a point. */
import { tickStep, ticks } from "d3";
import { baseName, shortened, timeTicks } from "../format";
import { colour } from "../theme";
import { KINDS, type Mark, type Row, type Span, type Track } from "./tracks";

export interface Scene {
  rows: Row[];
  span: Span;
  width: number;
  height: number;
  scroll: number;
  selected: Mark | undefined;
}

export const AXIS_HEIGHT = 24;

const xOf = ({ span: [from, to], width }: Scene, time: number) =>
  Math.max(-4, Math.min(width + 4, ((time - from) / (to - from)) * width));

export const hasFrame = (mark: Mark): boolean =>
  (mark.kind === "frame" || mark.kind === "wait") && mark.number >= 0;

/** A frame and its waits are selected together. */
function isSelected(mark: Mark, selected: Mark | undefined): boolean {
  if (!selected || mark === selected) return mark === selected;
  return hasFrame(mark) && hasFrame(selected) && mark.number === selected.number;
}

function caption(mark: Mark): string {
  if (mark.count > 1) return "";
  if (mark.kind === "wait" && mark.number >= 0) return `wait for ${mark.number}`;
  if (mark.kind === "frame") return `${mark.number} ${mark.name}`;
  return `${mark.name} ${baseName(mark.file)}`;
}

function fitted(context: CanvasRenderingContext2D, text: string, room: number): string {
  let length = Math.min(text.length, Math.ceil(room / 4));
  while (length > 1 && context.measureText(shortened(text, length)).width > room)
    length = Math.floor(length * 0.9);
  return shortened(text, length);
}

const levelOf = (row: Row, mark: Mark) => Math.min(mark.level, row.height / row.levelHeight - 1);

function drawTrack(
  context: CanvasRenderingContext2D,
  scene: Scene,
  row: Row,
  tones: Record<string, string>,
) {
  const gap = row.levelHeight > 12 ? 3 : Number(row.levelHeight > 4);
  const height = row.levelHeight - gap;
  let painted = "";
  for (const mark of row.track.marks) {
    if (mark.start > scene.span[1]) break;
    if (mark.end < scene.span[0]) continue;
    const x = xOf(scene, mark.start);
    const width = Math.max(1, xOf(scene, mark.end) - x);
    const place =
      width === 1 && !mark.faults ? `${Math.floor(x)}${mark.kind}${mark.level}${mark.isDim}` : "";
    if (place && place === painted && mark !== scene.selected) continue;
    painted = place;
    const y = AXIS_HEIGHT + row.top + levelOf(row, mark) * row.levelHeight - scene.scroll + gap / 2;
    const fullness = mark.count > 1 && width > 1 ? mark.busy / (mark.end - mark.start) : 1;
    const isDim = mark.isDim && mark.kind !== "process";
    context.globalAlpha = isDim ? 0.12 : 0.4 + 0.6 * Math.min(1, fullness);
    context.fillStyle = tones[mark.kind === "process" && gap < 3 ? "wait" : mark.kind] ?? "";
    context.fillRect(x, y, width > 4 && mark.count === 1 ? width - 0.75 : width, height);
    context.globalAlpha = 1;
    if (mark.faults && !isDim) {
      context.fillStyle = tones.bad ?? "";
      context.fillRect(x, y + height * 0.75, Math.max(2, width), height * 0.25);
    }
    if (isSelected(mark, scene.selected)) {
      context.strokeStyle = tones.text ?? "";
      context.lineWidth = 2;
      context.strokeRect(x, y, width, height);
    }
    if (width > 36 && gap > 1 && !isDim) {
      context.fillStyle = tones[mark.kind === "process" ? "text" : "on-mark"] ?? "";
      const text = fitted(context, caption(mark), width - 12);
      context.fillText(text, Math.max(x, 0) + 5, y + height / 2 + 0.5);
    }
  }
}

export function drawScene(context: CanvasRenderingContext2D, scene: Scene): void {
  const names = [...KINDS, "bad", "text", "on-mark", "line", "muted", "surface"];
  const tones = Object.fromEntries(names.map((name) => [name, colour(name)]));
  const [from, to] = scene.span;
  const wanted = Math.max(2, scene.width / (70 + 7 * Math.log10(to / (to - from))));
  const times = ticks(from, to, wanted).filter(Number.isInteger);
  context.fillStyle = tones.line ?? "";
  for (const time of times) context.fillRect(Math.round(xOf(scene, time)), 0, 1, scene.height);
  for (const row of scene.rows)
    if (row.top + row.height > scene.scroll && row.top < scene.scroll + scene.height)
      drawTrack(context, scene, row, tones);
  context.fillStyle = tones.surface ?? "";
  context.fillRect(0, 0, scene.width, AXIS_HEIGHT - 2);
  const label = timeTicks(to, Math.max(1, tickStep(from, to, wanted)));
  context.fillStyle = tones.muted ?? "";
  for (const time of times) {
    const x = Math.round(xOf(scene, time));
    context.fillRect(x, 6, 1, AXIS_HEIGHT - 8);
    if (x + context.measureText(label(time)).width + 4 < scene.width)
      context.fillText(label(time), x + 4, 11);
  }
}

/** The nearest within a few pixels; of several under the point, the shortest. */
export function markAt(scene: Scene, x: number, y: number): [Track, Mark] | undefined {
  const depth = y - AXIS_HEIGHT + scene.scroll;
  const row = scene.rows.find(({ top, height }) => depth >= top && depth < top + height);
  if (!row || y < AXIS_HEIGHT) return undefined;
  const level = Math.floor((depth - row.top) / row.levelHeight);
  let best: Mark | undefined;
  let least = 4;
  for (const mark of row.track.marks) {
    const [left, right] = [xOf(scene, mark.start), xOf(scene, mark.end)];
    const score = Math.max(left - x, x - right, 0) + (right - left) / 1e5;
    if (levelOf(row, mark) === level && score < least) [best, least] = [mark, score];
  }
  return best && [row.track, best];
}
