/** HDF5's datasets and netCDF's variables: what was asked of each, and what that caused beneath. */
import type { JSX } from "preact";
import { SitesOf } from "../code/Sites";
import type { DatasetRow, Report } from "../data";
import { count, counted, duration, size } from "../format";
import { FindingsOn } from "../overview/Findings";
import { Absent, Card, Facts, Figures, Limit } from "../parts/Layout";
import { Here, Leads } from "../parts/Links";
import { barColumn, type Column, columnsOf, Table } from "../parts/Table";
import { Users } from "../processes/Uses";
import { link, useNumber, useText } from "../route";
import { rowsOf } from "../rows";
import { Offsets } from "../storage/Offsets";
import { Chunks, dimensionsOf, productOf } from "./Chunks";

interface Traffic {
  label: string;
  tone: string;
  calls: number | null;
  bytes: number | null;
}

const nameOf = ({ file, dataset }: DatasetRow) => (dataset === null ? file : `${file}:${dataset}`);
const askedOf = (row: DatasetRow) => row.bytes_read + row.bytes_written;
const beneathOf = ({ bytes_read_beneath: read, bytes_written_beneath: written }: DatasetRow) =>
  read === null ? null : read + (written ?? 0);

function Beneath({ row }: { row: DatasetRow }) {
  const { text, number } = columnsOf<Traffic>();
  const rows = [
    { label: "Reads asked for", tone: "read", calls: row.reads, bytes: row.bytes_read },
    {
      label: "Reads beneath",
      tone: "read",
      calls: row.reads_beneath,
      bytes: row.bytes_read_beneath,
    },
    { label: "Writes asked for", tone: "write", calls: row.writes, bytes: row.bytes_written },
    {
      label: "Writes beneath",
      tone: "write",
      calls: row.writes_beneath,
      bytes: row.bytes_written_beneath,
    },
  ].filter((one) => one.calls);
  return (
    <Table<Traffic>
      rows={rows}
      columns={[
        text("Transfers", "label"),
        number("Calls", "calls"),
        number("Bytes", "bytes", size),
        barColumn(
          ({ label, tone, bytes }) => [{ label, tone, value: bytes ?? 0 }],
          Math.max(...rows.map((one) => one.bytes ?? 0)),
          size,
        ),
      ]}
    />
  );
}

function Dataset({
  report,
  row,
  isChosen,
}: {
  report: Report;
  row: DatasetRow;
  isChosen: boolean;
}) {
  const [name, shape, chunk] = [nameOf(row), dimensionsOf(row.shape), dimensionsOf(row.chunks)];
  const file = report.files.rows.find((one) => one.file === name && one.module === row.module);
  const bytesOf = (lengths: number[]) => productOf(lengths) * (row.element_size ?? 0);
  const isChunked = chunk.length > 0;
  return (
    <>
      <Card title="Dataset" chosen={isChosen ? row : undefined}>
        <p class="path">
          <span class="tag">{row.module}</span> <b>{name}</b>
        </p>
        <Facts
          items={[row.filters && `filters: ${row.filters}`, row.shape && !isChunked && "no chunks"]}
        />
        <Figures
          items={[
            {
              label: "Time",
              value: row.time_ns,
              show: duration,
              detail: counted(row.opens, "open"),
            },
            row.shape !== null && {
              label: "Size",
              value: bytesOf(shape),
              show: size,
              detail: row.shape,
            },
            isChunked && {
              label: "A chunk",
              value: bytesOf(chunk),
              show: size,
              detail: row.chunks ?? "",
            },
            row.cache_size !== null && { label: "Chunk cache", value: row.cache_size, show: size },
          ]}
        />
        <div class={isChunked && shape.length > 0 ? "side-by-side" : undefined}>
          <Beneath row={row} />
          {isChunked && shape.length > 0 && <Chunks shape={shape} chunk={chunk} />}
        </div>
        {row.reads_beneath === null && (
          <Limit>A Darshan log does not say what its calls caused.</Limit>
        )}
        {file && <FindingsOn report={report} row={file} />}
        <Leads
          items={[
            ["Its file", link("storage", { file: row.file })],
            file?.plot && ["Show on the timeline", link("timeline", { search: name })],
          ]}
        />
      </Card>
      <SitesOf report={report} file={name} />
      {file?.plot && <Offsets report={report} row={file} />}
      {file && <Users report={report} row={file} />}
    </>
  );
}

export function Datasets({ report }: { report: Report }): JSX.Element {
  const { text, number } = columnsOf<DatasetRow>();
  const rows = rowsOf(report, "datasets");
  const [wanted, job] = [useText("dataset"), useNumber("job")];
  const selected = rows.find(
    (row) => (wanted ?? nameOf(row)) === nameOf(row) && (job ?? row.job) === row.job,
  );
  const total = report.tables.datasets.count;
  const isSet = report.jobs.length > 1;
  const shapeColumn = (label: string, key: "shape" | "chunks"): Column<DatasetRow> => ({
    ...text(label, key),
    order: (row) => (row[key] === null ? 0 : productOf(dimensionsOf(row[key]))),
  });
  return (
    <>
      <Card
        title="Datasets"
        note="“Beneath” is what the library read and wrote for what was asked of it."
      >
        <Table<DatasetRow>
          rows={rows}
          search="Search datasets"
          isSelected={(row) => row === selected}
          columns={[
            {
              label: "Dataset",
              value: nameOf,
              isWide: true,
              cell: (row) => (
                <Here to={{ dataset: nameOf(row), job: isSet ? row.job : null }}>
                  {nameOf(row)}
                </Here>
              ),
            },
            isSet && number("Job", "job", String),
            shapeColumn("Shape", "shape"),
            shapeColumn("Chunks", "chunks"),
            text("Filters", "filters"),
            number("Time", "time_ns", duration),
            number("Reads", "reads"),
            number("Writes", "writes"),
            { label: "Asked for", value: askedOf, show: size },
            { label: "Beneath", value: beneathOf, show: size },
          ]}
        />
        {rows.length < total && (
          <Limit>
            These are the {count(rows.length)} of {count(total)} that took longest.{" "}
            <code>weft dump datasets</code> has all.
          </Limit>
        )}
      </Card>
      {selected ? (
        <Dataset report={report} row={selected} isChosen={wanted !== undefined} />
      ) : (
        <Absent what={`dataset “${wanted}”`} />
      )}
    </>
  );
}
