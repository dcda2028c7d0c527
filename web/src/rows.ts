/** The page's tables, unpacked when they are first wanted. */
import type { FileRow, PackedTable, Report, Tables } from "./data";

export interface Use {
  row: FileRow;
  job: number;
  /** -1 for all the job's ranks together. */
  rank: number;
  /** 0 if it is not known. */
  pid: number;
  time_ns: number;
  calls: number;
  bytes_read: number;
  bytes_written: number;
}

const unpacked = new WeakMap<object, unknown[]>();

function once<Row>(packed: object, unpack: () => Row[]): Row[] {
  if (!unpacked.has(packed)) unpacked.set(packed, unpack());
  return unpacked.get(packed) as Row[];
}

export function rowsOf<Name extends keyof Tables>(report: Report, name: Name): Tables[Name][] {
  const { columns, rows }: PackedTable = report.tables[name];
  return once(rows, () =>
    rows.map((cells) => Object.fromEntries(columns.map((column, i) => [column, cells[i]]))),
  ) as unknown as Tables[Name][];
}

export function usesOf({ uses, files }: Report): Use[] {
  return once(uses, () =>
    uses.rows.flatMap(([place, job, rank, pid, time_ns, calls, bytes_read, bytes_written]) => {
      const row = files.rows[place];
      return row
        ? [{ row, job, rank: rank - 1, pid, time_ns, calls, bytes_read, bytes_written }]
        : [];
    }),
  );
}
