/** The table of buffers, and one buffer's card. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { BufferRow, Report } from "../data";
import { count, size } from "../format";
import { Absent, Card, Facts, Figures, Legend, Limit } from "../parts/Layout";
import { barColumn, Table } from "../parts/Table";
import { useNumber } from "../route";
import { bufferColumns, buffersIn, frameColumns } from "./columns";

const trafficOf = (row: BufferRow) => [
  {
    label: "Uploaded",
    tone: "upload",
    value: (row.uploaded_bytes ?? 0) - (row.unchanged_bytes ?? 0),
  },
  { label: "Uploaded again unchanged", tone: "write", value: row.unchanged_bytes ?? 0 },
  { label: "Downloaded", tone: "download", value: row.downloaded_bytes ?? 0 },
];

function Buffer({ report, row }: { report: Report; row: BufferRow }) {
  const runs = useMemo(
    () =>
      report.frames.rows.filter(
        (run) => run.process === row.process && buffersIn(run).includes(row.buffer),
      ),
    [row],
  );
  const figure = (label: string, value: number | null) =>
    value !== null && { label, value, show: size };
  return (
    <Card title={`Buffer #${row.buffer}`} id="buffer" chosen={row}>
      <Facts items={[row.form, `of process ${row.process}`]} />
      <Figures
        items={[
          figure("Size", row.bytes),
          { label: "Frames", value: row.frames, show: count },
          figure("Uploaded", row.uploaded_bytes),
          figure("Of that unchanged", row.unchanged_bytes),
          figure("Downloaded", row.downloaded_bytes),
        ]}
      />
      <h3>The runs in this page that it was bound to</h3>
      <Table rows={runs} columns={frameColumns(report)} />
    </Card>
  );
}

export function Buffers({ report }: { report: Report }): JSX.Element {
  const { rows, count: total } = report.buffers;
  const [wanted, process] = ["buffer", "process"].map(useNumber);
  const selected = rows.find(
    (row) => row.buffer === wanted && (process ?? row.process) === row.process,
  );
  const most = rows.reduce(
    (most, row) => Math.max(most, (row.uploaded_bytes ?? 0) + (row.downloaded_bytes ?? 0)),
    0,
  );
  return (
    <>
      <Card title="Buffers">
        <Table<BufferRow>
          rows={rows}
          isSelected={(row) => row === selected}
          columns={[
            ...bufferColumns,
            rows.some((row) => row.process !== rows[0]?.process) && {
              label: "Process",
              value: (row) => row.process,
              show: String,
            },
            most > 0 && barColumn(trafficOf, most, size),
          ]}
        />
        {most > 0 && rows[0] && (
          <Legend items={trafficOf(rows[0]).map((part) => [part.label, part.tone])} />
        )}
        {rows.length < total && (
          <Limit>
            These are the largest and busiest of {count(total)}. <code>weft dump transfers</code>{" "}
            has all.
          </Limit>
        )}
      </Card>
      {selected && <Buffer report={report} row={selected} />}
      {wanted !== undefined && !selected && <Absent what={`buffer #${wanted}`} />}
    </>
  );
}
