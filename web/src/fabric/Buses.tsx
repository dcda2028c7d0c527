/** A waveform's buses, and the requests on them. */
import { ticks } from "d3";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { BusRow, Design, Invocation, Report, TransactionRow } from "../data";
import { count, counted, percent, size } from "../format";
import { Absent, Card, Legend, Limit } from "../parts/Layout";
import { Here } from "../parts/Links";
import { Scatter, type Ticks } from "../parts/Scatter";
import { columnsOf, Table } from "../parts/Table";
import { adjust, useText } from "../route";
import { rowsOf } from "../rows";
import { LevelCard } from "./Levels";

const cycleTicks: Ticks = (low, high, wanted) =>
  ticks(low, high, wanted)
    .filter(Number.isInteger)
    .map((cycles) => [cycles, count(cycles)]);

function Totals({ rows, selected }: { rows: BusRow[]; selected: string | undefined }) {
  const { text, number } = columnsOf<BusRow>();
  return (
    <Card
      title="Buses"
      chosen={selected}
      note="Over all the design’s invocations. Latencies are in cycles."
    >
      <Table
        rows={rows}
        isSelected={(row) => row.bus === selected}
        columns={[
          { ...text("Bus", "bus", true), cell: ({ bus }) => <Here to={{ bus }}>{bus}</Here> },
          text("Protocol", "protocol"),
          text("Kind", "kind"),
          number("Requests", "requests"),
          number("Unanswered", "unanswered"),
          number("Moved", "bytes", size),
          number("Of its peak", "share_of_peak", percent),
          number("Outstanding", "outstanding", (mean) => mean.toFixed(2)),
          number("At most", "peak_outstanding"),
          number("Median latency", "latency_p50"),
          number("99%", "latency_p99"),
          number("Longest", "latency_max"),
        ]}
      />
    </Card>
  );
}

function Transactions({
  report,
  run,
  bus,
}: {
  report: Report;
  run: Invocation;
  bus: string | undefined;
}) {
  const { text, number } = columnsOf<TransactionRow>();
  const { count: total, rows: kept } = report.tables.transactions;
  const [rows, boxes] = useMemo(() => {
    const rows = rowsOf(report, "transactions").filter(
      (row) => row.invocation === run.invocation && (bus ?? row.bus) === row.bus,
    );
    const boxes = rows.map((row) => ({
      row,
      x: row.start,
      width: 0,
      y: row.latency ?? run.cycles - row.start,
      height: 0,
      tone: row.latency === null ? "bad" : row.kind,
    }));
    return [rows, boxes] as const;
  }, [run, bus]);
  return (
    <Card
      title="Transactions"
      note={`Each one’s latency against the cycle in which it began, on ${bus ?? "all the buses"}.`}
      controls={bus !== undefined && <Here to={{ bus: null }}>All the buses</Here>}
    >
      {boxes.length > 0 && (
        <Scatter
          label={`The latencies of ${counted(boxes.length, "transaction")}`}
          boxes={boxes}
          across={cycleTicks}
          down={cycleTicks}
          describe={({ row }) =>
            `${row.bus}: a ${row.kind} in cycle ${count(row.start)}, ${row.latency === null ? "never answered" : `answered after ${counted(row.latency, "cycle")}`}`
          }
          onPick={({ row }) => adjust({ cycle: row.start })}
        />
      )}
      <Legend
        items={[
          ["read", "read"],
          ["write", "write"],
          ["unanswered, by its wait so far", "bad"],
        ]}
      />
      <Table
        rows={rows}
        search="Search buses and addresses"
        columns={[
          text("Bus", "bus", true),
          text("Kind", "kind"),
          number("Id", "id", String),
          { ...text("Address", "address"), order: (row) => Number(row.address) },
          number("Beats", "beats"),
          number("Bytes", "bytes", size),
          {
            ...number("Start", "start"),
            cell: ({ start }) => <Here to={{ cycle: start }}>cycle {count(start)}</Here>,
          },
          {
            ...number("Latency", "latency"),
            cell: ({ latency }) =>
              latency === null ? (
                <span class="tag bad">unanswered</span>
              ) : (
                counted(latency, "cycle")
              ),
          },
        ]}
      />
      {kept.length < total && (
        <Limit>
          This page has only the {count(kept.length)} slowest of {count(total)}. A report with{" "}
          <code>--window A-B</code> has a shorter span in full.
        </Limit>
      )}
    </Card>
  );
}

export function Buses({
  report,
  design,
  run,
}: {
  report: Report;
  design: Design;
  run: Invocation;
}): JSX.Element {
  const wanted = useText("bus");
  const bus = design.buses.find(({ name }) => name === wanted)?.name;
  const totals = useMemo(
    () => rowsOf(report, "buses").filter((row) => row.kernel === design.kernel),
    [design],
  );
  return (
    <>
      {wanted !== bus && <Absent what={`bus “${wanted}” in this design`} />}
      {totals.length > 0 && <Totals rows={totals} selected={bus} />}
      {run.levels && run.levels.buses.length > 0 && (
        <LevelCard
          title="Requests outstanding"
          what="Those that awaited their answers"
          levels={run.levels}
          cycles={run.cycles}
          rows={run.levels.buses}
          isSelected={({ index }) => design.buses[index]?.name === bus}
          columns={[
            { label: "Bus", value: ({ index }) => design.buses[index]?.name ?? "" },
            { label: "Kind", value: ({ index }) => design.buses[index]?.kind ?? "" },
          ]}
        />
      )}
      {design.buses.length > 0 && <Transactions report={report} run={run} bus={bus} />}
    </>
  );
}
