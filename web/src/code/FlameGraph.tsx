/** The stacks, outermost at the top, each frame as wide as its time or its bytes. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { CallTree } from "../data";
import { baseName, duration, percent, shortened, size } from "../format";
import { useWidth } from "../parts/Chart";
import { Card, Legend, Limit } from "../parts/Layout";
import { Here, useChoice } from "../parts/Links";
import { useNumber } from "../route";

const ROW = 19;
const LEAST_WIDTH = 2;
const CHARACTER_WIDTH = 6.9;

interface Frame {
  number: number;
  name: string;
  /** Empty for a kind of call. */
  site: string;
  time: number;
  bytes: number;
  parent: Frame | undefined;
  children: Frame[];
}

interface Placed {
  frame: Frame;
  depth: number;
  left: number;
  width: number;
}

function unpack({ nodes, names, time_ns: time, bytes }: CallTree): Frame[] {
  const frames: Frame[] = [
    { number: 0, name: "all", site: "", time, bytes, parent: undefined, children: [] },
  ];
  for (const [above, name, site, time, bytes] of nodes) {
    const [number, parent] = [frames.length, frames[above]];
    const frame = {
      number,
      name: names[name] ?? "",
      site: names[site] ?? "",
      time,
      bytes,
      parent,
      children: [],
    };
    frames.push(frame);
    parent?.children.push(frame);
  }
  return frames;
}

/** The focus and its callers take the whole width. */
function place(focus: Frame, valueOf: (frame: Frame) => number, width: number): Placed[] {
  const path: Frame[] = [];
  for (let frame: Frame | undefined = focus; frame; frame = frame.parent) path.unshift(frame);
  const placed = path.map((frame, depth) => ({ frame, depth, left: 0, width }));
  function descend(frame: Frame, depth: number, left: number) {
    for (const child of frame.children.toSorted((a, b) => valueOf(b) - valueOf(a))) {
      const its = (width * valueOf(child)) / (valueOf(focus) || 1);
      if (its < LEAST_WIDTH) return;
      placed.push({ frame: child, depth, left, width: its });
      descend(child, depth + 1, left);
      left += its;
    }
  }
  descend(focus, path.length, 0);
  return placed;
}

function toneOf({ name, site, parent }: Frame, sites: Set<string | null>): string {
  if (site || !parent || name.startsWith("[")) return sites.has(site) ? "frame" : "process";
  return / (read|download)$/.test(name)
    ? "read"
    : / (write|upload)$/.test(name)
      ? "write"
      : "metadata";
}

const captionOf = ({ name, site }: Frame) =>
  /:\d+$/.test(site) && site !== name ? `${name} ${baseName(site)}` : name;

export function FlameGraph(props: {
  tree: CallTree;
  sites: Set<string | null>;
  selected: string | undefined;
}): JSX.Element {
  const frames = useMemo(() => unpack(props.tree), [props.tree]);
  const [measure, choice] = useChoice("by", "Width", ["Time", "Bytes"]);
  const [valueOf, show] =
    measure === "Time"
      ? [(frame: Frame) => frame.time, duration]
      : [(frame: Frame) => frame.bytes, size];
  const root = frames[0] as Frame;
  const focus = frames[useNumber("focus") ?? 0] ?? root;
  const [box, width] = useWidth();
  const placed = place(focus, valueOf, width);
  const depth = placed.reduce((most, one) => Math.max(most, one.depth), 0);
  return (
    <Card
      title="Flame graph"
      note="Callers are above what they call, and the last row is the kind of call. Click a frame to widen it, and “all” to go back."
      controls={choice}
    >
      <div class="flame" ref={box} style={{ height: (depth + 1) * ROW }}>
        {placed.map(({ frame, depth, left, width }) => {
          const [tone, value] = [toneOf(frame, props.sites), valueOf(frame)];
          const told = `${frame.name}${frame.site === frame.name ? "" : ` ${frame.site}`}: ${show(value)}, ${percent(value / (valueOf(root) || 1))}`;
          return (
            <Here
              to={{
                focus: frame.number || null,
                site: tone === "frame" ? frame.site : props.selected,
              }}
              class={`${tone}${frame.site && frame.site === props.selected ? " selected" : ""}`}
              style={{ top: depth * ROW, left, width, background: `var(--${tone})` }}
              title={told}
              aria-label={told}
              data-site={frame.site}
              data-value={value}
            >
              {width > 30 &&
                shortened(
                  `${captionOf(frame)} · ${show(value)}`,
                  Math.floor((width - 8) / CHARACTER_WIDTH),
                )}
            </Here>
          );
        })}
      </div>
      <Legend
        items={[
          ["a call site", "frame"],
          ["other code", "process"],
          ["read", "read"],
          ["write", "write"],
          ["other calls", "metadata"],
        ]}
      />
      {props.tree.has_estimates && (
        <Limit>
          The stacks were sampled, so the widths are estimates that add up to the true totals.{" "}
          <code>weft record --stacks all</code> makes them exact.
        </Limit>
      )}
    </Card>
  );
}
