/** A drawing of the array or of the kernel, in the state of one cycle or coloured by utilisation. */
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Design } from "../data";
import { percent, shortened } from "../format";
import { adjust, useNumber } from "../route";
import { heatColour, heatInk } from "../theme";
import type { Box, Drawing, Wire } from "./layout";
import { type Moment, type State, STATE_LABELS } from "./playback";

/** Elements and channels that stand out. */
export interface Emphasis {
  elements: Set<number | null>;
  channels: Set<number>;
}

/** Each is also the name of a colour. */
export type Marking = "bottleneck" | "fault" | "chosen";

const MARKINGS: Record<Marking, string> = {
  bottleneck: "bottleneck",
  fault: "at fault",
  chosen: "",
};
const MOST_HEIGHT = 600;
const MOST_SCALE = 2;

/** Signs, for those who cannot tell the colours apart. */
export const SIGNS: Partial<Record<State, string>> = {
  fire: "●",
  "stall-in": "▽",
  "stall-out": "■",
};

function stateOf(wire: Wire, moment: Moment): State | undefined {
  const states = wire.channels.map((channel) => moment.channels.get(channel));
  return (["route", "stall-out", "stall-in"] as const).find((state) => states.includes(state));
}

export function Diagram(props: {
  label: string;
  design: Design;
  drawing: Drawing;
  moment: Moment;
  marked: Map<number, Marking>;
  hasMapping: boolean;
  showsUtilisation?: boolean;
  ring?: Emphasis;
  focus?: Emphasis;
  onFocus?: (element: number | null) => void;
}): JSX.Element {
  const { drawing, moment, ring, focus } = props;
  const id = `${props.label.toLowerCase()}.zoom`;
  // At 1 it fits on the screen.
  const mostZoom =
    2 **
    Math.ceil(
      Math.log2(MOST_SCALE * Math.max(1, drawing.width / 340, drawing.height / MOST_HEIGHT)),
    );
  const zoom = Math.max(1, Math.min(mostZoom, useNumber(id) ?? 1));
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = frame.current;
    const target =
      box?.querySelector(".chosen") ?? box?.querySelector(".marking") ?? box?.firstElementChild;
    if (!box || !target || zoom === 1) return;
    const [inner, outer] = [target.getBoundingClientRect(), box.getBoundingClientRect()];
    box.scrollBy(
      inner.x - outer.x + (inner.width - outer.width) / 2,
      inner.y - outer.y + (inner.height - outer.height) / 2,
    );
  }, [zoom, props.marked]);
  const has = (emphasis: Emphasis | undefined, wire: Wire) =>
    wire.channels.some((channel) => emphasis?.channels.has(channel));

  /** The kernel's graph has no boxes for FIFOs and switches, so their edges stand for them. */
  function drawHalo({ channels, ends, path }: Wire) {
    const passed = channels.map((channel) => props.design.channels[channel]?.to ?? null);
    const marking = props.marked.get(
      passed.find((one) => props.marked.has(one ?? -1) && !ends.includes(one)) ?? -1,
    );
    return (
      marking && (
        <path
          class="halo"
          d={path}
          data-marking={marking}
          style={{ stroke: `var(--${marking})` }}
        />
      )
    );
  }

  function drawBox(box: Box) {
    const element = props.design.elements[box.element ?? -1];
    const state = moment.elements.get(box.element ?? -1);
    const [name = "", detail] = box.labels[Number(props.hasMapping)] ?? [];
    const share = props.showsUtilisation ? element?.utilization : undefined;
    const hasText = box.role === "unit" || box.role === "constant";
    const isRinged = element && ring?.elements.has(box.element);
    const isFocused = element && focus?.elements.has(box.element);
    const marking = props.marked.get(box.element ?? -1);
    const ink = share === undefined ? undefined : { fill: heatInk(share) };
    return (
      <g
        class={`box ${box.role}${isRinged ? " ring" : ""}${isFocused ? " focus" : ""}`}
        data-node={element?.name}
        data-state={state}
        data-marking={marking}
        onClick={() => element && adjust({ node: element.name })}
        transform={`translate(${box.x} ${box.y})`}
        onPointerEnter={() => props.onFocus?.(box.element)}
        onPointerLeave={() => props.onFocus?.(null)}
      >
        <title>
          {element?.name ?? (name || "an unused tile")}
          {state && ` ${STATE_LABELS[state]}`}
          {share !== undefined && `: active in ${percent(share)} of the cycles`}
        </title>
        <rect
          x={-box.width / 2}
          y={-box.height / 2}
          width={box.width}
          height={box.height}
          rx={box.role === "switch" || box.role === "constant" ? 11 : box.role === "fifo" ? 2 : 6}
          style={share === undefined ? undefined : { fill: heatColour(share) }}
        />
        {marking && (
          <g class={`marking ${marking}`} style={{ color: `var(--${marking})` }}>
            <rect
              x={-box.width / 2 - 4}
              y={-box.height / 2 - 4}
              width={box.width + 8}
              height={box.height + 8}
              rx={9}
            />
            <text y={-box.height / 2 - 11}>{MARKINGS[marking]}</text>
          </g>
        )}
        {hasText && (
          <text y={detail === undefined ? 0 : -6} style={ink}>
            {shortened(name, box.role === "unit" ? 11 : 9)}
          </text>
        )}
        {hasText && detail !== undefined && (
          <text y={8} class="detail" style={ink}>
            {share === undefined
              ? `${(state && SIGNS[state]) ?? ""} ${shortened(detail, 11)}`
              : percent(share)}
          </text>
        )}
      </g>
    );
  }

  return (
    <figure>
      <figcaption>
        {props.label}
        <span class="choice">
          <button
            aria-label={`Zoom in on the ${props.label}`}
            disabled={zoom === mostZoom}
            onClick={() => adjust({ [id]: zoom * 2 })}
          >
            Zoom in
          </button>
          <button
            aria-label={`Zoom out of the ${props.label}`}
            disabled={zoom === 1}
            onClick={() => adjust({ [id]: zoom / 2 })}
          >
            Zoom out
          </button>
        </span>
      </figcaption>
      <div class="diagram" ref={frame} tabIndex={zoom > 1 ? 0 : undefined}>
        <svg
          role="img"
          aria-label={props.label}
          viewBox={`${drawing.left} ${drawing.top} ${drawing.width} ${drawing.height}`}
          style={{
            width: `${100 * zoom}%`,
            maxWidth: zoom * drawing.width * Math.min(1.35, MOST_HEIGHT / drawing.height),
          }}
        >
          <marker
            id="arrow"
            viewBox="0 0 6 6"
            refX="5.5"
            refY="3"
            markerWidth="6"
            markerHeight="6"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0 0L6 3L0 6z" />
          </marker>
          {drawing.wires.map(drawHalo)}
          {drawing.wires.map((wire) => (
            <path
              class={`wire${has(ring, wire) ? " ring" : ""}${has(focus, wire) ? " focus" : ""}`}
              data-state={stateOf(wire, moment)}
              d={wire.path}
              marker-end="url(#arrow)"
            >
              <title>{wire.title}</title>
            </path>
          ))}
          {drawing.boxes.map(drawBox)}
        </svg>
      </div>
    </figure>
  );
}
