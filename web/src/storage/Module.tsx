/** One module in detail. */
import type { JSX } from "preact";
import type { ModuleData, Report, Sums } from "../data";
import { count, duration, percent, size } from "../format";
import { Card, Figures, Shares } from "../parts/Layout";
import { Fold } from "../parts/Links";
import { barColumn, type Column, columnsOf, drawingColumn, Table } from "../parts/Table";
import { Counters } from "./FileCard";
import { CounterGap, lacksCounters } from "./gaps";
import { HeatMap } from "./HeatMap";

const BUCKETS = [
  "0 B",
  "100 B",
  "1 KiB",
  "10 KiB",
  "100 KiB",
  "1 MiB",
  "4 MiB",
  "10 MiB",
  "100 MiB",
  "1 GiB",
];

interface Tally {
  label: string;
  value: number | null;
}

interface TwoWays {
  label: string;
  reads: number | null;
  writes: number | null;
}

const toneOf = (name: string) =>
  /READ|FETCH|GETS/.test(name) ? "read" : /WRITE|UPDATE|PUTS/.test(name) ? "write" : "metadata";

function Operations({ data }: { data: ModuleData }) {
  const rows = data.counters
    .filter((counter) => counter.is_call && counter.value !== 0)
    .map(({ name, value }) => ({ label: name.replace(/^(PNETCDF_)?[^_]+_/, ""), value }));
  const whole = Math.max(...rows.map((row) => row.value ?? 0));
  return (
    <Card title="Operation counts">
      <Table<Tally>
        rows={rows}
        columns={[
          {
            label: "Calls",
            value: ({ label }) =>
              label
                .toLowerCase()
                .replaceAll("_", " ")
                .replace(/^nb/, "non-blocking")
                .replace(/^coll/, "collective")
                .replace(/^indep/, "independent"),
          },
          columnsOf<Tally>().number("Count", "value"),
          barColumn(
            ({ label, value }) => [{ label, tone: toneOf(label), value: value ?? 0 }],
            whole,
            count,
          ),
        ]}
      />
    </Card>
  );
}

function twoWayColumns(heading: string, rows: TwoWays[]): Column<TwoWays>[] {
  const { number } = columnsOf<TwoWays>();
  const whole = Math.max(...rows.flatMap((row) => [row.reads ?? 0, row.writes ?? 0]));
  const bar = (label: string, tone: string, value: number | null) => (
    <Shares parts={[{ label, tone, value: value ?? 0 }]} whole={whole} show={count} />
  );
  return [
    { label: heading, value: (row) => row.label, order: (row) => rows.indexOf(row) },
    number("Reads", "reads"),
    number("Writes", "writes"),
    drawingColumn((row) => (
      <div class="pair">
        {bar("Reads", "read", row.reads)}
        {bar("Writes", "write", row.writes)}
      </div>
    )),
  ];
}

function Sizes({ sizes }: { sizes: (number | null)[] }) {
  const rows = BUCKETS.map((low, i) => ({
    label: BUCKETS[i + 1] ? `${low} to ${BUCKETS[i + 1]}` : `over ${low}`,
    reads: sizes[i] ?? null,
    writes: sizes[BUCKETS.length + i] ?? null,
  }));
  return (
    <Card title="Access sizes" note="Each range includes its upper end.">
      <Table rows={rows} columns={twoWayColumns("Size", rows)} />
    </Card>
  );
}

function Pattern({ data, sums }: { data: ModuleData; sums: Sums }) {
  const row = (label: string, values: (number | null)[] | null) => ({
    label,
    reads: values?.[0] ?? null,
    writes: values?.[1] ?? null,
  });
  const rows = [
    row("all", [sums.reads, sums.writes]),
    row("sequential", data.sequential),
    row("consecutive", data.consecutive),
  ];
  return (
    <Card
      title="Access pattern"
      note="A sequential access lies beyond the previous one, and a consecutive one right after it."
    >
      <Table rows={rows} columns={twoWayColumns("Accesses", rows)} />
    </Card>
  );
}

function CommonSizes({ data, sums }: { data: ModuleData; sums: Sums }) {
  return (
    <Card
      title="Commonest sizes"
      note={`Added up from the four commonest of each record.${data.has_lower_bounds ? " Some files had so many different sizes that their counts are lower bounds." : ""}`}
    >
      <Table
        rows={data.common_sizes}
        columns={[
          { label: "Bytes", value: ([bytes]) => bytes, show: count },
          { label: "Accesses", value: ([, times]) => times, show: count },
          {
            label: "Share",
            value: ([, times]) => times / (sums.reads + sums.writes || times),
            show: percent,
          },
        ]}
      />
    </Card>
  );
}

function FileCounts({ data, isSet }: { data: ModuleData; isSet: boolean }) {
  const { text, number } = columnsOf<ModuleData["files"][number]>();
  const notes = [
    isSet && "A file counts again in each job.",
    ["DFS", "DAOS"].includes(data.module) && "A file counts again each time that it is made anew.",
  ];
  return (
    <Card title="File counts" note={notes.filter(Boolean).join(" ")}>
      <Table
        rows={data.files}
        columns={[
          text("Files", "kind", true),
          number("Count", "count"),
          number("Moved", "bytes", size),
          { label: "Mean", value: (row) => (row.count ? row.bytes / row.count : null), show: size },
          data.files.some((row) => row.max_offset) && {
            label: "Largest",
            value: (row) => row.max_offset && row.max_offset + 1,
            show: size,
          },
        ]}
      />
    </Card>
  );
}

export function Module({ report, name }: { report: Report; name: string }): JSX.Element {
  const data = report.modules.find(({ module }) => module === name);
  const sums = report.info.storage.modules.find(({ module }) => module === name);
  const heat = report.heat.find(({ module }) => module === name);
  const isPartial = lacksCounters(report.jobs, name).length > 0;
  const isSet = report.jobs.length > 1;
  return (
    <>
      {data && sums && (
        <Card title={`${name} overview`}>
          <Figures
            items={[
              { label: "Files", value: sums.files, show: count, isPartial },
              {
                label: "Read",
                value: sums.bytes_read,
                show: size,
                detail: `in ${duration(sums.read_ns)}`,
                isPartial,
              },
              {
                label: "Written",
                value: sums.bytes_written,
                show: size,
                detail: `in ${duration(sums.write_ns)}`,
                isPartial,
              },
              {
                label: "Other calls",
                value: sums.meta_ns,
                show: duration,
                detail: "times are added over ranks",
              },
              data.slowest_seconds !== null && {
                label: "Slowest rank",
                value: Math.round(data.slowest_seconds * 1e9),
                show: duration,
                detail: isSet ? "of any job" : `so ${size(data.bytes / data.slowest_seconds)}/s`,
              },
            ]}
          />
          <CounterGap report={report} module={name} />
        </Card>
      )}
      {heat && <HeatMap report={report} heat={heat} />}
      {data && heat && <CounterGap report={report} module={name} />}
      {data && sums && (
        <div class="masonry">
          {data.sizes && <Sizes sizes={data.sizes} />}
          {data.common_sizes.length > 0 && <CommonSizes data={data} sums={sums} />}
          <Operations data={data} />
          {data.sequential && <Pattern data={data} sums={sums} />}
          <FileCounts data={data} isSet={isSet} />
        </div>
      )}
      {data && (
        <Fold class="card" id="counters" summary={`All of ${name}’s counters that add up`}>
          <Counters id="counters" values={data.counters.map(({ name, value }) => [name, value])} />
        </Fold>
      )}
    </>
  );
}
