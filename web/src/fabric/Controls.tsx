/** Play, pause, step and seek, by pointer or by keyboard. */
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { count } from "../format";
import type { Playback } from "./playback";

const SPEEDS = [1, 2, 4, 10, 30, 100, 1000];
const MOST_STEPS_PER_SECOND = 25;

export function Controls(props: {
  playback: Playback;
  position: number;
  setPosition: (change: (position: number) => number) => void;
}): JSX.Element {
  const { playback, position } = props;
  const last = playback.cycles.length - 1;
  const [isPlaying, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(4);
  const move = (steps: number) =>
    props.setPosition((at) => Math.max(0, Math.min(last, at + steps)));
  const step = (steps: number) => {
    setPlaying(false);
    move(steps);
  };
  const toggle = () => {
    if (!isPlaying && position === last) move(-Infinity);
    setPlaying(!isPlaying);
  };
  const shiftSpeed = (by: number) => setSpeed(SPEEDS[SPEEDS.indexOf(speed) + by] ?? speed);

  useLayoutEffect(() => {
    if (!isPlaying) return;
    const stride = Math.ceil(speed / MOST_STEPS_PER_SECOND);
    const timer = setInterval(() => move(stride), (1000 * stride) / speed);
    return () => clearInterval(timer);
  }, [isPlaying, speed]);
  useLayoutEffect(() => {
    if (position === last) setPlaying(false);
  }, [position]);
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const actions: Record<string, () => void> = {
        " ": toggle,
        ArrowRight: () => step(event.shiftKey ? 10 : 1),
        ArrowLeft: () => step(event.shiftKey ? -10 : -1),
        Home: () => step(-Infinity),
        End: () => step(Infinity),
        "+": () => shiftSpeed(1),
        "=": () => shiftSpeed(1),
        "-": () => shiftSpeed(-1),
      };
      const ownKeys = `select, input[type=number], input[type=search]${event.key === " " ? ", button, input[type=checkbox]" : ""}`;
      const isTaken = event.target instanceof Element && event.target.matches(ownKeys);
      const action =
        isTaken || event.ctrlKey || event.metaKey || event.altKey ? undefined : actions[event.key];
      if (action) event.preventDefault();
      action?.();
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });

  return (
    <div class="transport">
      <div class="choice">
        <button title="Home" onClick={() => step(-Infinity)}>
          Reset
        </button>
        <button title="Left arrow" onClick={() => step(-1)}>
          Back
        </button>
        <button title="Space" class="primary" onClick={toggle}>
          {isPlaying ? "Pause" : "Play"}
        </button>
        <button title="Right arrow" onClick={() => step(1)}>
          Step
        </button>
      </div>
      <select
        aria-label="Speed"
        title="+ and −"
        value={speed}
        onChange={(event) => setSpeed(Number(event.currentTarget.value))}
      >
        {SPEEDS.map((rate) => (
          <option value={rate}>{count(rate)} a second</option>
        ))}
      </select>
      <input
        type="range"
        aria-label="Position"
        max={last}
        value={position}
        onInput={(event) => step(event.currentTarget.valueAsNumber - position)}
      />
      <label>
        Cycle{" "}
        <input
          type="number"
          value={playback.cycles[position]}
          onChange={(event) =>
            step(playback.positionOf(event.currentTarget.valueAsNumber || 0) - position)
          }
        />
      </label>
    </div>
  );
}
