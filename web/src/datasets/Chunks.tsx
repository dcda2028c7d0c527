/** How a dataset is cut into chunks, in its last two dimensions. */
import type { JSX } from "preact";
import { count } from "../format";

const [WIDTH, HEIGHT, LEFT, TOP] = [300, 130, 64, 18];
const LEAST_CELL = 3;

export const dimensionsOf = (text: string | null): number[] =>
  text?.split("x").map(Number).filter(Number.isFinite) ?? [];

export const productOf = (lengths: number[]): number => lengths.reduce((a, b) => a * b, 1);

export function Chunks({ shape, chunk }: { shape: number[]; chunk: number[] }): JSX.Element {
  const lastTwo = (lengths: number[]) => [1, ...lengths].slice(-2).map((length) => length || 1);
  const [[rows = 1, columns = 1], [down = 1, across = 1]] = [lastTwo(shape), lastTwo(chunk)];
  const height = shape.length > 1 ? HEIGHT : 24;
  const cellWidth = WIDTH * Math.min(1, across / columns);
  const cellHeight = height * Math.min(1, down / rows);
  const isEnlarged = Math.min(cellWidth, cellHeight) < LEAST_CELL;
  const cell = { width: Math.max(LEAST_CELL, cellWidth), height: Math.max(LEAST_CELL, cellHeight) };
  const caption = `${count(Math.ceil(rows / down))} × ${count(Math.ceil(columns / across))} chunks${shape.length > 2 ? " in its last two dimensions" : ""}, of which one is marked${isEnlarged ? "; they are finer than they can be drawn" : ""}.`;
  return (
    <figure class="chunks">
      <svg
        role="img"
        aria-label={caption}
        viewBox={`${-LEFT} ${-TOP} ${WIDTH + LEFT + 2} ${height + TOP + 2}`}
      >
        <pattern id="chunk" patternUnits="userSpaceOnUse" {...cell}>
          <rect {...cell} />
        </pattern>
        <rect width={WIDTH} height={height} style={{ fill: "url(#chunk)" }} />
        <rect class="marked" {...cell} />
        <text x={WIDTH / 2} y={-6} text-anchor="middle">
          {count(columns)}
        </text>
        {shape.length > 1 && (
          <text x={-6} y={height / 2} text-anchor="end">
            {count(rows)}
          </text>
        )}
      </svg>
      <figcaption>{caption}</figcaption>
    </figure>
  );
}
