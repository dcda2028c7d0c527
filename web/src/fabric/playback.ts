/** What the trace says of each cycle. Nothing is inferred: an element with no event is not drawn
 * as doing anything. */
import { bisectLeft } from "d3";
import type { Design, PlaybackData } from "../data";

/** In the order of src/fabric/trace/event.h. */
const KINDS = [
  "node_fire",
  "node_stall_in",
  "node_stall_out",
  "route_use",
  "config_write",
  "invocation_start",
  "invocation_done",
  "device_error",
] as const;

/** After those comes the word of a channel that is valid, whose port says if it is ready too. */
const OFFER = KINDS.length;
const TRANSFER = 3;
const MEMORY_PORT = 63;

/** Each is also the name of a colour. */
export type State = "fire" | "stall-in" | "stall-out" | "route" | "config";
const STATES: State[] = ["fire", "stall-in", "stall-out", "route", "config"];

export const STATE_LABELS: Record<State, string> = {
  fire: "fires",
  "stall-in": "waits for input",
  "stall-out": "output is blocked",
  route: "routes a token",
  config: "is configured",
};

export interface CycleEvent {
  kind: string;
  element: number;
  state: State | undefined;
  /** Of a stall or a route, unless it waits for memory. */
  port: number | null;
  inputPort: number;
  channel: number | undefined;
}

export interface Moment {
  events: CycleEvent[];
  elements: Map<number, State>;
  channels: Map<number, State>;
}

export const NO_MOMENT: Moment = { events: [], elements: new Map(), channels: new Map() };

/** The cycles that the page has, which may lie in several stretches, at positions from 0. */
export class Playback {
  readonly cycles: number[] = [];
  private readonly patterns: number[] = [];
  private readonly moments = new Map<number, Moment>();
  private readonly ports = new Map<string, number>();

  constructor(
    design: Design,
    readonly data: PlaybackData,
  ) {
    for (const stretch of data.stretches)
      stretch.patterns.forEach((pattern, offset) => {
        const cycle = stretch.first + offset;
        if (!data.limits.every(({ sample, period }) => cycle % period < sample) && !pattern) return;
        this.cycles.push(cycle);
        this.patterns.push(pattern);
      });
    design.channels.forEach((channel, index) => {
      this.ports.set(`out ${channel.from} ${channel.from_port}`, index);
      this.ports.set(`in ${channel.to} ${channel.to_port}`, index);
    });
  }

  /** Of this cycle; or if the page lacks that, of the next that it has. */
  positionOf(cycle: number): number {
    return Math.min(bisectLeft(this.cycles, cycle), this.cycles.length - 1);
  }

  /** The element that the invocation's error is about. */
  culprit(): number | undefined {
    const error = this.at(this.cycles.length - 1).events.find(
      ({ kind }) => kind === "device_error",
    );
    return error && error.element >= 0 ? error.element : undefined;
  }

  at(position: number): Moment {
    const pattern = this.patterns[position] ?? 0;
    const moment = this.moments.get(pattern) ?? this.spellOut(this.data.patterns[pattern] ?? []);
    this.moments.set(pattern, moment);
    return moment;
  }

  private spellOut(words: number[]): Moment {
    const moment: Moment = { events: [], elements: new Map(), channels: new Map() };
    const mark = (port: string, state: State) => {
      const channel = this.ports.get(port);
      if (channel !== undefined && moment.channels.get(channel) !== "route")
        moment.channels.set(channel, state);
    };
    for (let i = 0; i < words.length; i += 4) {
      const [place = 0, kind = 0, port = 0, inputPort = 0] = words.slice(i, i + 4);
      if (kind === OFFER) {
        moment.channels.set(place - 1, port === TRANSFER ? "route" : "stall-out");
        continue;
      }
      const [element, state] = [place - 1, STATES[kind]];
      const isInput = state === "stall-in";
      const hasPort = isInput ? port !== MEMORY_PORT : state === "stall-out" || state === "route";
      moment.events.push({
        kind: KINDS[kind] ?? "",
        element,
        state,
        port: hasPort ? port : null,
        inputPort,
        channel: hasPort
          ? this.ports.get(`${isInput ? "in" : "out"} ${element} ${port}`)
          : undefined,
      });
      if (!state || element < 0) continue;
      moment.elements.set(element, state);
      if (state === "route" || state === "stall-out") mark(`out ${element} ${port}`, state);
      if (state === "route") mark(`in ${element} ${inputPort}`, state);
      if (state === "stall-in") mark(`in ${element} ${port}`, state);
    }
    return moment;
  }
}
