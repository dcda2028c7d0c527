/** The page of `weft diff -o`. */
import type { ComponentChildren, JSX } from "preact";
import type { Change, Comparison, FileChange, NodeChange, Pair } from "../data";
import { capitalised, count, counted, duration, size } from "../format";
import { Card, FlawList, Legend, Limit, Shares } from "../parts/Layout";
import { type Column, columnsOf, drawingColumn, Table } from "../parts/Table";

const SHOW = { count, bytes: size, ns: duration };

const signed = (show: typeof count) => (step: number) =>
  step === 0 ? "0" : `${step > 0 ? "+" : "−"}${show(Math.abs(step))}`;

type Judged = Change & { verdict: string };

function verdictColumn<Row>(verdictOf: (row: Row) => string): Column<Row> {
  const tones: Record<string, string> = { fails: "bad", "not judged": "" };
  return {
    label: "Verdict",
    value: verdictOf,
    cell: (row) => <span class={`tag ${tones[verdictOf(row)] ?? "good"}`}>{verdictOf(row)}</span>,
  };
}

const verdictOn = (isJudged: boolean, isTolerated: boolean) =>
  !isJudged ? "not judged" : isTolerated ? "passes" : "fails";

function judged(change: Change, isJudged: boolean): Judged {
  const isSame = change.values[0] === change.values[1];
  return { ...change, verdict: isSame ? "the same" : verdictOn(isJudged, change.tolerated) };
}

function Changes({ changes }: { changes: Judged[] }) {
  const side = (label: string, index: 0 | 1): Column<Judged> => ({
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
      <Table<Judged>
        rows={changes.toSorted((a, b) => Number(a.tolerated) - Number(b.tolerated))}
        columns={[
          columnsOf<Judged>().text("Measure", "name"),
          side("A", 0),
          side("B", 1),
          {
            label: "Change",
            value: ({ values: [a, b] }) => (a ? b / a - 1 : null),
            show: signed((share) => `${(100 * share).toFixed(1)}%`),
          },
          verdictColumn((row) => row.verdict),
          drawingColumn((row) => (
            <div class="pair">
              {bar(row, 0)}
              {bar(row, 1)}
            </div>
          )),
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
  /** What was compared, if that was not all. */
  part?: string | null;
  children: ComponentChildren;
}) {
  const passes = props.diff.layers.some(({ layer, passes }) => layer === props.layer && passes);
  const verdict = !passes
    ? "fails"
    : props.isSame
      ? `the same${props.part ? " in what was compared" : ""}`
      : "within the tolerance";
  return (
    <Card
      title={capitalised(props.layer)}
      controls={<span class={`tag ${passes ? "good" : "bad"}`}>{verdict}</span>}
    >
      {props.part && <Limit>Compared: only {props.part}.</Limit>}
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

function Details({ id, label, texts }: { id: string; label: string; texts: string[] }) {
  if (texts.length === 0) return null;
  return <Table id={id} rows={texts} columns={[{ label, value: (text) => text, isWide: true }]} />;
}

function Cycles({
  diff,
  fabric,
  hasTolerance,
}: {
  hasTolerance: boolean;
  diff: Comparison["diff"];
  fabric: NonNullable<Comparison["diff"]["fabric"]>;
}) {
  const total = (name: string, values: Pair) =>
    judged(
      { name, unit: "count", values, tolerated: hasTolerance && fabric.cycles_tolerated },
      fabric.judges_counts,
    );
  return (
    <Layer diff={diff} layer="cycles" isSame={fabric.same} part={fabric.compared_only}>
      <Lines label="First" texts={[fabric.first_divergence?.text]} />
      <Lines label="Differs" texts={fabric.differences} />
      <Changes
        changes={[
          total("cycles", fabric.cycles),
          total("of those, to configure", fabric.config_cycles),
        ]}
      />
      {!fabric.judges_counts && (
        <p class="note">
          These counts are of whole invocations, and so do not bear on the verdict.
        </p>
      )}
      <Details
        id="tokens"
        label="Tokens that differ, which fails"
        texts={fabric.tokens.differences}
      />
      <Details
        id="design"
        label="Changes of the design, which are judged by their effects"
        texts={fabric.design}
      />
      {fabric.nodes.length > 0 && (
        <>
          <h3>{counted(fabric.nodes.length, "node")} changed, from A to B</h3>
          <Table<NodeChange>
            id="nodes"
            rows={fabric.nodes}
            search="Search nodes"
            columns={[
              nameColumn("Node", (row) => row.name),
              columnsOf<NodeChange>().text("Kernel", "kernel"),
              stepColumn("Active", (row) => row.active),
              stepColumn("Input stalls", (row) => row.stall_in),
              stepColumn("Output stalls", (row) => row.stall_out),
              verdictColumn((row) => verdictOn(fabric.judges_counts, row.tolerated)),
            ]}
          />
        </>
      )}
    </Layer>
  );
}

export function Diff({
  comparison: { diff, sides, options },
}: {
  comparison: Comparison;
}): JSX.Element {
  const judgedAll = (changes: Change[]) =>
    changes.map((change) => judged(change, change.unit !== "ns" || diff.judges_times));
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
        <p class="note">
          Compared: {diff.layers.map(({ layer }) => layer).join(", ")}
          {options.length > 0 && (
            <>
              , with <code>{options.join(" ").trim()}</code>
            </>
          )}
          .
        </p>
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
          <Changes changes={judgedAll(storage.changes)} />
          {storage.files.length > 0 && (
            <>
              <h3>
                {counted(storage.changed_files, "file")} changed, from A to B
                {storage.files.length < storage.changed_files &&
                  `; these are the first ${count(storage.files.length)}`}
              </h3>
              <Table<FileChange>
                id="files"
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
          <Changes changes={judgedAll(accelerator.changes)} />
        </Layer>
      )}
      {fabric && (
        <Cycles
          diff={diff}
          fabric={fabric}
          hasTolerance={options.some((one) => one.startsWith("--tolerance"))}
        />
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
