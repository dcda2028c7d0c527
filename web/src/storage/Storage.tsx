import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Category, Info, Report } from "../data";
import { count, duration, percent, size } from "../format";
import { Absent, Card, Legend, Limit } from "../parts/Layout";
import { Choice, Here } from "../parts/Links";
import { barColumn, columnsOf, Table } from "../parts/Table";
import { adjust, useText } from "../route";
import { Files } from "./Files";
import { CounterGap, lacksCounters } from "./gaps";
import { Module } from "./Module";

type ModuleSums = Info["storage"]["modules"][number];

const timeParts = (row: ModuleSums) => [
  { label: "Reading", tone: "read", value: row.read_ns },
  { label: "Writing", tone: "write", value: row.write_ns },
  { label: "Other calls", tone: "metadata", value: row.time_ns - row.read_ns - row.write_ns },
];

function Cost({ report }: { report: Report }) {
  const { modules } = report.info.storage;
  const { ranks } = report.axis;
  const { text, number } = columnsOf<ModuleSums>();
  return (
    <Card
      title="I/O cost"
      note="Times are added over processes. A share is of the same whole as in the Overview, and leaves out waits on pipes. One module may work through another, so they do not add up."
    >
      <Table<ModuleSums>
        rows={modules}
        columns={[
          {
            ...text("Module", "module"),
            cell: ({ module }) => (
              <>
                <Here to={{ module, file: null, container: null }}>{module}</Here>{" "}
                {lacksCounters(report.jobs, module).length > 0 && (
                  <span class="tag warn">incomplete</span>
                )}
              </>
            ),
          },
          number("Time", "time_ns", duration),
          ranks > 1 && { label: "For each", value: (row) => row.time_ns / ranks, show: duration },
          {
            ...number("Of the run", "share", percent),
            // A share has six decimals, so the least would read as none.
            cell: ({ share, time_ns: time }) => percent(share || Math.min(time, 1e-9)),
          },
          number("Files", "files"),
          number("Read", "bytes_read", size),
          number("Written", "bytes_written", size),
          barColumn(timeParts, Math.max(...modules.map((row) => row.time_ns)), duration),
        ]}
      />
      <Legend
        items={[
          ["reading", "read"],
          ["writing", "write"],
          ["other calls", "metadata"],
        ]}
      />
      {report.storage_gaps.map((gap) => (
        <Limit>
          <span class="tag warn">Gap</span> {gap}
        </Limit>
      ))}
      {report.info.damage.length > 0 && (
        <Limit>
          <span class="tag bad">Damage</span> These figures may lack what the Overview names.
        </Limit>
      )}
    </Card>
  );
}

function Categories({ report }: { report: Report }) {
  const { text } = columnsOf<Category>();
  const moved = (row: Category) => row.bytes[0] + row.bytes[1];
  const rows = useMemo(() => report.categories.toSorted((a, b) => moved(b) - moved(a)), [report]);
  const parts = ({ bytes }: Category) => [
    { label: "Read", tone: "read", value: bytes[0] },
    { label: "Written", tone: "write", value: bytes[1] },
  ];
  return (
    <Card
      title="Data access by category"
      note={`By file system, top folder or DAOS pool and container.${report.jobs.length > 1 ? " A file counts again in each job." : ""}`}
    >
      <Table
        rows={rows}
        columns={[
          text("Category", "name", true),
          text("Type", "type"),
          text("Module", "module"),
          { label: "Files read", value: (row) => row.files[0], show: count },
          { label: "Files written", value: (row) => row.files[1], show: count },
          { label: "Read", value: (row) => row.bytes[0], show: size },
          { label: "Written", value: (row) => row.bytes[1], show: size },
          barColumn(parts, Math.max(...rows.map(moved)), size),
        ]}
      />
      <CounterGap report={report} />
    </Card>
  );
}

export function Storage({ report }: { report: Report }): JSX.Element {
  const { modules } = report.info.storage;
  const names = [...new Set([...modules, ...report.heat].map(({ module }) => module))];
  const bytesOf = (row: ModuleSums) => row.bytes_read + row.bytes_written;
  const busiest = modules.toSorted((a, b) => bytesOf(b) - bytesOf(a))[0]?.module;
  const name = useText("module") ?? busiest ?? names[0] ?? "";
  return (
    <>
      {modules.length > 0 && <Cost report={report} />}
      <div class="section-head">
        <h2>By module</h2>
        <Choice
          label="Module"
          options={names}
          value={name}
          onChange={(module) => adjust({ module, file: null, container: null })}
        />
      </div>
      {names.includes(name) ? (
        <Module report={report} name={name} />
      ) : (
        <Absent what={`module “${name}”`} />
      )}
      <div class="section-head">
        <h2>By place</h2>
      </div>
      {report.categories.length > 0 && <Categories report={report} />}
      <Files report={report} />
    </>
  );
}
