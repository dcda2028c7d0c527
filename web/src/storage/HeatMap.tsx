/** Bytes by rank and time, with the sums of each at its edges. */
import { tickStep, ticks } from "d3";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Heat, Report } from "../data";
import { count, duration, size, timeTicks } from "../format";
import { type Pointed, Tooltip, useCanvas, useWidth } from "../parts/Chart";
import { Card, Choice, HeatScale } from "../parts/Layout";
import { rowName } from "../ranks";
import { colour, heatColour } from "../theme";

const WAYS = ["Both", "Read", "Written"];
const MARGIN = { left: 44, top: 52, right: 60, bottom: 24 };

interface Cells {
  bytes: number[];
  byBin: number[];
  byRow: number[];
  least: number;
  most: number;
}

function cellsOf(heat: Heat, way: string): Cells {
  const cells: Cells = {
    bytes: heat.read.map(
      (read, i) => (way === "Written" ? 0 : read) + (way === "Read" ? 0 : (heat.written[i] ?? 0)),
    ),
    byBin: Array<number>(heat.bins).fill(0),
    byRow: Array<number>(heat.rows).fill(0),
    least: Infinity,
    most: 0,
  };
  cells.bytes.forEach((bytes, i) => {
    const [row, bin] = [Math.floor(i / heat.bins), i % heat.bins];
    cells.byBin[bin] = (cells.byBin[bin] ?? 0) + bytes;
    cells.byRow[row] = (cells.byRow[row] ?? 0) + bytes;
    cells.least = Math.min(cells.least, bytes || Infinity);
    cells.most = Math.max(cells.most, bytes);
  });
  return cells;
}

function draw(
  context: CanvasRenderingContext2D,
  heat: Heat,
  cells: Cells,
  width: number,
  height: number,
) {
  const [across, down] = [width / heat.bins, height / heat.rows];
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
  for (const rank of ticks(0, (heat.rows - 1) * heat.ranks_per_row, height / 40).filter(
    Number.isInteger,
  ))
    context.fillText(String(rank), -6, (rank / heat.ranks_per_row + 0.5) * down);
}

export function HeatMap({ report, heat }: { report: Report; heat: Heat }): JSX.Element {
  const [way, setWay] = useState("Both");
  const [pointed, setPointed] = useState<Pointed>();
  const cells = useMemo(() => cellsOf(heat, way), [heat, way]);
  const [box, fullWidth] = useWidth();
  const width = fullWidth - MARGIN.left - MARGIN.right;
  const height = Math.max(36, heat.rows, Math.min(280, heat.rows * 20));
  const canvas = useCanvas(
    fullWidth,
    height + MARGIN.top + MARGIN.bottom,
    (context) => draw(context, heat, cells, width, height),
    [cells],
  );

  function describe(bin: number, row: number): string | undefined {
    const time = `${duration(bin * heat.width_ns)} to ${duration((bin + 1) * heat.width_ns)}`;
    const [ofBin, ofRow] = [cells.byBin[bin], cells.byRow[row]];
    if (ofRow === undefined)
      return ofBin === undefined ? undefined : `All ranks, ${time}: ${size(ofBin)}`;
    const name = rowName(report, row, heat.ranks_per_row);
    if (ofBin === undefined) return `${name}, in all: ${size(ofRow)}`;
    return `${name}, ${time}: ${size(cells.bytes[row * heat.bins + bin] ?? 0)}`;
  }

  function onPointerMove(event: PointerEvent) {
    const content = describe(
      Math.floor(((event.offsetX - MARGIN.left) / width) * heat.bins),
      Math.floor(((event.offsetY - MARGIN.top) / height) * heat.rows),
    );
    setPointed(content ? { event, content } : undefined);
  }

  const total = cells.byRow.reduce((sum, bytes) => sum + bytes, 0);
  return (
    <Card
      title={`${heat.module} by rank and time`}
      note={`Each cell is ${duration(heat.width_ns)} of ${heat.ranks_per_row > 1 ? `${count(heat.ranks_per_row)} ranks, added up` : "one rank"}${report.jobs.length > 1 ? "; ranks count on through the jobs" : ""}. The grey bars are the sums.`}
      controls={<Choice label="Direction" options={WAYS} value={way} onChange={setWay} />}
    >
      <div ref={box}>
        <canvas
          ref={canvas}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setPointed(undefined)}
        />
      </div>
      <p class="scale" data-value={total}>
        {total > 0 && (
          <>
            {size(cells.least)}
            <HeatScale />
            {size(cells.most)} in a cell, on a logarithmic scale;{" "}
          </>
        )}
        {size(total)} in all
      </p>
      <Tooltip pointed={pointed} />
    </Card>
  );
}
