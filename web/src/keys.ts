/** A view's keys work wherever the focus is. A control keeps its own only while the user is typing
 * in it, or has come to it with Tab. */
import { useLayoutEffect } from "preact/hooks";

let hasTabbed = false;
let isTyping = false;

export function startWatchingKeys(): void {
  addEventListener("pointerdown", () => (hasTabbed = isTyping = false), true);
  addEventListener("input", (event) => (isTyping = event instanceof InputEvent), true);
  addEventListener("keydown", ({ key, target }) => {
    hasTabbed ||= key === "Tab";
    if ((key === "Enter" || key === "Escape") && target instanceof HTMLInputElement) target.blur();
  });
}

function isControls(target: Element, key: string): boolean {
  if (target.matches("input[type=search]")) return true;
  if (target.matches("input[type=number]")) return (isTyping || hasTabbed) && key !== " ";
  const scrollers = key.startsWith("Arrow") ? ", .scroll, .diagram" : "";
  const buttons = key === " " ? ", button, summary, input[type=checkbox]" : "";
  return hasTabbed && target.matches(`select${scrollers}${buttons}`);
}

export function useKeys(actions: Record<string, (event: KeyboardEvent) => void>): void {
  useLayoutEffect(() => {
    function onKeyDown(event: KeyboardEvent) {
      const action = actions[event.key === "=" ? "+" : event.key];
      const target = event.target as HTMLElement;
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      if (isControls(target, event.key)) return;
      // A button would be pressed as the key comes up.
      if (!hasTabbed) target.blur();
      event.preventDefault();
      action(event);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  });
}
