/** style.css has the colours. Whatever draws on a canvas asks for them here. */
import { interpolateViridis, interpolateYlGnBu } from "d3";
import { createContext } from "preact";
import { useEffect, useState } from "preact/hooks";
import { adjust, useText } from "./route";

export type Theme = "light" | "dark";
export const ThemeContext = createContext<Theme>("light");

export function useTheme(): [Theme, () => void] {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const [isSystemDark, setSystemDark] = useState(system.matches);
  useEffect(() => {
    system.onchange = () => setSystemDark(system.matches);
  }, []);
  const theme =
    (useText("theme") ?? (isSystemDark ? "dark" : "light")) === "dark" ? "dark" : "light";
  document.documentElement.dataset.theme = theme;
  return [theme, () => adjust({ theme: theme === "dark" ? "light" : "dark" })];
}

export const colour = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

const isDark = () => document.documentElement.dataset.theme === "dark";

/** A colour for a share from 0 to 1. In either theme, more stands out more. */
export const heatColour = (share: number): string =>
  isDark() ? interpolateViridis(0.1 + 0.9 * share) : interpolateYlGnBu(0.15 + 0.75 * share);

/** Text that can be read on that. */
export const heatInk = (share: number): string => (share > 0.5 === isDark() ? "#111" : "#fff");
