/** Bytes by rank and time, with the sums of each at its edges. */
import { sum } from "d3";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Heat, Report } from "../data";
import { capitalised, count, duration, size } from "../format";
import { type Pointed, Tooltip, useCanvas, useWidth } from "../parts/Chart";
import { Card, HeatScale, Limit } from "../parts/Layout";
import { Leads, useChoice } from "../parts/Links";
import { rowLink, rowName } from "../places";
import { adjust, go, useNumber } from "../route";
import { Incomplete, TraceGap } from "./gaps";
import { cellsOf, drawHeat, MARGIN } from "./heat";

const MOST_LISTED = 16;

function Zoom({ ranks: [low, high], total }: { ranks: [number, number]; total: number }) {
  const field = (key: string, label: string, value: number) => (
    <input
      type="number"
      aria-label={label}
      value={value}
      onChange={(event) => adjust({ [key]: event.currentTarget.value })}
    />
  );
  return (
    <div class="choice">
      <label>
        Ranks {field("heat.from", "First rank", low)} to {field("heat.to", "Last rank", high)}
      </label>
      <button
        disabled={high - low + 1 === total}
        onClick={() => adjust({ "heat.from": null, "heat.to": null })}
      >
        All
      </button>
    </div>
  );
}

function Shortfalls({ report, heat }: { report: Report; heat: Heat }) {
  const sums = report.info.storage.modules.find(({ module }) => module === heat.module);
  const counted = sums ? sums.bytes_read + sums.bytes_written : 0;
  const shown = useMemo(() => sum(heat.read) + sum(heat.written), [heat]);
  const lacking = report.jobs.filter((job) =>
    job.incomplete.includes(job.is_log ? "HEATMAP" : heat.module),
  );
  return (
    <>
      <Incomplete report={report} jobs={lacking} what="this map" />
      {heat.is_from_trace && <TraceGap report={report} module={heat.module} />}
      {shown < 0.99 * counted && (
        <Limit>
          The whole map has {size(shown)} of the {size(counted)} that were counted.
        </Limit>
      )}
    </>
  );
}

export function HeatMap({ report, heat }: { report: Report; heat: Heat }): JSX.Element {
  const { ranks: total } = report.axis;
  const within = (least: number, rank: number) =>
    Math.max(least, Math.min(Math.floor(rank), total - 1));
  const from = useNumber("heat.from");
  const low = within(0, from ?? 0);
  const high = within(low, useNumber("heat.to") ?? Infinity);
  const [way, wayChoice] = useChoice("heat.way", "Direction", ["Both", "Read", "Written"]);
  const [pointed, setPointed] = useState<Pointed>();
  const cells = useMemo(() => cellsOf(heat, way, [low, high]), [heat, way, low, high]);
  const [rows, { firstRank, ranksPerRow }] = [cells.byRow.length, cells];
  const [box, fullWidth] = useWidth();
  const width = fullWidth - MARGIN.left - MARGIN.right;
  const height = Math.max(36, rows, Math.min(280, rows * 20));
  const canvas = useCanvas(
    fullWidth,
    height + MARGIN.top + MARGIN.bottom,
    (context) => drawHeat(context, heat, cells, width, height),
    [cells],
  );
  const isByRank = ranksPerRow === 1 && rows <= MOST_LISTED;
  const rowAt = (event: MouseEvent) => Math.floor(((event.offsetY - MARGIN.top) / height) * rows);

  function describe(bin: number, row: number): string | undefined {
    const time = `${duration(bin * heat.width_ns)} to ${duration((bin + 1) * heat.width_ns)}`;
    const [ofBin, ofRow] = [cells.byBin[bin], cells.byRow[row]];
    if (ofRow === undefined)
      return ofBin === undefined ? undefined : `These ranks, ${time}: ${size(ofBin)}`;
    const name = rowName(report, firstRank + row * ranksPerRow, ranksPerRow);
    if (ofBin === undefined) return `${name}, in all: ${size(ofRow)}`;
    return `${name}, ${time}: ${size(cells.bytes[row * heat.bins + bin] ?? 0)}`;
  }

  function onPointerMove(event: PointerEvent) {
    const bin = Math.floor(((event.offsetX - MARGIN.left) / width) * heat.bins);
    const content = describe(bin, rowAt(event));
    setPointed(content ? { event, content } : undefined);
  }

  function onClick(event: MouseEvent) {
    const rank = firstRank + rowAt(event) * ranksPerRow;
    const reach = Math.max(4 * heat.ranks_per_row, Math.floor((high - low) / 16));
    if (cells.byRow[rowAt(event)] === undefined) return;
    if (isByRank) go(rowLink(report, rank));
    else adjust({ "heat.from": within(0, rank - reach), "heat.to": within(0, rank + reach) });
  }

  const moved = sum(cells.byRow);
  return (
    <Card
      title={`${heat.module} by rank and time`}
      chosen={from === undefined ? undefined : heat}
      note={`Each cell is ${duration(heat.width_ns)} of ${ranksPerRow > 1 ? `${count(ranksPerRow)} ranks, added up` : "one rank"}${report.jobs.length > 1 ? "; ranks count on through the jobs" : ""}. The grey bars are the sums. Click a row to ${isByRank ? "go to its rank" : "zoom in"}.`}
      controls={
        <>
          {total > 1 && <Zoom ranks={[low, high]} total={total} />}
          {wayChoice}
        </>
      }
    >
      <div ref={box}>
        <canvas
          ref={canvas}
          role="img"
          aria-label={`${size(moved)} of ${heat.module} by rank and time, for ranks ${low} to ${high}`}
          onClick={onClick}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setPointed(undefined)}
        />
      </div>
      <p class="scale" data-value={moved}>
        {moved > 0 && (
          <>
            {size(cells.least)}
            <HeatScale />
            {size(cells.most)} in a cell, on a logarithmic scale;{" "}
          </>
        )}
        {size(moved)} in {high - low + 1 < total ? "these ranks" : "all"}
      </p>
      {isByRank && rows < total && (
        <Leads
          items={cells.byRow.map((bytes, row) => [
            `${capitalised(rowName(report, firstRank + row, 1))}: ${size(bytes)}`,
            rowLink(report, firstRank + row),
          ])}
        />
      )}
      {heat.ranks_per_row > 1 && (
        <Limit>
          With so many ranks, the page keeps {count(heat.ranks_per_row)} in each row.{" "}
          <code>weft dump counters</code> has each apart.
        </Limit>
      )}
      <Shortfalls report={report} heat={heat} />
      <Tooltip pointed={pointed} />
    </Card>
  );
}
