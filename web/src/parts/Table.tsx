/** A table that sorts, searches and pages. */
import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { count } from "../format";

export interface Column<Row> {
  label: string;
  value: (row: Row) => number | string | null;
  /** Makes it a column of numbers. */
  show?: (value: number) => string;
  cell?: (row: Row) => ComponentChildren;
  /** It takes the spare width, and its text may wrap. */
  isWide?: boolean;
}

interface Order {
  label: string;
  isDescending: boolean;
}

const PAGE_ROWS = 15;
const collator = new Intl.Collator("en", { numeric: true });

function sorted<Row>(rows: Row[], column: Column<Row>, isDescending: boolean): Row[] {
  return rows.toSorted((left, right) => {
    const [a, b] = [column.value(left), column.value(right)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order = column.show ? Number(a) - Number(b) : collator.compare(String(a), String(b));
    return isDescending ? -order : order;
  });
}

function matching<Row>(rows: Row[], columns: Column<Row>[], search: string): Row[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const texts = columns.filter((column) => !column.show);
  return rows.filter((row) => {
    const text = words.length ? texts.map((column) => column.value(row)).join(" ") : "";
    return words.every((word) => text.toLowerCase().includes(word));
  });
}

function Cell<Row>({ column, row }: { column: Column<Row>; row: Row }) {
  const value = column.value(row);
  const isNumber = typeof value === "number";
  return (
    <td
      class={column.isWide ? "wide" : column.show ? (value ? "number" : "number zero") : undefined}
      data-value={value ?? ""}
      title={isNumber ? value.toLocaleString("en-US", { maximumFractionDigits: 6 }) : undefined}
    >
      {column.cell?.(row) ?? (isNumber ? column.show?.(value) : (value ?? "–"))}
    </td>
  );
}

export function Table<Row>(props: {
  rows: Row[];
  columns: (Column<Row> | false)[];
  search?: string;
  isSelected?: (row: Row) => boolean;
}): JSX.Element {
  const columns = props.columns.filter((column) => column !== false);
  const [order, setOrder] = useState<Order>();
  const [search, setSearch] = useState("");
  const [wantedPage, setPage] = useState(0);
  const rows = useMemo(() => {
    const found = matching(props.rows, columns, search);
    const column = columns.find(({ label }) => label === order?.label);
    return column && order ? sorted(found, column, order.isDescending) : found;
  }, [props.rows, order, search]);
  const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const page = Math.min(wantedPage, lastPage);
  const shown = rows.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);

  function sortBy({ label, show }: Column<Row>) {
    setOrder({ label, isDescending: order?.label === label ? !order.isDescending : !!show });
    setPage(0);
  }

  return (
    <div class="table">
      {props.search && (
        <input
          type="search"
          placeholder={props.search}
          aria-label={props.search}
          onInput={(event) => {
            setSearch(event.currentTarget.value);
            setPage(0);
          }}
        />
      )}
      <div class="scroll">
        <table>
          <thead>
            <tr>
              {columns.map((column) => (
                <th
                  class={column.show && !column.isWide ? "number" : undefined}
                  aria-sort={
                    order?.label !== column.label
                      ? undefined
                      : order.isDescending
                        ? "descending"
                        : "ascending"
                  }
                >
                  <button onClick={() => sortBy(column)}>{column.label}</button>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row) => (
              <tr class={props.isSelected?.(row) ? "selected" : undefined}>
                {columns.map((column) => (
                  <Cell column={column} row={row} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {rows.length === 0 && <p class="note">{search ? "Nothing matches." : "None."}</p>}
      {lastPage > 0 && (
        <div class="pager">
          <span>
            {count(page * PAGE_ROWS + 1)}–{count(page * PAGE_ROWS + shown.length)} of{" "}
            {count(rows.length)}
          </span>
          <button disabled={page === 0} onClick={() => setPage(page - 1)}>
            Previous
          </button>
          <button disabled={page === lastPage} onClick={() => setPage(page + 1)}>
            Next
          </button>
        </div>
      )}
    </div>
  );
}

type KeyOf<Row, Value> = { [Key in keyof Row]: Row[Key] extends Value ? Key : never }[keyof Row];

/** Makes the columns that only show a field. */
export function columnsOf<Row>(): {
  text: (label: string, key: KeyOf<Row, string>, isWide?: boolean) => Column<Row>;
  number: (label: string, key: KeyOf<Row, number | null>, show?: typeof count) => Column<Row>;
} {
  return {
    text: (label, key, isWide) => ({ label, value: (row) => row[key] as string, isWide }),
    number: (label, key, show = count) => ({ label, value: (row) => row[key] as number, show }),
  };
}
