import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Category, Info, Report } from "../data";
import { count, duration, percent, size } from "../format";
import { Card, Choice, Legend, Shares } from "../parts/Layout";
import { columnsOf, Table } from "../parts/Table";
import { Files } from "./Files";
import { Module } from "./Module";

type ModuleSums = Info["storage"]["modules"][number];

function Cost({ report }: { report: Report }) {
  const { modules } = report.info.storage;
  const { ranks } = report.axis;
  const { text, number } = columnsOf<ModuleSums>();
  const run = report.jobs.reduce((sum, job) => sum + job.duration_ns * job.processes, 0);
  const whole = Math.max(...modules.map((row) => row.time_ns));
  const mean = (time: number) => duration(time / ranks);
  return (
    <Card
      title="I/O cost"
      note="The mean time of a process in each module. One module may work through another, so they do not add up."
    >
      <Table
        rows={modules}
        columns={[
          text("Module", "module"),
          { label: "Mean time", value: (row) => row.time_ns / ranks, show: duration },
          { label: "Of the run", value: (row) => (run ? row.time_ns / run : null), show: percent },
          number("Files", "files"),
          number("Read", "bytes_read", size),
          number("Written", "bytes_written", size),
          {
            label: "",
            value: () => "",
            isWide: true,
            cell: (row) => (
              <Shares
                parts={[
                  { label: "Reading", tone: "read", value: row.read_ns },
                  { label: "Writing", tone: "write", value: row.write_ns },
                  {
                    label: "Other calls",
                    tone: "metadata",
                    value: row.time_ns - row.read_ns - row.write_ns,
                  },
                ]}
                whole={whole}
                show={mean}
              />
            ),
          },
        ]}
      />
      <Legend
        items={[
          ["reading", "read"],
          ["writing", "write"],
          ["other calls", "metadata"],
        ]}
      />
    </Card>
  );
}

function Categories({ categories }: { categories: Category[] }) {
  const { text } = columnsOf<Category>();
  const moved = (row: Category) => row.bytes[0] + row.bytes[1];
  const whole = Math.max(...categories.map(moved));
  return (
    <Card
      title="Data access by category"
      note="By file system, top folder or DAOS pool and container."
    >
      <Table
        rows={categories.toSorted((a, b) => moved(b) - moved(a))}
        columns={[
          text("Category", "name", true),
          text("Type", "type"),
          text("Module", "module"),
          { label: "Files read", value: (row) => row.files[0], show: count },
          { label: "Files written", value: (row) => row.files[1], show: count },
          { label: "Read", value: (row) => row.bytes[0], show: size },
          { label: "Written", value: (row) => row.bytes[1], show: size },
          {
            label: "",
            value: () => "",
            isWide: true,
            cell: ({ bytes }) => (
              <Shares
                parts={[
                  { label: "Read", tone: "read", value: bytes[0] },
                  { label: "Written", tone: "write", value: bytes[1] },
                ]}
                whole={whole}
                show={size}
              />
            ),
          },
        ]}
      />
    </Card>
  );
}

export function Storage({
  report,
  route,
}: {
  report: Report;
  route: URLSearchParams;
}): JSX.Element {
  const { modules } = report.info.storage;
  const names = [...new Set([...modules, ...report.heat].map(({ module }) => module))];
  const bytesOf = (row: ModuleSums) => row.bytes_read + row.bytes_written;
  const busiest = modules.toSorted((a, b) => bytesOf(b) - bytesOf(a))[0]?.module;
  const [name, setName] = useState(busiest ?? names[0] ?? "");
  return (
    <>
      {modules.length > 0 && <Cost report={report} />}
      <div class="section-head">
        <h2>By module</h2>
        <Choice label="Module" options={names} value={name} onChange={setName} />
      </div>
      <Module key={name} report={report} name={name} />
      <div class="section-head">
        <h2>By place</h2>
      </div>
      {report.categories.length > 0 && <Categories categories={report.categories} />}
      <Files report={report} route={route} />
    </>
  );
}
