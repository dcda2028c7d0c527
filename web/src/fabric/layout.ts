/** Gives the array and the kernel graph their geometry. */
import { Graph, layout } from "@dagrejs/dagre";
import { curveBasis, line } from "d3";
import type { Design, Element } from "../data";

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
  element: number | null;
  role: Element["role"] | "constant" | "spare";
  /** With the mapping off, and on. */
  labels: [plain: string[], mapped: string[]];
}

export interface Wire {
  path: string;
  channels: number[];
  ends: (number | null)[];
  title: string;
}

export interface Drawing {
  left: number;
  top: number;
  width: number;
  height: number;
  boxes: Box[];
  wires: Wire[];
}

interface Link extends Omit<Wire, "path"> {
  from: number;
  to: number;
}

/** Beyond this, laying a graph out takes seconds, and nobody could read it. */
export const MOST_GRAPH_NODES = 400;

const SIZES = {
  unit: [70, 34],
  constant: [54, 22],
  switch: [20, 20],
  fifo: [16, 10],
  spare: [70, 34],
};
const TILE = { width: 112, height: 104 };

function boxOf(role: Box["role"], element: number | null, plain: string[], mapped: string[]): Box {
  const [width = 0, height = 0] = SIZES[role];
  return { x: 0, y: 0, width, height, element, role, labels: [plain, mapped] };
}

function framed(boxes: Box[], wires: Wire[], points: { x: number; y: number }[] = []): Drawing {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width, height } of [
    ...boxes,
    ...points.map((p) => ({ ...p, width: 0, height: 0 })),
  ]) {
    [left, right] = [Math.min(left, x - width / 2), Math.max(right, x + width / 2)];
    [top, bottom] = [Math.min(top, y - height / 2), Math.max(bottom, y + height / 2)];
  }
  return {
    left: left - 10,
    top: top - 20,
    width: right - left + 20,
    height: bottom - top + 30,
    boxes,
    wires,
  };
}

function inLayers(boxes: Box[], links: Link[]): Drawing {
  const graph = new Graph({ multigraph: true }).setGraph({ nodesep: 18, ranksep: 20, edgesep: 10 });
  boxes.forEach((box, i) => graph.setNode(String(i), box));
  const routes = links.map((link, i) => {
    const route: { points?: { x: number; y: number }[] } = {};
    graph.setEdge(String(link.from), String(link.to), route, String(i));
    return route;
  });
  layout(graph);
  const curve = line<{ x: number; y: number }>(
    ({ x }) => x,
    ({ y }) => y,
  ).curve(curveBasis);
  const wires = links.map((link, i) => ({ ...link, path: curve(routes[i]?.points ?? []) ?? "" }));
  return framed(
    boxes,
    wires,
    routes.flatMap((route) => route.points ?? []),
  );
}

/** From edge to edge, and to the right of the middle by `shift`, so that parallel ones show. */
function straight(from: Box, to: Box, shift: number): string {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const [dx, dy] = [(to.x - from.x) / length, (to.y - from.y) / length];
  const reach = (box: Box) =>
    Math.min(box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy), length / 2);
  const point = (box: Box, along: number) =>
    `${(box.x + dx * along - dy * shift).toFixed(1)} ${(box.y + dy * along + dx * shift).toFixed(1)}`;
  return `M${point(from, reach(from))}L${point(to, -reach(to))}`;
}

function joinStraight(boxes: Box[], links: Link[]): Wire[] {
  const parallels = new Map<string, number>();
  return links.flatMap((link) => {
    const [from, to, key] = [boxes[link.from], boxes[link.to], `${link.from} ${link.to}`];
    const earlier = parallels.get(key) ?? 0;
    parallels.set(key, earlier + 1);
    const shift = from?.role === "fifo" || to?.role === "fifo" ? 0 : 2.5 + 3.5 * (earlier % 3);
    return from && to ? [{ ...link, path: straight(from, to, shift) }] : [];
  });
}

/** A tile has its unit at the top left, the unit's FIFOs below it, and its switch at the bottom
 * right. Ports lie in line with the switches. */
