/** The page of `weft diff -o`. */
import type { ComponentChildren, JSX } from "preact";
import type { Change, Comparison, FileChange, NodeChange, Pair } from "../data";
import { capitalised, count, counted, duration, size } from "../format";
import { Card, FlawList, Legend, Limit, Shares } from "../parts/Layout";
import { type Column, columnsOf, Table } from "../parts/Table";

const SHOW = { count, bytes: size, ns: duration };

const signed = (show: typeof count) => (step: number) =>
  step === 0 ? "0" : `${step > 0 ? "+" : "−"}${show(Math.abs(step))}`;

function Changes({ changes }: { changes: Change[] }) {
  const side = (label: string, index: 0 | 1): Column<Change> => ({
    label,
    value: (row) => row.values[index],
    show: count,
    cell: (row) => SHOW[row.unit](row.values[index]),
  });
  const bar = ({ values, unit }: Change, index: 0 | 1) => (
    <Shares
      parts={[{ label: index ? "B" : "A", tone: index ? "write" : "read", value: values[index] }]}
      whole={Math.max(...values)}
      show={SHOW[unit]}
    />
  );
  return (
    <>
      <Table
        rows={changes.toSorted((a, b) => Number(a.tolerated) - Number(b.tolerated))}
        columns={[
          columnsOf<Change>().text("Measure", "name"),
          side("A", 0),
          side("B", 1),
          {
            label: "Change",
            value: ({ values: [a, b] }) => (a ? b / a - 1 : null),
            show: signed((share) => `${(100 * share).toFixed(1)}%`),
          },
          {
            label: "Verdict",
            value: (row) => (row.tolerated ? "" : "fails"),
            cell: (row) => (row.tolerated ? "" : <span class="tag bad">fails</span>),
          },
          {
            label: "",
            value: () => "",
            isWide: true,
            cell: (row) => (
              <div class="pair">
                {bar(row, 0)}
                {bar(row, 1)}
              </div>
            ),
          },
        ]}
      />
      <Legend
        items={[
          ["A", "read"],
          ["B", "write"],
        ]}
      />
    </>
  );
}

function stepColumn<Row>(
  label: string,
  pairOf: (row: Row) => Pair | [null, null],
  show = count,
): Column<Row> {
  return {
    label,
    value: (row) => {
      const [a, b] = pairOf(row);
      return a === null ? null : b - a;
    },
    show: signed(show),
  };
}

function nameColumn<Row extends { only_in: string | null }>(
  label: string,
  nameOf: (row: Row) => string,
): Column<Row> {
  return {
    label,
    value: nameOf,
    isWide: true,
    cell: (row) => (
      <>
        {nameOf(row)} {row.only_in && <span class="tag warn">only in {row.only_in}</span>}
      </>
    ),
  };
}

function Layer(props: {
  diff: Comparison["diff"];
  layer: string;
  isSame: boolean;
  children: ComponentChildren;
}) {
  const passes = props.diff.layers.some(({ layer, passes }) => layer === props.layer && passes);
  const verdict = !passes ? "fails" : props.isSame ? "the same" : "within the tolerance";
  return (
    <Card
      title={capitalised(props.layer)}
      controls={<span class={`tag ${passes ? "good" : "bad"}`}>{verdict}</span>}
    >
      {props.children}
    </Card>
  );
}

function Lines({ label, texts }: { label: string; texts: (string | null | undefined)[] }) {
  return (
    <>
      {[...new Set(texts)].map(
        (text) =>
          text && (
            <p>
              <b>{label}:</b> {text}
            </p>
          ),
      )}
    </>
  );
}

export function Diff({ comparison: { diff, sides } }: { comparison: Comparison }): JSX.Element {
  const { storage, accelerator, fabric } = diff;
  const failed = diff.layers.filter(({ passes }) => !passes).map(({ layer }) => layer);
  return (
    <>
      <section class="card hero" aria-label="Summary">
        <h1>{diff.passes ? "B passes" : `B differs from A in its ${failed.join(" and ")}`}</h1>
        {sides.map((side, i) => (
          <p class="path">
            <span class="tag">{i ? "B" : "A"}</span> {side.path}
          </p>
        ))}
        {!diff.judges_times && (storage ?? accelerator) && (
          <p class="note">
            Times are shown, and judged only with <code>--time-tolerance</code>.
          </p>
        )}
        {diff.not_compared.map((text) => (
          <Limit>Not compared: {text}.</Limit>
        ))}
      </section>
      {storage && (
        <Layer diff={diff} layer="storage" isSame={storage.same}>
          <Changes changes={storage.changes} />
          {storage.files.length > 0 && (
            <>
              <h3>
                {counted(storage.changed_files, "file")} changed, from A to B
                {storage.files.length < storage.changed_files &&
                  `; these are the first ${count(storage.files.length)}`}
              </h3>
              <Table<FileChange>
                rows={storage.files}
                search="Search files"
                columns={[
                  nameColumn("File", (row) => row.file),
                  columnsOf<FileChange>().text("Module", "module"),
                  stepColumn("Read", (row) => row.bytes_read, size),
                  stepColumn("Written", (row) => row.bytes_written, size),
                  stepColumn("Reads", (row) => row.reads),
                  stepColumn("Writes", (row) => row.writes),
                  stepColumn("All calls", (row) => row.calls),
                  stepColumn("Time", (row) => row.time_ns, duration),
                ]}
              />
            </>
          )}
        </Layer>
      )}
      {accelerator && (
        <Layer diff={diff} layer="frames" isSame={accelerator.same}>
          <p>
            {counted(accelerator.frames[0], "frame")} in A and {count(accelerator.frames[1])} in B,
            of which {count(accelerator.different_frames)} differ. Outputs were compared for{" "}
            {count(accelerator.compared_outputs)}, and differ in{" "}
            {count(accelerator.different_outputs)}.
          </p>
          <Lines label="First" texts={[accelerator.first, accelerator.first_output]} />
          <Changes changes={accelerator.changes} />
        </Layer>
      )}
      {fabric && (
        <Layer diff={diff} layer="cycles" isSame={fabric.same}>
          <Lines label="First" texts={[fabric.first_divergence?.text]} />
          <Lines label="Differs" texts={fabric.differences} />
          <Lines label="Tokens" texts={fabric.tokens.differences.slice(0, 6)} />
          <Lines label="Design" texts={fabric.design.slice(0, 6)} />
          <Changes
            changes={[
              { name: "cycles", unit: "count", values: fabric.cycles, tolerated: true },
              {
                name: "cycles to configure",
                unit: "count",
                values: fabric.config_cycles,
                tolerated: true,
              },
            ]}
          />
          {fabric.nodes.length > 0 && (
            <>
              <h3>{counted(fabric.nodes.length, "node")} changed, from A to B</h3>
              <Table<NodeChange>
                rows={fabric.nodes}
                search="Search nodes"
                columns={[
                  nameColumn("Node", (row) => row.name),
                  columnsOf<NodeChange>().text("Kernel", "kernel"),
                  stepColumn("Active", (row) => row.active),
                  stepColumn("Input stalls", (row) => row.stall_in),
                  stepColumn("Output stalls", (row) => row.stall_out),
                ]}
              />
            </>
          )}
        </Layer>
      )}
      <div class="masonry">
        {sides.map((side, i) => (
          <Card title={`The data of ${i ? "B" : "A"}`}>
            <FlawList flaws={side} />
          </Card>
        ))}
      </div>
    </>
  );
}
