/** One cycle's events, each with its port, its edge and its reason. */
import type { JSX } from "preact";
import type { Design, Invocation } from "../data";
import { counted } from "../format";
import { Fold, Here } from "../parts/Links";
import { Table } from "../parts/Table";
import type { CycleEvent, Moment } from "./playback";

export function Events({
  design,
  run,
  moment,
}: {
  design: Design;
  run: Invocation;
  moment: Moment;
}): JSX.Element {
  const brackets: Record<string, string> = {
    config_write: "A configuration word is written.",
    invocation_start: "The invocation starts.",
    invocation_done: "The invocation is done.",
    device_error: `It ends with an error${run.message && `: ${run.message}`}.`,
  };
  const nameOf = (element: number | null | undefined) => design.elements[element ?? -1]?.name;

  function reasonOf({ kind, state, port, inputPort, channel }: CycleEvent): string {
    const ends = design.channels[channel ?? -1];
    const neighbour = (end: number | null | undefined) =>
      ends ? (nameOf(end) ?? "the outside") : "its neighbour";
    if (state === "stall-in")
      return port === null ? "waits for memory" : `lacks a token from ${neighbour(ends?.from)}`;
    if (state === "stall-out") return `its token is not taken by ${neighbour(ends?.to)}`;
    if (state === "route") return `passes a token from port ${inputPort} to ${neighbour(ends?.to)}`;
    return brackets[kind] ?? "fires";
  }

  const told = new Set(moment.events.map((event) => brackets[event.kind] ?? ""));
  return (
    <Fold
      id="events"
      class="events"
      summary={`${counted(moment.events.length, "event")} in this cycle. ${[...told].join(" ")}`}
    >
      <Table<CycleEvent>
        id="events"
        rows={moment.events}
        search="Search events"
        columns={[
          {
            label: "Node",
            value: ({ element }) => nameOf(element) ?? null,
            cell: ({ element }) =>
              element < 0 ? "–" : <Here to={{ node: nameOf(element) }}>{nameOf(element)}</Here>,
          },
          { label: "Event", value: ({ kind }) => kind },
          { label: "Port", value: ({ port }) => port, show: String },
          { label: "Edge", value: ({ channel }) => design.channels[channel ?? -1]?.edges || null },
          { label: "Reason", value: reasonOf, isWide: true },
        ]}
      />
    </Fold>
  );
}
