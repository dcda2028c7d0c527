import type { JSX } from "preact";
import type { Report } from "../data";
import { duration } from "../format";
import { Absent, Card } from "../parts/Layout";
import { Table } from "../parts/Table";
import { link } from "../route";
import { bufferColumns, buffersIn, cyclesColumn, runColumns } from "./columns";

export function FrameDetail(props: {
  report: Report;
  frame: number;
  isChosen?: boolean;
}): JSX.Element {
  const { report, frame } = props;
  const runs = report.frames.rows.filter((row) => row.frame === frame);
  const [first] = runs;
  if (!first)
    return (
      <Absent what={`frame ${frame}`}>
        If there was one, <code>weft dump frames</code> lists it, as does a report with{" "}
        <code>--time</code> around it.
      </Absent>
    );
  const ids = new Set(runs.flatMap(buffersIn));
  const buffers = report.buffers.rows.filter(
    (row) => row.process === first.process && ids.has(row.buffer),
  );
  const hasCycles = runs.some((row) => row.invocation !== null);
  return (
    <Card
      title={`Frame ${frame}`}
      id="frame"
      chosen={props.isChosen ? frame : undefined}
      note={
        first.start_ns === null
          ? undefined
          : `Process ${first.process} started it at ${duration(first.start_ns)}, and ${first.duration_ns === null ? "never saw it finish" : `saw it finished ${duration(first.duration_ns)} later`}.`
      }
      controls={
        first.start_ns !== null && <a href={link("timeline", { frame })}>Show on the timeline</a>
      }
    >
      <Table rows={runs} columns={[...runColumns, hasCycles && cyclesColumn(report)]} />
      {runs.map(
        ({ error, health }) =>
          (error || health) && <pre class="bad">{`${error}\n${health}`.trim()}</pre>,
      )}
      <h3>Its buffers, over the whole run</h3>
      <Table id="frame-buffers" rows={buffers} columns={bufferColumns} />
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
