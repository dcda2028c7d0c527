/** Tables of call sites. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Report, SiteRow } from "../data";
import { duration, size } from "../format";
import { Card } from "../parts/Layout";
import { type Column, columnsOf, Table } from "../parts/Table";
import { fileLink, siteLink } from "../places";
import { rowsOf } from "../rows";

const OTHER_FILES = "<other files>";
const { text, number } = columnsOf<SiteRow>();

export const siteColumn: Column<SiteRow> = {
  ...text("Site", "site", true),
  cell: ({ site }) => (site ? <a href={siteLink(site)}>{site}</a> : "not sampled"),
};

export const fileColumn = (report: Report): Column<SiteRow> => ({
  ...text("File", "file", true),
  cell: ({ file, module }) =>
    file && file !== OTHER_FILES ? (
      <a href={fileLink(report, file, module)}>{file}</a>
    ) : (
      (file ?? "–")
    ),
});

export const amountColumns: Column<SiteRow>[] = [
  text("Module", "module"),
  number("Time", "time_ns", duration),
  number("Calls", "calls"),
  number("Read", "bytes_read", size),
  number("Written", "bytes_written", size),
  text("Figures", "figures"),
];

export function SitesOf({ report, file }: { report: Report; file: string }): JSX.Element | null {
  const rows = useMemo(() => rowsOf(report, "sites").filter((row) => row.file === file), [file]);
  if (rows.length === 0) return null;
  return (
    <Card title="Called from">
      <Table rows={rows} columns={[siteColumn, text("Function", "function"), ...amountColumns]} />
    </Card>
  );
}
