/** All that the page has of one file. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { SitesOf } from "../code/Sites";
import type { FileRow, HintRow, Report, Stripes } from "../data";
import { count, counted, counterText, duration, size } from "../format";
import { FindingsOn } from "../overview/Findings";
import { Card, Facts, Figures, Limit } from "../parts/Layout";
import { Fold, Here, Leads } from "../parts/Links";
import { columnsOf, Table } from "../parts/Table";
import { fileChoices } from "../places";
import { Users } from "../processes/Uses";
import { link } from "../route";
import { rowsOf } from "../rows";
import { CounterGap } from "./gaps";
import { Offsets } from "./Offsets";

export function Counters(props: { id: string; values: [string, number | null][] }): JSX.Element {
  return (
    <Table
      id={props.id}
      rows={props.values}
      search="Search counters"
      columns={[
        { label: "Counter", value: ([name]) => name, isWide: true },
        {
          label: "Total",
          value: ([, value]) => value,
          show: count,
          cell: ([name, value]) => (value === null ? "–" : counterText(name, value)),
        },
      ]}
    />
  );
}

function Layout({ stripes }: { stripes: Stripes[] }) {
  const { text, number } = columnsOf<Stripes>();
  return (
    <Card title="Stripes" note="Its layout on Lustre, a row for each component.">
      <Table
        rows={stripes}
        columns={[
          number("From", "start", size),
          {
            ...number("To", "end", size),
            cell: ({ end }) => (end === null ? "the end" : size(end)),
          },
          number("Stripes", "count"),
          number("Stripe size", "size", size),
          { label: "Pool", value: (row) => row.pool || null },
          {
            ...text("Targets", "pool", true),
            value: (row) => row.targets.join(", ") + (row.targets.length < row.count ? ", …" : ""),
          },
        ]}
      />
    </Card>
  );
}

function Hints({ hints }: { hints: HintRow[] }) {
  const { text } = columnsOf<HintRow>();
  return (
    <Card title="MPI hints">
      <Table
        rows={hints}
        columns={[text("Hint", "hint"), text("Given", "given"), text("Used", "used")]}
      />
    </Card>
  );
}

function Summary({ report, row, isChosen }: { report: Report; row: FileRow; isChosen: boolean }) {
  const others = report.files.rows.filter((one) => one.file === row.file && one !== row);
  const datasets = rowsOf(report, "datasets").filter((dataset) => dataset.file === row.file);
  const [pool, container] = row.container.split(":");
  const counters = useMemo(() => Object.entries(row.counters ?? {}), [row]);
  return (
    <Card title="File" chosen={isChosen ? row : undefined}>
      <p class="path">
        <span class="tag">{row.module}</span> <b>{row.file}</b>
      </p>
      <Facts
        items={[
          row.mount && `on ${row.mount} (${row.type})`,
          container && `pool ${pool}`,
          container && `container ${container}`,
          row.last_name && `renamed to ${row.last_name}`,
          row.lives > 1 && `made ${count(row.lives)} times`,
          ...others.map((other) => <Here to={fileChoices(other)}>under {other.module}</Here>),
        ]}
      />
      <Figures
        items={[
          { label: "Time", value: row.time_ns, show: duration, detail: counted(row.calls, "call") },
          { label: "Read", value: row.bytes_read, show: size, detail: counted(row.reads, "read") },
          {
            label: "Written",
            value: row.bytes_written,
            show: size,
            detail: counted(row.writes, "write"),
          },
          { label: "Opens", value: row.opens, show: count },
          row.failures > 0 && { label: "Failed", value: row.failures, show: count },
          { label: "Processes", value: row.processes, show: count },
        ]}
      />
      <CounterGap report={report} module={row.module} />
      <FindingsOn report={report} row={row} />
      <Leads
        items={[
          (row.plot ??
            (report.counts.intervals > 0 && !report.jobs.every((job) => job.is_log))) && [
            "Show on the timeline",
            link("timeline", { search: row.file }),
          ],
          datasets.length > 0 && [
            `Its ${counted(datasets.length, "dataset")}`,
            link("datasets", { "datasets.search": row.file }),
          ],
        ]}
      />
      {row.counters ? (
        <Fold id="file-counters" summary="Its counters that are not 0, over all its processes">
          <Counters id="file-counters" values={counters} />
        </Fold>
      ) : (
        row.calls > row.failures && (
          <Limit>
            Counters are kept for the {count(report.files.with_counters)} busiest files.{" "}
            <code>weft dump counters</code> has all.
          </Limit>
        )
      )}
    </Card>
  );
}

export function FileCard(props: { report: Report; row: FileRow; isChosen: boolean }): JSX.Element {
  const { report, row } = props;
  const hints = rowsOf(report, "hints").filter((hint) => hint.file === row.file);
  return (
    <>
      <Summary {...props} />
      <Offsets report={report} row={row} />
      <Users report={report} row={row} />
      <SitesOf report={report} file={row.file} />
      {row.stripes && <Layout stripes={row.stripes} />}
      {hints.length > 0 && <Hints hints={hints} />}
    </>
  );
}
