/** The table of files, and the one that is chosen in it. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { FileRow, Report } from "../data";
import { count, counted, duration, size } from "../format";
import { claimOf } from "../overview/Findings";
import { Absent, Card, Limit } from "../parts/Layout";
import { Here } from "../parts/Links";
import { columnsOf, Table } from "../parts/Table";
import { fileChoices, fileLink, isDataset } from "../places";
import { useText } from "../route";
import { FileCard } from "./FileCard";
import { CounterGap } from "./gaps";

const hasPlot = (row: FileRow) => !!row.plot?.points.length;

function FileTable(props: { report: Report; rows: FileRow[]; selected: FileRow | undefined }) {
  const { report, rows } = props;
  const { text, number } = columnsOf<FileRow>();
  return (
    <Table
      rows={rows}
      search="Search files"
      isSelected={(row) => row === props.selected}
      columns={[
        {
          ...text("File", "file", true),
          cell: (row) =>
            isDataset(report, row.module) ? (
              <a href={fileLink(report, row.file, row.module)}>{row.file}</a>
            ) : (
              <Here to={fileChoices(row)}>{row.file}</Here>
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
  );
}

export function Files({ report }: { report: Report }): JSX.Element {
  const { rows: all, count: total } = report.files;
  const [file, module, container, id] = ["file", "module", "container", "finding"].map(useText);
  const finding = report.info.findings.find((one) => one.id === id);
  const evidence = finding && report.evidence[finding.id];
  const rows = useMemo(() => {
    const places = new Set(evidence?.rows);
    return evidence ? all.filter((_, place) => places.has(place)) : all;
  }, [evidence]);
  const named = all.filter(
    (row) => row.file === file && (container ?? row.container) === row.container,
  );
  const selected =
    file === undefined
      ? rows.find(hasPlot)
      : (named.find((row) => row.module === module) ?? named.find(hasPlot) ?? named[0]);
  return (
    <>
      {id !== undefined && !evidence && <Absent what={`finding “${id}”`} />}
      <Card
        title="Files"
        chosen={file === undefined ? evidence : undefined}
        note={`${counted(total, "row")}, one for each file and module. A file that was removed and made again is added up.`}
      >
        {finding && evidence && (
          <Limit>
            Only the {counted(rows.length, "file")} that this finding counts: {claimOf(finding)}{" "}
            {evidence.unlisted > 0 && `${count(evidence.unlisted)} more are not in this page. `}
            <Here to={{ finding: null, "files.page": null }}>Show all files</Here>
          </Limit>
        )}
        <FileTable report={report} rows={rows} selected={selected} />
        <CounterGap report={report} />
        {all.length < total && (
          <Limit>
            This page has the {count(all.length)} that took longest. <code>weft dump files</code>{" "}
            has all.
          </Limit>
        )}
      </Card>
      {selected && <FileCard report={report} row={selected} isChosen={file !== undefined} />}
      {!selected && file !== undefined && (
        <Absent what={`file “${file}”`}>
          {all.length < total && `It has only the ${count(all.length)} that took longest.`}
        </Absent>
      )}
    </>
  );
}