function onGrid(design: Design, boxes: Box[], links: Link[]): Drawing {
  const taken = new Map<string, number>();
  design.elements.forEach(({ row, column, role }, i) => {
    const [box, key] = [boxes[i], `${row} ${column} ${role}`];
    const earlier = taken.get(key) ?? 0;
    taken.set(key, earlier + 1);
    if (!box || row === null || column === null) return;
    const isPort =
      row === 0 || column === 0 || row === design.rows - 1 || column === design.columns - 1;
    [box.x, box.y] = [column * TILE.width, row * TILE.height];
    const [x, y] =
      role === "switch"
        ? [0, 24 * earlier]
        : role === "fifo"
          ? isPort
            ? [
                column === 0 ? 36 : column === design.columns - 1 ? -62 : -14 + 28 * earlier,
                row === 0 ? 22 : row === design.rows - 1 ? -56 : -14 + 28 * earlier,
              ]
            : [-36 - 20 * earlier, -24]
          : isPort
            ? [
                column === 0 ? -16 : column === design.columns - 1 ? -10 : 0,
                (row === 0 ? -14 : row === design.rows - 1 ? -18 : 0) + 38 * earlier,
              ]
            : [-56, -62 + 38 * earlier];
    [box.x, box.y] = [box.x + x, box.y + y];
  });
  const spares: Box[] = [];
  for (let row = 1; row < design.rows - 1; row++)
    for (let column = 1; column < design.columns - 1; column++)
      if (!taken.has(`${row} ${column} unit`))
        spares.push({
          ...boxOf("spare", null, [], []),
          x: column * TILE.width - 56,
          y: row * TILE.height - 62,
        });
  return framed([...spares, ...boxes], joinStraight(boxes, links));
}

function inRows(boxes: Box[], links: Link[]): Drawing {
  const columns = Math.ceil(Math.sqrt(boxes.length));
  boxes.forEach((box, i) =>
    Object.assign(box, { x: (i % columns) * 90, y: Math.floor(i / columns) * 54 }),
  );
  return framed(boxes, joinStraight(boxes, links));
}

export function drawArray(design: Design): Drawing {
  const { elements, channels } = design;
  const isPlaced =
    design.rows > 2 && elements.every(({ row, column }) => row !== null && column !== null);
  const mapped = new Map(design.nodes.map((node) => [node.element, node]));
  const boxes = elements.map(({ name, role, component, operation, kind }, i) => {
    const node = mapped.get(i);
    const dot = isPlaced || operation ? -1 : name.lastIndexOf(".");
    const own =
      dot > 0
        ? [name.slice(dot + 1), name.slice(0, dot)]
        : [component && node ? component : name, node ? kind : operation || kind];
    return boxOf(isPlaced ? role : "unit", i, own, node ? [node.name, node.operation] : own);
  });
  const showsOutside = !isPlaced && boxes.length + channels.length <= MOST_GRAPH_NODES;
  const links = channels.flatMap(({ from, to, name }, i) => {
    const label = [name.slice(name.lastIndexOf(".") + 1)];
    const [source, target] = [from, to].map(
      (end) =>
        end ?? (showsOutside ? boxes.push(boxOf("constant", null, label, label)) - 1 : undefined),
    );
    return source === undefined || target === undefined
      ? []
      : [{ from: source, to: target, channels: [i], ends: [from, to], title: name }];
  });
  if (isPlaced) return onGrid(design, boxes, links);
  return links.length > 0 && boxes.length <= MOST_GRAPH_NODES
    ? inLayers(boxes, links)
    : inRows(boxes, links);
}

export function drawGraph({ nodes, edges, elements }: Design): Drawing | undefined {
  if (nodes.length === 0 || nodes.length > MOST_GRAPH_NODES) return undefined;
  const boxes = nodes.map(({ name, operation, element }) => {
    const site = elements[element ?? -1];
    if (!site) return boxOf("constant", null, [name], [name]);
    return boxOf("unit", element, [name, operation], [name, site.component || site.name]);
  });
  return inLayers(
    boxes,
    edges.map(({ from, to, route }) => ({
      from,
      to,
      channels: route,
      ends: [nodes[from]?.element ?? null, nodes[to]?.element ?? null],
      title: `${nodes[from]?.name} → ${nodes[to]?.name}`,
    })),
  );
}
