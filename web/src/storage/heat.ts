/** The cells of a heat map that are in view, and their painting. */
import { tickStep, ticks } from "d3";
import type { Heat } from "../data";
import { timeTicks } from "../format";
import { colour, heatColour } from "../theme";

export const MARGIN = { left: 44, top: 52, right: 60, bottom: 24 };
const MOST_ROWS = 512;

export interface Cells {
  firstRank: number;
  ranksPerRow: number;
  bytes: number[];
  byBin: number[];
  byRow: number[];
  least: number;
  most: number;
}

/** Of the rows that hold these ranks. More than there are pixels for are added up. */
export function cellsOf(heat: Heat, way: string, [low, high]: [number, number]): Cells {
  const first = Math.floor(low / heat.ranks_per_row);
  const count = Math.floor(high / heat.ranks_per_row) - first + 1;
  const group = Math.ceil(count / MOST_ROWS);
  const zeros = (length: number) => Array<number>(length).fill(0);
  const byRow = zeros(Math.ceil(count / group));
  const [bytes, byBin] = [zeros(byRow.length * heat.bins), zeros(heat.bins)];
  for (const cells of [way === "Written" ? [] : heat.read, way === "Read" ? [] : heat.written])
    cells.slice(first * heat.bins, (first + count) * heat.bins).forEach((moved, i) => {
      const [row, bin] = [Math.floor(i / heat.bins / group), i % heat.bins];
      bytes[row * heat.bins + bin] = (bytes[row * heat.bins + bin] ?? 0) + moved;
      byBin[bin] = (byBin[bin] ?? 0) + moved;
      byRow[row] = (byRow[row] ?? 0) + moved;
    });
  return {
    firstRank: first * heat.ranks_per_row,
    ranksPerRow: group * heat.ranks_per_row,
    bytes,
    byBin,
    byRow,
    least: bytes.reduce((least, moved) => Math.min(least, moved || Infinity), Infinity),
    most: bytes.reduce((most, moved) => Math.max(most, moved), 0),
  };
}

export function drawHeat(
  context: CanvasRenderingContext2D,
  heat: Heat,
  cells: Cells,
  width: number,
  height: number,
): void {
  const [across, down] = [width / heat.bins, height / cells.byRow.length];
  const range = Math.log(cells.most / cells.least);
  const edge = (place: number) => Math.round(place * devicePixelRatio) / devicePixelRatio;
  context.translate(MARGIN.left, MARGIN.top);
  context.fillStyle = colour("sunken");
  context.fillRect(0, 0, width, height);
  cells.bytes.forEach((bytes, i) => {
    if (bytes === 0) return;
    const [row, bin] = [Math.floor(i / heat.bins), i % heat.bins];
    const [x, y] = [edge(bin * across), edge(row * down)];
    context.fillStyle = heatColour(range > 0 ? Math.log(bytes / cells.least) / range : 0.5);
    context.fillRect(x, y, edge((bin + 1) * across) - x, Math.max(1, edge((row + 1) * down) - y));
  });

  context.fillStyle = colour("wait");
  const [binPeak, rowPeak] = [Math.max(...cells.byBin, 1), Math.max(...cells.byRow, 1)];
  cells.byBin.forEach((bytes, bin) =>
    context.fillRect(bin * across, -4, across * 0.9, (-bytes / binPeak) * (MARGIN.top - 8)),
  );
  cells.byRow.forEach((bytes, row) =>
    context.fillRect(
      width + 4,
      row * down,
      (bytes / rowPeak) * (MARGIN.right - 8),
      Math.max(1, down * 0.9),
    ),
  );

  context.fillStyle = colour("muted");
  const end = heat.bins * heat.width_ns;
  const label = timeTicks(end, tickStep(0, end, width / 90));
  context.textAlign = "center";
  for (const time of ticks(0, end, width / 90)) {
    context.fillRect((time / end) * width, height, 1, 4);
    context.fillText(label(time), (time / end) * width, height + 14);
  }
  context.textAlign = "right";
  context.fillText("rank", -6, -12);
  const { firstRank, ranksPerRow } = cells;
  const lastRank = firstRank + (cells.byRow.length - 1) * ranksPerRow;
  for (const rank of ticks(firstRank, lastRank, height / 24).filter(Number.isInteger))
    context.fillText(String(rank), -6, ((rank - firstRank) / ranksPerRow + 0.5) * down);
}
