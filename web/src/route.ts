/** All that the user has chosen lives in the address, so a reload, Back and a copied link each give
 * the same screen. Following a link is a step in the history. Adjusting something, such as a search
 * or a zoom, changes the step that one is on. */
import { useLayoutEffect, useReducer, useRef } from "preact/hooks";

/** A key with no value is left out. */
export type Choices = Record<string, string | number | null | undefined>;

/** Browsers refuse to change the address much more often. */
const WRITE_PAUSE_MS = 100;

let route = new URLSearchParams();
let knownHash = "";
let savedScroll: number | undefined;
let timer: number | undefined;
let isWriteDue = false;
const listeners = new Set<() => void>();

function changed(base: URLSearchParams, choices: Choices): URLSearchParams {
  const result = new URLSearchParams(base);
  for (const [key, value] of Object.entries(choices))
    if (value === null || value === undefined || value === "") result.delete(key);
    else result.set(key, String(value));
  return result;
}

function write() {
  isWriteDue = false;
  // The browser changes the address a moment before it says so.
  if (location.hash !== knownHash) return;
  history.replaceState({ scroll: scrollY }, "", `#${route.toString()}`);
  knownHash = location.hash;
}

function writeSoon() {
  isWriteDue = true;
  if (timer !== undefined) return;
  write();
  timer = setTimeout(() => {
    timer = undefined;
    if (isWriteDue) writeSoon();
  }, WRITE_PAUSE_MS);
}

/** A view waits for its data, and its charts get their heights once they know their widths. */
function scrollOnceDrawn(scroll: number, frames = 2) {
  const isBusy = !document.querySelector("main[aria-busy=false]");
  if (isBusy || frames > 0)
    requestAnimationFrame(() => scrollOnceDrawn(scroll, isBusy ? 2 : frames - 1));
  else scrollTo(0, scroll);
}

function follow() {
  const view = route.get("view");
  const scroll = (history.state as { scroll: number } | null)?.scroll;
  isWriteDue = false;
  savedScroll = scroll;
  knownHash = location.hash;
  route = new URLSearchParams(location.hash.slice(1));
  if (view !== route.get("view")) scrollTo(0, 0);
  listeners.forEach((listener) => listener());
  if (scroll) scrollOnceDrawn(scroll);
}

export function startRouting(): void {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", follow);
  addEventListener("scrollend", writeSoon);
  addEventListener("click", (event) => (event.target as Element).closest("a") && write(), true);
  follow();
}

/** Whether the user has come back to this step, which then stays scrolled as it was left. */
export const isReturning = (): boolean => savedScroll !== undefined;

/** Another place, as it is at first. */
export const link = (view: string, choices: Choices = {}): string =>
  `#${changed(new URLSearchParams(), { view, ...choices, theme: route.get("theme") }).toString()}`;

/** This place, with something else chosen. */
export const here = (choices: Choices): string => `#${changed(route, choices).toString()}`;

export function go(address: string): void {
  write();
  location.hash = address;
}

export function adjust(choices: Choices): void {
  route = changed(route, choices);
  listeners.forEach((listener) => listener());
  writeSoon();
}

export const textIn = (key: string): string | undefined => route.get(key) ?? undefined;

export function numberIn(key: string): number | undefined {
  const number = parseFloat(route.get(key) ?? "");
  return Number.isFinite(number) ? number : undefined;
}

/** Draws the component again when `read` gives something else. */
export function useRouted<Value>(read: () => Value): Value {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const latest = useRef({ read, value: read() });
  latest.current = { read, value: read() };
  useLayoutEffect(() => {
    const check = () => latest.current.read() === latest.current.value || redraw();
    listeners.add(check);
    check();
    return () => listeners.delete(check);
  }, []);
  return latest.current.value;
}

export const useText = (key: string): string | undefined => useRouted(() => textIn(key));
export const useNumber = (key: string): number | undefined => useRouted(() => numberIn(key));
