/** Charts and canvases that follow their width and the theme. */
import * as Plot from "@observablehq/plot";
import type { ComponentChildren, JSX, RefObject } from "preact";
import { useContext, useLayoutEffect, useRef, useState } from "preact/hooks";
import { ThemeContext } from "../theme";

export const FONT = "11px Inter, system-ui, sans-serif";

export function useWidth(): [RefObject<HTMLDivElement>, number] {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(box.current?.clientWidth ?? 0);
    const observer = new ResizeObserver(() => requestAnimationFrame(measure));
    if (box.current) observer.observe(box.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return [box, width];
}

export function Chart(props: {
  label: string;
  of: unknown[];
  options: (width: number) => Plot.PlotOptions;
}): JSX.Element {
  const [box, width] = useWidth();
  useLayoutEffect(() => {
    if (width > 0)
      box.current?.replaceChildren(
        Plot.plot({ width, style: { font: FONT, overflow: "visible" }, ...props.options(width) }),
      );
  }, [width, ...props.of]);
  return <div class="chart" ref={box} role="img" aria-label={props.label} />;
}

/** Draws in CSS pixels, sharply on any screen. */
export function useCanvas(
  width: number,
  height: number,
  draw: (context: CanvasRenderingContext2D) => void,
  of: unknown[],
): RefObject<HTMLCanvasElement> {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useContext(ThemeContext);
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context || width <= 0) return;
    context.canvas.width = Math.round(width * devicePixelRatio);
    context.canvas.height = Math.round(height * devicePixelRatio);
    context.canvas.style.cssText = `width:${width}px;height:${height}px`;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = FONT;
    context.textBaseline = "middle";
    draw(context);
  }, [width, height, theme, ...of]);
  return canvas;
}

export interface Pointed {
  event: MouseEvent;
  content: ComponentChildren;
}

export function Tooltip({ pointed }: { pointed: Pointed | undefined }): JSX.Element | null {
  if (!pointed) return null;
  const { clientX: x, clientY: y } = pointed.event;
  const across = x < innerWidth / 2 ? { left: x + 14 } : { right: innerWidth - x + 14 };
  const down = y < innerHeight - 120 ? { top: y + 14 } : { bottom: innerHeight - y + 14 };
  return (
    <div class="tooltip" role="tooltip" style={{ ...across, ...down }}>
      {pointed.content}
    </div>
  );
}
