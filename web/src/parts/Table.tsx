/** A table that sorts, searches and pages. */
import type { ComponentChildren, JSX } from "preact";
import { useContext, useMemo } from "preact/hooks";
import { count } from "../format";
import { adjust, useNumber, useText } from "../route";
import { CardId, Shares, type Part } from "./Layout";
import { Search, wordsOf } from "./Links";

export interface Column<Row> {
  label: string;
  value: (row: Row) => number | string | null;
  /** Makes it a column of numbers. */
  show?: (value: number) => string;
  /** For text that stands for a number. */
  order?: (row: Row) => number;
  cell?: (row: Row) => ComponentChildren;
  /** It takes the spare width, and its text may wrap. */
  isWide?: boolean;
}

const PAGE_ROWS = 15;
/** With more, a narrow screen shows each row as a block. */
const MOST_NARROW_COLUMNS = 4;
const collator = new Intl.Collator("en", { numeric: true });

function sorted<Row>(rows: Row[], column: Column<Row>, isDescending: boolean): Row[] {
  const valueOf = column.order ?? column.value;
  return rows.toSorted((left, right) => {
    const [a, b] = [valueOf(left), valueOf(right)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    const order = typeof a === "number" ? a - Number(b) : collator.compare(String(a), String(b));
    return isDescending ? -order : order;
  });
}

function matching<Row>(rows: Row[], columns: Column<Row>[], search: string): Row[] {
  const words = wordsOf(search);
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
      data-label={column.label}
      title={isNumber ? value.toLocaleString("en-US", { maximumFractionDigits: 6 }) : undefined}
    >
      {column.cell?.(row) ?? (isNumber ? column.show?.(value) : (value ?? "–"))}
    </td>
  );
}

export function Table<Row>(props: {
  rows: Row[];
  columns: (Column<Row> | false)[];
  /** For a card's second table. */
  id?: string;
  search?: string;
  isSelected?: (row: Row) => boolean;
}): JSX.Element {
  const columns = props.columns.filter((column) => column !== false);
  const card = useContext(CardId);
  const id = props.id ?? card;
  const [search, order] = [useText(`${id}.search`) ?? "", useText(`${id}.sort`)];
  const sortedBy = columns.find(({ label }) => label && order?.replace(/^-/, "") === label);
  const isDescending = !!order?.startsWith("-");
  const rows = useMemo(() => {
    const found = matching(props.rows, columns, search);
    return sortedBy ? sorted(found, sortedBy, isDescending) : found;
  }, [props.rows, order, search]);
  const lastPage = Math.max(0, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const selected = props.isSelected ? rows.findIndex(props.isSelected) : 0;
  const wanted = useNumber(`${id}.page`) ?? 1 + selected / PAGE_ROWS;
  const page = Math.max(0, Math.min(Math.floor(wanted) - 1, lastPage));
  const shown = rows.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
  const setPage = (index: number) => adjust({ [`${id}.page`]: index + 1 });

  function sortBy(column: Column<Row>) {
    const descends = column === sortedBy ? !isDescending : (column.show ?? column.order);
    adjust({ [`${id}.sort`]: `${descends ? "-" : ""}${column.label}`, [`${id}.page`]: 1 });
  }

  return (
    <div class={columns.length > MOST_NARROW_COLUMNS ? "table broad" : "table"}>
      {props.search && (
        <Search id={`${id}.search`} label={props.search} resets={{ [`${id}.page`]: undefined }} />
      )}
      <div class="scroll">
        <table>
          <thead>
            <tr>
              {columns.map((column) => (
                <th
                  class={column.show && !column.isWide ? "number" : undefined}
                  aria-sort={
                    column !== sortedBy ? undefined : isDescending ? "descending" : "ascending"
                  }
                >
                  {column.label && <button onClick={() => sortBy(column)}>{column.label}</button>}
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
  text: (label: string, key: KeyOf<Row, string | null>, isWide?: boolean) => Column<Row>;
  number: (label: string, key: KeyOf<Row, number | null>, show?: typeof count) => Column<Row>;
} {
  return {
    text: (label, key, isWide) => ({ label, value: (row) => row[key] as string, isWide }),
    number: (label, key, show = count) => ({ label, value: (row) => row[key] as number, show }),
  };
}

/** A column of drawings. */
export function drawingColumn<Row>(cell: (row: Row) => ComponentChildren): Column<Row> {
  return { label: "", value: () => "", isWide: true, cell };
}

/** A column of bars, on one scale. */
export function barColumn<Row>(
  partsOf: (row: Row) => Part[],
  whole: number,
  show: (value: number) => string,
): Column<Row> {
  return drawingColumn((row) => <Shares parts={partsOf(row)} whole={whole} show={show} />);
}
