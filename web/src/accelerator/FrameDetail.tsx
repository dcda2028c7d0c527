import type { JSX } from "preact";
import type { BufferRow, FrameRow, Report } from "../data";
import { counted, duration, size } from "../format";
import { Card, Limit } from "../parts/Layout";
import { type Column, columnsOf, Table } from "../parts/Table";
import { link } from "../route";

const buffer = columnsOf<BufferRow>();
export const bufferColumns: Column<BufferRow>[] = [
  buffer.number("Buffer", "buffer", (id) => `#${id}`),
  buffer.text("Form", "form"),
  buffer.number("Size", "bytes", size),
  buffer.number("Frames", "frames"),
  buffer.number("Uploaded", "uploaded_bytes", size),
  buffer.number("Of that unchanged", "unchanged_bytes", size),
  buffer.number("Downloaded", "downloaded_bytes", size),
];

const run = columnsOf<FrameRow>();
export const runColumns: Column<FrameRow>[] = [
  run.number("Run", "run"),
  run.text("Kernel", "kernel"),
  {
    ...run.text("State", "state"),
    cell: ({ state }) => (state === "completed" ? state : <span class="tag bad">{state}</span>),
  },
  run.text("Arguments", "arguments", true),
];

export const cyclesColumn: Column<FrameRow> = {
  ...run.number("Cycles", "cycles"),
  cell: ({ invocation, cycles }) =>
    invocation === null ? (
      "–"
    ) : (
      <a href={link("fabric", { invocation })}>{counted(cycles ?? 0, "cycle")}</a>
    ),
};

export function FrameDetail({ report, frame }: { report: Report; frame: number }): JSX.Element {
  const runs = report.frames.rows.filter((row) => row.frame === frame);
  const [first] = runs;
  if (!first)
    return (
      <Card title={`Frame ${frame}`}>
        <Limit>
          This page does not list it. <code>weft dump frames</code> does, as does a report with{" "}
          <code>--time</code> around it.
        </Limit>
      </Card>
    );
  const ids = new Set(runs.flatMap((row) => row.arguments.match(/(?<==#)\d+/g) ?? []).map(Number));
  const buffers = report.buffers.rows.filter(
    (row) => row.process === first.process && ids.has(row.buffer),
  );
  const hasCycles = runs.some((row) => row.invocation !== null);
  return (
    <Card
      title={`Frame ${frame}`}
      note={
        first.start_ns === null
          ? undefined
          : `Process ${first.process} started it at ${duration(first.start_ns)}, and ${first.duration_ns === null ? "never saw it finish" : `saw it finished ${duration(first.duration_ns)} later`}.`
      }
      controls={
        first.start_ns !== null && <a href={link("timeline", { frame })}>Show on the timeline</a>
      }
    >
      <Table rows={runs} columns={[...runColumns, hasCycles && cyclesColumn]} />
      {runs.map(
        ({ error, health }) =>
          (error || health) && <pre class="bad">{`${error}\n${health}`.trim()}</pre>,
      )}
      <h3>Its buffers, over the whole run</h3>
      <Table rows={buffers} columns={bufferColumns} />
      <p class="note">
        <code>weft extract FILE --frame {frame} --arg N -o OUT</code> gives a buffer’s bytes.
        {!hasCycles && (
          <>
            {" "}
            <code>weft replay --cycles -o</code> makes the cycles of the software device’s frames.
          </>
        )}
      </p>
    </Card>
  );
}
