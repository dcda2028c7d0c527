/** What the device was loaded with, and how long each kernel took. */
import type { JSX } from "preact";
import type { Info, KernelTimes } from "../data";
import { duration, size } from "../format";
import { Absent, Card, Facts } from "../parts/Layout";
import { Here } from "../parts/Links";
import { columnsOf, Table } from "../parts/Table";
import { useText } from "../route";

type Summary = Info["accelerator"];

const { text, number } = columnsOf<KernelTimes>();

export function Kernels({ kernels }: { kernels: KernelTimes[] }): JSX.Element {
  const isRounded = kernels.some((kernel) => kernel.percentiles_are_rounded);
  const wanted = useText("kernel");
  const selected = kernels.find(({ title }) => title === wanted);
  return (
    <>
      {wanted !== undefined && !selected && <Absent what={`kernel “${wanted}”`} />}
      <Card
        title="Time per kernel"
        chosen={selected}
        note={`From a frame’s start until the host saw it completed, so with any time in a queue.${isRounded ? " With this many frames, percentiles may be 0.2% too low." : ""}`}
      >
        <Table
          rows={kernels}
          isSelected={(row) => row === selected}
          columns={[
            {
              ...text("Kernel", "title", true),
              cell: ({ title }) => <Here to={{ kernel: title }}>{title}</Here>,
            },
            number("Frames", "frames"),
            number("Total", "total_ns", duration),
            number("Least", "min_ns", duration),
            number("Median", "p50_ns", duration),
            number("90%", "p90_ns", duration),
            number("99%", "p99_ns", duration),
            number("Most", "max_ns", duration),
          ]}
        />
      </Card>
    </>
  );
}

export function Designs({ summary }: { summary: Summary }): JSX.Element {
  const { images, contexts, devices, kernels } = summary;
  const rows = images.map((image, index) => ({
    ...image,
    index,
    kernels: kernels.filter((kernel) => kernel.image === index),
  }));
  type Row = (typeof rows)[number];
  const of = columnsOf<Row>();
  const nameOf = ({ kernel, instructions }: KernelTimes) =>
    instructions ? `${kernel} (instructions ${instructions})` : kernel;
  return (
    <Card title="Designs" note="A frame that ran kernels of several images counts under none.">
      <Facts
        items={[
          ...devices.map(
            ({ name, xrt }) => `${name ?? "a device"}${xrt ? `, under XRT ${xrt}` : ""}`,
          ),
          ...contexts.map(
            ({ access, flow, config }) => `${access} ${flow} context${config ? `: ${config}` : ""}`,
          ),
        ]}
      />
      <Table<Row>
        rows={rows}
        columns={[
          of.number("Image", "index", String),
          of.text("Kind", "kind"),
          of.number("Size", "bytes", size),
          {
            label: "Kernels",
            value: (row) => row.kernels.map(nameOf).join(", ") || null,
            isWide: true,
            cell: (row) =>
              row.kernels.map((kernel, i) => (
                <>
                  {i > 0 && ", "}
                  <Here to={{ kernel: kernel.title }}>{nameOf(kernel)}</Here>
                </>
              )),
          },
          {
            ...of.number("Frames", "index"),
            value: (row) => row.kernels.reduce((sum, one) => sum + one.frames, 0),
          },
        ]}
      />
    </Card>
  );
}
