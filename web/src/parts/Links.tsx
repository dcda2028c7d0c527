/** Links, and the controls whose states are in the address. */
import type { ComponentChildren, JSX } from "preact";
import { adjust, type Choices, here, useRouted, useText } from "../route";

/** A link that keeps all else that is chosen. */
export function Here(props: { to: Choices } & JSX.HTMLAttributes<HTMLAnchorElement>): JSX.Element {
  const { to, ...attributes } = props;
  return <a href={useRouted(() => here(to))} {...attributes} />;
}

export type Lead = [label: string, address: string];

/** Where one can go on from here. */
export function Leads({ items }: { items: (Lead | false | null | undefined)[] }): JSX.Element {
  return <p class="leads">{items.map((item) => item && <a href={item[1]}>{item[0]}</a>)}</p>;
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

/** The first option is the default. */
export function useChoice(id: string, label: string, options: string[]): [string, JSX.Element] {
  const wanted = useText(id);
  const value = options.find((option) => option.toLowerCase() === wanted) ?? options[0] ?? "";
  const onChange = (option: string) => adjust({ [id]: option.toLowerCase() });
  return [value, <Choice label={label} options={options} value={value} onChange={onChange} />];
}

export function useToggle(id: string, label: string, atFirst: boolean): [boolean, JSX.Element] {
  const isOn = (useText(id) ?? (atFirst ? "on" : "off")) === "on";
  return [
    isOn,
    <label class="toggle">
      <input
        type="checkbox"
        checked={isOn}
        onChange={() => adjust({ [id]: isOn ? "off" : "on" })}
      />
      {label}
    </label>,
  ];
}

export function Search(props: { id: string; label: string; resets?: Choices }): JSX.Element {
  return (
    <input
      type="search"
      placeholder={props.label}
      aria-label={props.label}
      value={useText(props.id) ?? ""}
      onInput={(event) => adjust({ [props.id]: event.currentTarget.value, ...props.resets })}
    />
  );
}

export const wordsOf = (search: string): string[] =>
  search.toLowerCase().split(/\s+/).filter(Boolean);

export function Fold(props: {
  id: string;
  summary: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}): JSX.Element {
  const isOpen = useText(props.id) === "open";
  function onClick(event: Event) {
    event.preventDefault();
    adjust({ [props.id]: isOpen ? undefined : "open" });
  }
  return (
    <details class={props.class} open={isOpen}>
      <summary onClick={onClick}>{props.summary}</summary>
      {isOpen && props.children}
    </details>
  );
}
