/** The table of files, and one file's offsets against time. */
import { tickStep, ticks } from "d3";
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { FileRow, Point, Report } from "../data";
import { count, counted, duration, roundSize, size, sizeTicks, timeTicks } from "../format";
import { type Pointed, Tooltip, useCanvas, useWidth } from "../parts/Chart";
import { Card, Legend, Limit } from "../parts/Layout";
import { columnsOf, Table } from "../parts/Table";
import { link } from "../route";
import { colour } from "../theme";

const HEIGHT = 300;
const MARGIN = { left: 68, top: 10, right: 24, bottom: 24 };

function scalesFor(points: Point[], width: number) {
  let [from, to, low, high] = [Infinity, 0, Infinity, 0];
  for (const [start, time, offset, length] of points) {
    [from, to] = [Math.min(from, start), Math.max(to, start + time, start + 1)];
    [low, high] = [Math.min(low, offset), Math.max(high, offset + length)];
  }
  const [across, down] = [width - MARGIN.left - MARGIN.right, HEIGHT - MARGIN.top - MARGIN.bottom];
  low = low < high / 2 ? 0 : low;
  return {
    from,
    to,
    low,
    high,
    x: (time: number) => MARGIN.left + ((time - from) / (to - from)) * across,
    y: (offset: number) => MARGIN.top + (1 - (offset - low) / (high - low)) * down,
  };
}

/** A canvas, since a chart's elements are too slow for tens of thousands of accesses. */
function OffsetPlot({ points }: { points: Point[] }) {
  const [box, width] = useWidth();
  const [pointed, setPointed] = useState<Pointed>();
  const { from, to, low, high, x, y } = scalesFor(points, width);
  const canvas = useCanvas(
    width,
    HEIGHT,
    (context) => {
      const offsets = sizeTicks(low, high, 6);
      const label = timeTicks(to, tickStep(from, to, width / 130));
      context.fillStyle = colour("line");
      for (const offset of offsets)
        context.fillRect(x(from), Math.round(y(offset)), x(to) - x(from), 1);
      context.fillStyle = colour("muted");
      context.textAlign = "right";
      for (const offset of offsets) context.fillText(roundSize(offset), MARGIN.left - 8, y(offset));
      context.textAlign = "center";
      for (const time of ticks(from, to, width / 130))
        context.fillText(label(time), x(time), HEIGHT - 8);
      const tones = [colour("read"), colour("write")];
      const least = points.length > 2000 ? 1.5 : 3;
      context.globalAlpha = 0.8;
      for (const [start, time, offset, length, , isWrite] of points) {
        context.fillStyle = tones[isWrite] ?? "";
        context.fillRect(
          x(start),
          y(offset),
          Math.max(least, x(start + time) - x(start)),
          -Math.max(least, y(offset) - y(offset + length)),
        );
      }
    },
    [points],
  );

  function onPointerMove(event: PointerEvent) {
    const { offsetX: left, offsetY: top } = event;
    const point = points.findLast(
      ([start, time, offset, length]) =>
        left > x(start) - 3 &&
        left < x(start + time) + 5 &&
        top < y(offset) + 3 &&
        top > y(offset + length) - 5,
    );
    setPointed(
      point && {
        event,
        content: `Rank ${point[4]} ${point[5] ? "wrote" : "read"} ${size(point[3])} at offset ${count(point[2])}, in ${duration(point[1])}`,
      },
    );
  }

  return (
    <div ref={box} data-points={points.length}>
      <canvas
        ref={canvas}
        onPointerMove={onPointerMove}
        onPointerLeave={() => setPointed(undefined)}
      />
      <Legend
        items={[
          ["read", "read"],
          ["write", "write"],
        ]}
      />
      <Tooltip pointed={pointed} />
    </div>
  );
}

function FileDetail({ report, row }: { report: Report; row: FileRow }) {
  const hasBytes = row.bytes_read + row.bytes_written > 0;
  return (
    <Card title="Offset against time">
      <p class="path">
        <span class="tag">{row.module}</span> {row.file}
      </p>
      {row.points.length > 0 ? (
        <OffsetPlot points={row.points} />
      ) : !hasBytes ? (
        <p class="note">Nothing was read from it or written to it.</p>
      ) : (
        <Limit>
          This page has no trace of it, only its counters.{" "}
          {report.timeline.intervals > 0
            ? `Plots are kept for the ${report.files.most_plots} busiest files, within the time that was asked for.`
            : "Darshan traces operations only with DXT switched on."}
        </Limit>
      )}
      {row.points.length < row.traced && (
        <Limit>
          A random {count(row.points.length)} of its {count(row.traced)} traced accesses. A report
          with <code>--time A-B</code> has a shorter span in full.
        </Limit>
      )}
    </Card>
  );
}

export function Files({ report, route }: { report: Report; route: URLSearchParams }): JSX.Element {
  const { rows, count: total } = report.files;
  const { text, number } = columnsOf<FileRow>();
  const [file, module, container] = ["file", "module", "container"].map((key) => route.get(key));
  const named = rows.filter(
    (row) =>
      row.file === file &&
      (module ?? row.module) === row.module &&
      (container ?? row.container) === row.container,
  );
  const plotted = (candidates: FileRow[]) => candidates.find((row) => row.points.length > 0);
  const selected = file === null ? plotted(rows) : (plotted(named) ?? named[0]);
  const detail = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (file !== null) detail.current?.scrollIntoView({ block: "nearest" });
  }, [selected]);
  return (
    <>
      <Card
        title="Files"
        note={`${counted(total, "row")}, one for each file and module. A file that was removed and made again is added up.`}
      >
        <Table
          rows={rows}
          search="Search files"
          isSelected={(row) => row === selected}
          columns={[
            {
              ...text("File", "file", true),
              cell: ({ file, module, container }) => (
                <a href={link("storage", { file, module, container })}>{file}</a>
              ),
            },
            text("Module", "module"),
            number("Time", "time_ns", duration),
            number("Read", "bytes_read", size),
            number("Written", "bytes_written", size),
            number("Reads", "reads"),
            number("Writes", "writes"),
            number("Opens", "opens"),
            rows.some((row) => row.failures) && number("Failed", "failures"),
            number("Processes", "processes"),
            report.jobs.length > 1 && number("Jobs", "jobs"),
            rows.some((row) => row.lives > 1) && number("Lives", "lives"),
            new Set(rows.map((row) => row.container).filter(Boolean)).size > 1 && {
              ...text("Container", "container"),
              cell: (row) => row.container.split(":").at(-1)?.slice(0, 8),
            },
          ]}
        />
        {rows.length < total && (
          <Limit>
            These are the {count(rows.length)} that took longest. <code>weft dump files</code> has
            all.
          </Limit>
        )}
      </Card>
      <div ref={detail}>{selected && <FileDetail report={report} row={selected} />}</div>
    </>
  );
}
