/** A drawing of the array or of the kernel, in the state of one cycle or coloured by utilisation. */
import type { JSX } from "preact";
import type { Design } from "../data";
import { percent, shortened } from "../format";
import { heatColour, heatInk } from "../theme";
import type { Box, Drawing, Wire } from "./layout";
import { type Moment, type State, STATE_LABELS } from "./playback";

/** Elements and channels that stand out. */
export interface Emphasis {
  elements: Set<number | null>;
  channels: Set<number>;
}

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
  hasMapping: boolean;
  showsUtilisation?: boolean;
  ring?: Emphasis;
  focus?: Emphasis;
  onFocus?: (element: number | null) => void;
}): JSX.Element {
  const { drawing, moment, ring, focus } = props;
  const has = (emphasis: Emphasis | undefined, wire: Wire) =>
    wire.channels.some((channel) => emphasis?.channels.has(channel));

  function drawBox(box: Box) {
    const element = props.design.elements[box.element ?? -1];
    const state = moment.elements.get(box.element ?? -1);
    const [name = "", detail] = box.labels[Number(props.hasMapping)] ?? [];
    const share = props.showsUtilisation ? element?.utilization : undefined;
    const hasText = box.role === "unit" || box.role === "constant";
    const isRinged = element && ring?.elements.has(box.element);
    const isFocused = element && focus?.elements.has(box.element);
    const ink = share === undefined ? undefined : { fill: heatInk(share) };
    return (
      <g
        class={`box ${box.role}${isRinged ? " ring" : ""}${isFocused ? " focus" : ""}`}
        data-node={element?.name}
        data-state={state}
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
    <div class="diagram">
      <svg
        role="img"
        aria-label={props.label}
        viewBox={`${drawing.left} ${drawing.top} ${drawing.width} ${drawing.height}`}
        style={{
          maxWidth: drawing.width * 1.35,
          minWidth: drawing.width * 0.5,
          maxHeight: Math.max(600, drawing.height * 0.7),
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
  );
}
