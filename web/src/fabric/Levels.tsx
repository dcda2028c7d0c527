/** FIFOs' occupancy and buses' open requests, over an invocation. */
import { max, sum } from "d3";
import type { ComponentChildren, JSX } from "preact";
import type { Design, Level, Levels } from "../data";
import { count, counted } from "../format";
import { Card, Legend, Limit } from "../parts/Layout";
import { Here } from "../parts/Links";
import { type Column, drawingColumn, Table } from "../parts/Table";
import { adjust, useNumber, useText } from "../route";

const peakOf = (level: Level) => max(level.peaks) ?? 0;

/** The last bin may be narrower. */
function meanOf({ range: [first, end], width }: Levels, { hundredths }: Level): number {
  return (
    sum(hundredths, (mean, bin) => mean * Math.min(width, end - first - bin * width)) /
    100 /
    (end - first)
  );
}

function Cursor({
  levels: {
    range: [first, end],
  },
}: {
  levels: Levels;
}) {
  const cycle = useNumber("cycle") ?? -1;
  if (cycle < first || cycle >= end) return null;
  return <i style={{ left: `${(100 * (cycle + 0.5 - first)) / (end - first)}%` }} />;
}

function Steps({ levels, level, top }: { levels: Levels; level: Level; top: number }) {
  const [first, end] = levels.range;
  const outline = (values: number[], scale: number) =>
    `M0 ${top}${values.map((value) => `V${top - value / scale}h${levels.width}`).join("")}V${top}z`;
  function onClick({ currentTarget, clientX }: JSX.TargetedMouseEvent<HTMLElement>) {
    const { left, width } = currentTarget.getBoundingClientRect();
    adjust({
      cycle: Math.min(end - 1, first + Math.floor(((clientX - left) / width) * (end - first))),
    });
  }
  return (
    <div class="steps" onClick={onClick}>
      <svg
        role="img"
        aria-label={`Up to ${peakOf(level)} of ${top}, over cycles ${first} to ${end - 1}`}
        viewBox={`0 0 ${end - first} ${top}`}
        preserveAspectRatio="none"
      >
        <path d={outline(level.peaks, 1)} style={{ fill: "var(--upload)" }} />
        <path d={outline(level.hundredths, 100)} style={{ fill: "var(--route)" }} />
      </svg>
      <Cursor levels={levels} />
    </div>
  );
}

export function LevelCard(props: {
  title: string;
  what: string;
  levels: Levels;
  cycles: number;
  rows: Level[];
  columns: Column<Level>[];
  isSelected: (level: Level) => boolean;
  capacityOf?: (level: Level) => number | null | undefined;
  children?: ComponentChildren;
}): JSX.Element {
  const { levels, capacityOf } = props;
  const [first, end] = levels.range;
  return (
    <Card
      title={props.title}
      note={`${props.what} in cycles ${count(first)} to ${count(end - 1)}${levels.width > 1 ? `, in steps of ${count(levels.width)}` : ""}. Click to go to a cycle.`}
    >
      <Table<Level>
        rows={props.rows}
        isSelected={props.isSelected}
        columns={[
          ...props.columns,
          { label: "Peak", value: peakOf, show: count },
          {
            label: "Mean",
            value: (level) => meanOf(levels, level),
            show: (mean) => mean.toFixed(2),
          },
          drawingColumn((level) => (
            <Steps
              levels={levels}
              level={level}
              top={Math.max(capacityOf?.(level) ?? 1, peakOf(level))}
            />
          )),
        ]}
      />
      {levels.width > 1 && (
        <Legend
          items={[
            ["a step’s mean", "route"],
            ["its peak", "upload"],
          ]}
        />
      )}
      {end - first < props.cycles && (
        <Limit>
          The invocation has {counted(props.cycles, "cycle")}. A report with{" "}
          <code>--window A-B</code> has any others.
        </Limit>
      )}
      {props.children}
    </Card>
  );
}

export function Occupancy({
  design,
  levels,
  cycles,
}: {
  design: Design;
  levels: Levels;
  cycles: number;
}): JSX.Element {
  const nameOf = (level: Level) => design.elements[level.index]?.name ?? "";
  const depthOf = (level: Level) => design.elements[level.index]?.depth ?? null;
  const node = useText("node");
  return (
    <LevelCard
      title="FIFO occupancy"
      what="The tokens held, against the depth if that is known,"
      levels={levels}
      cycles={cycles}
      rows={levels.fifos}
      isSelected={(level) => nameOf(level) === node}
      capacityOf={depthOf}
      columns={[
        {
          label: "FIFO",
          value: nameOf,
          cell: (level) => <Here to={{ node: nameOf(level) }}>{nameOf(level)}</Here>,
        },
        { label: "Depth", value: depthOf, show: count },
      ]}
    >
      {levels.fifos.length < levels.fifo_count && (
        <Limit>
          These are the fullest of {count(levels.fifo_count)}. <code>weft dump nodes</code> has each
          one’s mean and peak.
        </Limit>
      )}
    </LevelCard>
  );
}
