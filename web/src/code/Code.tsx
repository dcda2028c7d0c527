/** Where in the program the calls were made. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Report } from "../data";
import { count } from "../format";
import { FindingsAt } from "../overview/Findings";
import { Absent, Card, Limit } from "../parts/Layout";
import { Here } from "../parts/Links";
import { Table } from "../parts/Table";
import { useText } from "../route";
import { rowsOf } from "../rows";
import { FlameGraph } from "./FlameGraph";
import { amountColumns, fileColumn, siteColumn } from "./Sites";

export function Code({ report }: { report: Report }): JSX.Element {
  const rows = rowsOf(report, "sites");
  const site = useText("site");
  const sites = useMemo(() => new Set(rows.map((row) => row.site)), [rows]);
  const chosen = useMemo(() => rows.filter((row) => row.site === site), [site]);
  const total = report.tables.sites.count;
  return (
    <>
      <FlameGraph tree={report.calls} sites={sites} selected={site} />
      {site !== undefined && !chosen[0] && <Absent what={`call site “${site}”`} />}
      {site !== undefined && chosen[0] && (
        <Card title="Call site" chosen={site}>
          <p class="path">
            <b>{site}</b> {chosen[0].function && `in ${chosen[0].function}`}
          </p>
          <FindingsAt report={report} site={site} />
          <Table rows={chosen} columns={[fileColumn(report), ...amountColumns]} />
        </Card>
      )}
      <Card
        title="Call sites"
        note="The innermost frame that is the program’s own. One module may work through another, so they do not add up."
      >
        <Table
          rows={rows}
          search="Search sites and files"
          isSelected={(row) => row.site === site}
          columns={[
            {
              ...siteColumn,
              cell: (row) =>
                row.site ? <Here to={{ site: row.site }}>{row.site}</Here> : "not sampled",
            },
            fileColumn(report),
            ...amountColumns,
          ]}
        />
        {rows.length < total && (
          <Limit>
            These are the {count(rows.length)} of {count(total)} that took longest.{" "}
            <code>weft dump sites</code> has all.
          </Limit>
        )}
      </Card>
    </>
  );
}
