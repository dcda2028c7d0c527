/** The small building blocks of every view. */
import { type ComponentChildren, createContext, type JSX } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import type { Flaws } from "../data";
import { capitalised, percent } from "../format";
import { isReturning } from "../route";
import { heatColour, ThemeContext } from "../theme";

/** What the card's controls go by in the address. */
export const CardId = createContext("");

export function Card(props: {
  title: string;
  /** By default, it is made of the title. */
  id?: string;
  /** The user has just chosen this, so the card comes into view. */
  chosen?: unknown;
  note?: ComponentChildren;
  controls?: ComponentChildren;
  children?: ComponentChildren;
}): JSX.Element {
  const section = useRef<HTMLElement>(null);
  useEffect(() => {
    if (props.chosen === undefined || isReturning()) return;
    section.current?.scrollIntoView({ block: "nearest" });
    section.current?.focus({ preventScroll: true });
  }, [props.chosen]);
  return (
    <section class="card" aria-label={props.title} ref={section} tabIndex={-1}>
      <div class="card-head">
        <h2>{props.title}</h2>
        {props.controls && <div class="controls">{props.controls}</div>}
      </div>
      {props.note && <p class="note">{props.note}</p>}
      <CardId.Provider value={props.id ?? props.title.toLowerCase().replace(/\W+/g, "-")}>
        {props.children}
      </CardId.Provider>
    </section>
  );
}

/** For an address that names what the page does not have. */
export function Absent(props: { what: string; children?: ComponentChildren }): JSX.Element {
  return (
    <Card title="Not in this page" chosen={props.what}>
      <Limit>
        This page has no {props.what}. {props.children}
      </Limit>
    </Card>
  );
}

export function Facts({ items }: { items: ComponentChildren[] }): JSX.Element {
  return <p class="facts">{items.map((item) => item && <span>{item}</span>)}</p>;
}

export interface Figure {
  label: string;
  value: number;
  show: (value: number) => string;
  detail?: string;
  /** Some of what it counts was not recorded. */
  isPartial?: boolean;
}

export function Figures({ items }: { items: (Figure | false)[] }): JSX.Element {
  return (
    <dl class="figures">
      {items.map(
        (item) =>
          item && (
            <div>
              <dt>{item.label}</dt>
              <dd data-value={item.value}>
                {item.show(item.value)} {item.isPartial && <span class="tag warn">incomplete</span>}
              </dd>
              {item.detail && <dd class="detail">{item.detail}</dd>}
            </div>
          ),
      )}
    </dl>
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
    <div
      class="shares"
      role="img"
      aria-label={props.parts
        .map(({ label, value }) => `${label}: ${props.show(value)}`)
        .join("; ")}
    >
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
