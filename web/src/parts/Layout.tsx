/** The small building blocks of every view. */
import type { ComponentChildren, JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Flaws } from "../data";
import { capitalised, percent } from "../format";
import { heatColour, ThemeContext } from "../theme";

export function Card(props: {
  title: string;
  note?: ComponentChildren;
  controls?: ComponentChildren;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card" aria-label={props.title}>
      <div class="card-head">
        <h2>{props.title}</h2>
        {props.controls && <div class="controls">{props.controls}</div>}
      </div>
      {props.note && <p class="note">{props.note}</p>}
      {props.children}
    </section>
  );
}

export interface Figure {
  label: string;
  value: number;
  show: (value: number) => string;
  detail?: string;
}

export function Figures({ items }: { items: (Figure | false)[] }): JSX.Element {
  return (
    <dl class="figures">
      {items.map(
        (item) =>
          item && (
            <div>
              <dt>{item.label}</dt>
              <dd data-value={item.value}>{item.show(item.value)}</dd>
              {item.detail && <dd class="detail">{item.detail}</dd>}
            </div>
          ),
      )}
    </dl>
  );
}

export function Choice(props: {
  label: string;
  options: readonly string[];
  value: string;
  onChange: (value: string) => void;
}): JSX.Element {
  return (
    <div class="choice" role="group" aria-label={props.label}>
      {props.options.map((option) => (
        <button aria-pressed={option === props.value} onClick={() => props.onChange(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}

export function Toggle(props: {
  label: string;
  value: boolean;
  onChange: (value: boolean) => void;
}): JSX.Element {
  return (
    <label class="toggle">
      <input type="checkbox" checked={props.value} onChange={() => props.onChange(!props.value)} />
      {props.label}
    </label>
  );
}

/** Each item is a label and the name of a colour. */
export function Legend({ items }: { items: [string, string][] }): JSX.Element {
  return (
    <ul class="legend">
      {items.map(([label, tone]) => (
        <li>
          <i style={{ background: `var(--${tone})` }} />
          {label}
        </li>
      ))}
    </ul>
  );
}

export function HeatScale(): JSX.Element {
  useContext(ThemeContext);
  const stops = Array.from({ length: 11 }, (_, i) => heatColour(i / 10));
  return <i style={{ background: `linear-gradient(to right, ${stops.join()})` }} />;
}

export interface Part {
  label: string;
  tone: string;
  value: number;
}

/** Parts of a whole, as one bar. */
export function Shares(props: {
  parts: Part[];
  whole: number;
  show: (value: number) => string;
}): JSX.Element {
  return (
    <div class="shares">
      {props.parts.map(
        ({ label, tone, value }) =>
          value > 0 && (
            <i
              title={`${label}: ${props.show(value)}, ${percent(value / props.whole)}`}
              style={{ width: `${(100 * value) / props.whole}%`, background: `var(--${tone})` }}
            />
          ),
      )}
    </div>
  );
}

export function Limit({ children }: { children: ComponentChildren }): JSX.Element {
  return <p class="limit">{children}</p>;
}

/** weft's own sentences have commands in backticks. Not for the user's texts. */
export function WithCode({ text }: { text: string }): JSX.Element {
  return <>{text.split("`").map((piece, i) => (i % 2 ? <code>{piece}</code> : piece))}</>;
}

export function FlawList({ flaws }: { flaws: Flaws }): JSX.Element {
  const kinds = [
    ["Damage", "bad", flaws.damage],
    ["Gap", "warn", flaws.gaps],
    ["Left out", "", flaws.left_out],
  ] as const;
  return (
    <ul class="flaws">
      {flaws.damage.length + flaws.gaps.length === 0 && (
        <li>
          <span class="tag good">Whole</span>
          <span>No gaps and no damage.</span>
        </li>
      )}
      {kinds.map(([label, tone, texts]) =>
        texts.map((text) => (
          <li>
            <span class={`tag ${tone}`}>{label}</span>
            <span>{label === "Left out" ? capitalised(text) : text}</span>
          </li>
        )),
      )}
    </ul>
  );
}
