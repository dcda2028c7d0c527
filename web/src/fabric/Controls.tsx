/** Play, pause, step and seek, by pointer or by keyboard. */
import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { count } from "../format";
import { useKeys } from "../keys";
import { adjust, useNumber } from "../route";
import type { Playback } from "./playback";

const SPEEDS = [1, 2, 4, 10, 30, 100, 1000];
const MOST_STEPS_PER_SECOND = 25;

export function Controls(props: {
  playback: Playback;
  position: number;
  /** Asks the address, which may be ahead of the latest drawing. */
  positionNow: () => number;
}): JSX.Element {
  const { playback, position } = props;
  const last = playback.cycles.length - 1;
  const [isPlaying, setPlaying] = useState(false);
  const wantedSpeed = useNumber("speed");
  const speed = SPEEDS.find((one) => one === wantedSpeed) ?? 4;
  const setSpeed = (speed: number) => adjust({ speed });
  const move = (steps: number) =>
    adjust({ cycle: playback.cycles[Math.max(0, Math.min(last, props.positionNow() + steps))] });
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
  useKeys({
    " ": toggle,
    ArrowRight: (event) => step(event.shiftKey ? 10 : 1),
    ArrowLeft: (event) => step(event.shiftKey ? -10 : -1),
    Home: () => step(-Infinity),
    End: () => step(Infinity),
    "+": () => shiftSpeed(1),
    "-": () => shiftSpeed(-1),
  });

  function onTyped({ currentTarget: box }: JSX.TargetedEvent<HTMLInputElement>) {
    setPlaying(false);
    if (box.value) adjust({ cycle: box.valueAsNumber });
    box.value = String(playback.cycles[props.positionNow()]);
  }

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
        Cycle <input type="number" value={playback.cycles[position]} onChange={onTyped} />
      </label>
    </div>
  );
}
