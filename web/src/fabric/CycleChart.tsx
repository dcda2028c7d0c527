/** Each node's state in each cycle, a page of cycles at a time. */
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Design } from "../data";
import { count, shortened } from "../format";
import { type Pointed, Tooltip, useCanvas, useWidth } from "../parts/Chart";
import { Card, Limit } from "../parts/Layout";
import { useToggle } from "../parts/Links";
import { adjust } from "../route";
import { colour } from "../theme";
import type { Marking } from "./Diagram";
import { type Playback, type State, STATE_LABELS } from "./playback";

const [LEFT, TOP, ROW] = [104, 22, 15];
const MOST_ROWS = 400;
/** The top and the height of a state's bar in its row: stalls differ in shape as well as colour. */
const SHAPES: Record<State, [number, number]> = {
  fire: [1, 13],
  route: [1, 13],
  config: [5, 5],
  "stall-in": [8, 6],
  "stall-out": [1, 6],
};

export function CycleChart(props: {
  design: Design;
  playback: Playback;
  position: number;
  marked: Map<number, Marking>;
}): JSX.Element {
  const { design, playback, position } = props;
  const [hasWiring, toggle] = useToggle("wiring", "Switches and FIFOs", false);
  const [pointed, setPointed] = useState<Pointed>();
  const wanted = useMemo(
    () =>
      design.elements.flatMap(({ role }, i) =>
        hasWiring || role === "unit" || props.marked.has(i) ? [i] : [],
      ),
    [props.marked, hasWiring],
  );
  const rows = wanted.slice(0, MOST_ROWS);
  const [box, width] = useWidth();
  const perPage = Math.max(1, Math.min(playback.cycles.length, Math.floor((width - LEFT) / 8)));
  const cell = Math.min(28, (width - LEFT) / perPage);
  const first = Math.min(position - (position % perPage), playback.cycles.length - perPage);
  const height = TOP + rows.length * ROW + 2;
  const canvas = useCanvas(
    width,
    height,
    (context) => {
      const tones = Object.fromEntries(Object.keys(SHAPES).map((state) => [state, colour(state)]));
      const [muted, sunken] = [colour("muted"), colour("sunken")];
      context.textAlign = "right";
      rows.forEach((element, row) => {
        const marking = props.marked.get(element);
        context.fillStyle = marking ? colour(marking) : muted;
        context.fillText(
          shortened(design.elements[element]?.name ?? "", 15),
          LEFT - 8,
          TOP + (row + 0.5) * ROW,
        );
        context.fillStyle = sunken;
        context.fillRect(LEFT, TOP + row * ROW + 1, perPage * cell, ROW - 2);
      });
      context.textAlign = "left";
      let free = 0;
      for (let column = 0; column < perPage; column++) {
        const [x, cycle] = [LEFT + column * cell, playback.cycles[first + column] ?? 0];
        const isJump = column > 0 && playback.cycles[first + column - 1] !== cycle - 1;
        context.fillStyle = muted;
        if (isJump) context.fillRect(x - 1, TOP - 6, 1, height);
        if ((isJump || cycle % 10 === 0) && x >= free) {
          context.fillText(count(cycle), x, 10);
          free = x + context.measureText(count(cycle)).width + 12;
        }
        const { elements } = playback.at(first + column);
        rows.forEach((element, row) => {
          const state = elements.get(element);
          if (!state) return;
          context.fillStyle = tones[state] ?? "";
          context.fillRect(x, TOP + row * ROW + SHAPES[state][0], cell - 1, SHAPES[state][1]);
        });
      }
      context.strokeStyle = colour("text");
      context.lineWidth = 1.5;
      context.strokeRect(LEFT + (position - first) * cell - 0.5, TOP - 1, cell, height - TOP);
    },
    [playback, position, wanted],
  );

  const positionAt = ({ offsetX }: MouseEvent) =>
    first + Math.max(0, Math.min(perPage - 1, Math.floor((offsetX - LEFT) / cell)));

  function onPointerMove(event: PointerEvent) {
    const index = rows[Math.floor((event.offsetY - TOP) / ROW)] ?? -1;
    const [element, at] = [design.elements[index], positionAt(event)];
    const state = playback.at(at).elements.get(index);
    setPointed(
      element && {
        event,
        content: `Cycle ${count(playback.cycles[at] ?? 0)}: ${element.name} ${state ? STATE_LABELS[state] : "has no event"}`,
      },
    );
  }

  return (
    <Card
      title="Node by cycle"
      note="A full bar is a firing or a route, a low one a wait for input, and a high one a blocked output. Click to go to a cycle."
      controls={toggle}
    >
      <div ref={box}>
        <canvas
          ref={canvas}
          role="img"
          aria-label={`The state of each node in cycles ${playback.cycles[first]} to ${playback.cycles[first + perPage - 1]}. The list of events tells the same.`}
          onClick={(event) => adjust({ cycle: playback.cycles[positionAt(event)] })}
          onPointerMove={onPointerMove}
          onPointerLeave={() => setPointed(undefined)}
        />
      </div>
      {rows.length < wanted.length && <Limit>These are the first {MOST_ROWS} nodes.</Limit>}
      <Tooltip pointed={pointed} />
    </Card>
  );
}
