/** Boxes on two axes. A canvas, since a chart's elements are too slow for tens of thousands. */
import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { colour } from "../theme";
import { type Pointed, Tooltip, useCanvas, useWidth } from "./Chart";

const HEIGHT = 300;
const MARGIN = { left: 68, top: 10, right: 24, bottom: 24 };

export interface Box {
  x: number;
  width: number;
  y: number;
  height: number;
  tone: string;
}

/** The ticks between two values, of which about so many are wanted, with their labels. */
export type Ticks = (low: number, high: number, wanted: number) => [number, string][];

function extentOf(boxes: Box[]) {
  let [from, to, low, high] = [Infinity, 0, Infinity, 1];
  for (const { x, width, y, height } of boxes) {
    [from, to] = [Math.min(from, x), Math.max(to, x + Math.max(width, 1))];
    [low, high] = [Math.min(low, y), Math.max(high, y + height)];
  }
  return { from, to, low: low < high / 2 || low === high ? 0 : low, high };
}

export function Scatter<Item extends Box>(props: {
  label: string;
  boxes: Item[];
  across: Ticks;
  down: Ticks;
  describe: (box: Item) => ComponentChildren;
  onPick: (box: Item) => void;
}): JSX.Element {
  const { boxes } = props;
  const [frame, width] = useWidth();
  const [pointed, setPointed] = useState<Pointed>();
  const { from, to, low, high } = useMemo(() => extentOf(boxes), [boxes]);
  const [across, down] = [width - MARGIN.left - MARGIN.right, HEIGHT - MARGIN.top - MARGIN.bottom];
  const x = (value: number) => MARGIN.left + ((value - from) / (to - from)) * across;
  const y = (value: number) => MARGIN.top + (1 - (value - low) / (high - low)) * down;

  function draw(context: CanvasRenderingContext2D) {
    const [line, muted] = [colour("line"), colour("muted")];
    context.textAlign = "right";
    for (const [value, label] of props.down(low, high, 6)) {
      context.fillStyle = line;
      context.fillRect(x(from), Math.round(y(value)), across, 1);
      context.fillStyle = muted;
      context.fillText(label, MARGIN.left - 8, y(value));
    }
    context.textAlign = "center";
    for (const [value, label] of props.across(from, to, Math.max(2, width / 130)))
      context.fillText(label, x(value), HEIGHT - 8);
    const least = boxes.length > 2000 ? 1.5 : 3;
    context.globalAlpha = 0.8;
    for (const tone of new Set(boxes.map((box) => box.tone))) {
      context.fillStyle = colour(tone);
      for (const box of boxes)
        if (box.tone === tone)
          context.fillRect(
            x(box.x),
            y(box.y),
            Math.max(least, x(box.x + box.width) - x(box.x)),
            -Math.max(least, y(box.y) - y(box.y + box.height)),
          );
    }
  }

  const boxAt = ({ offsetX: left, offsetY: top }: MouseEvent) =>
    boxes.findLast(
      (box) =>
        left > x(box.x) - 3 &&
        left < x(box.x + box.width) + 5 &&
        top < y(box.y) + 3 &&
        top > y(box.y + box.height) - 5,
    );

  return (
    <div ref={frame} data-points={boxes.length}>
      <canvas
        ref={useCanvas(width, HEIGHT, draw, [boxes])}
        role="img"
        aria-label={props.label}
        onPointerMove={(event) => {
          const box = boxAt(event);
          setPointed(box && { event, content: props.describe(box) });
        }}
        onPointerLeave={() => setPointed(undefined)}
        onClick={(event) => {
          const box = boxAt(event);
          if (box) props.onPick(box);
        }}
      />
      <Tooltip pointed={pointed} />
    </div>
  );
}
