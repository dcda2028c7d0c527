/** The columns that the tables of frames and buffers share. */
import type { JSX } from "preact";
import type { BufferRow, FrameRow, Report } from "../data";
import { counted, duration, size } from "../format";
import { Here } from "../parts/Links";
import { type Column, columnsOf } from "../parts/Table";
import { type Choices, link, textIn } from "../route";

const BUFFER = /(?<==)#(\d+)/g;

export const buffersIn = (run: FrameRow): number[] =>
  [...run.arguments.matchAll(BUFFER)].map((match) => Number(match[1]));

/** The timeline shows these tables too. */
function Choose({ to, label }: { to: Choices; label: string | number }) {
  return textIn("view") === "accelerator" ? (
    <Here to={to}>{label}</Here>
  ) : (
    <a href={link("accelerator", to)}>{label}</a>
  );
}

export const frameLink = (frame: number): JSX.Element => (
  <Choose to={{ frame, buffer: null, process: null }} label={frame} />
);
const bufferLink = (buffer: number, process: number) => (
  <Choose to={{ buffer, process }} label={`#${buffer}`} />
);

const buffer = columnsOf<BufferRow>();
export const bufferColumns: Column<BufferRow>[] = [
  { ...buffer.number("Buffer", "buffer"), cell: (row) => bufferLink(row.buffer, row.process) },
  buffer.text("Form", "form"),
  buffer.number("Size", "bytes", size),
  buffer.number("Frames", "frames"),
  buffer.number("Uploaded", "uploaded_bytes", size),
  buffer.number("Of that unchanged", "unchanged_bytes", size),
  buffer.number("Downloaded", "downloaded_bytes", size),
];

const run = columnsOf<FrameRow>();
export const runColumns: Column<FrameRow>[] = [
  run.number("Run", "run"),
  run.text("Kernel", "kernel"),
  {
    ...run.text("State", "state"),
    cell: ({ state }) => (state === "completed" ? state : <span class="tag bad">{state}</span>),
  },
  {
    ...run.text("Arguments", "arguments", true),
    cell: (row) =>
      row.arguments
        .split(BUFFER)
        .map((part, i) => (i % 2 ? bufferLink(Number(part), row.process) : part)),
  },
];

export const cyclesColumn = ({ fabric }: Report): Column<FrameRow> => ({
  ...run.number("Cycles", "cycles"),
  cell: ({ invocation, cycles }) =>
    invocation === null ? (
      "–"
    ) : (
      <a href={link("fabric", { invocation })}>
        {counted(cycles ?? 0, "cycle")}
        {!fabric.invocations.some((one) => one.playback && one.invocation === invocation) &&
          ", no playback"}
      </a>
    ),
});

export const frameColumns = (report: Report): (Column<FrameRow> | false)[] => [
  { ...run.number("Frame", "frame"), cell: (row) => frameLink(row.frame) },
  ...runColumns,
  run.number("Start", "start_ns", duration),
  run.number("Frame’s time", "duration_ns", duration),
  report.fabric.invocations.length > 0 && cyclesColumn(report),
];
