/** The execution: a column for each thread, and the relations between events. */
import { cumsum, group, max, rollup, scalePoint } from "d3";
import type { ExecutionGraph, GraphEdge, GraphEvent } from "../graph.js";
import { classes, type Markup, markup } from "../markup.js";
import { type EdgeStyle, edgeStyles } from "../theme.js";
import { arrow, bow, type Curve, outlineOf, type Point, placeOn, pointsOn, straight, through } from "./arrows.js";
import {
  type Box,
  type Figure,
  label,
  legend,
  moved,
  rectangle,
  sampleWidth,
  shortened,
  stacked,
  widthOf,
} from "./text.js";

export type DrawnEdge = GraphEdge & { readonly kind: keyof typeof edgeStyles };

const [titleSize, headHeight, rowGap, gutter, padding] = [14, 44, 42, 120, 12];
const bowZone = 96;
const widestText = 40;
const blameTag = "◀ to blame";
const letters = { read: "R", write: "W", free: "free" } as const;

const mostEventsWithAllEdges = 20;

/** In a large execution, an edge that runs beside program order is drawn only from the nearest event of its kind. */
export function drawnEdges({ events, edges }: ExecutionGraph): DrawnEdge[] {
  const all = edges.filter((edge): edge is DrawnEdge => edge.kind !== "kept");
  if (events.length <= mostEventsWithAllEdges) return all;
  const isInner = ({ from, to, isOnCycle }: DrawnEdge): boolean =>
    !isOnCycle && from < to && events[from].thread === events[to].thread;
  const nearest = rollup(
    all.filter(isInner),
    (same) => max(same, ({ from }) => from),
    ({ kind, to }) => `${kind} ${to}`,
  );
  return all.filter((edge) => !isInner(edge) || nearest.get(`${edge.kind} ${edge.to}`) === edge.from);
}

/** What an event does, then its instruction, then the IR operation behind that. */
export function linesOfEvent(event: GraphEvent): string[] {
  const { kind, place, value, instruction, operation } = event;
  const code = event.isIr ? [operation ?? instruction] : [instruction, ...(operation ? [`IR: ${operation}`] : [])];
  if (event.sourceLine && code.length === 1) code.push(event.sourceLine);
  if (kind === "fence") return code;
  return [
    event.meaning ??
      `${letters[kind]} ${place}${value ? ` = ${value}` : ""}${event.readsInitialValue ? " (initial)" : ""}`,
    ...code,
  ];
}

export const textOfEdge = ({ kind, rule, isUnkept, isOnCycle }: GraphEdge): string =>
  isUnkept ? `${kind} ✕ ${rule ? "too weak" : "not kept"}` : rule && isOnCycle ? `${kind} ✓ kept` : kind;

export const styleOfEdge = ({ kind, isUnkept }: DrawnEdge, isForbidden: boolean): EdgeStyle =>
  isUnkept ? { ...edgeStyles[kind], colour: isForbidden ? "bad" : "ink", width: 2.4 } : edgeStyles[kind];

interface Layout {
  readonly columns: readonly Box[];
  readonly boxes: readonly Box[];
  /** The room to the right of each column for the edges that stay within its thread. */
  readonly zones: readonly number[];
}

function layOut({ threads, events }: ExecutionGraph, edges: readonly DrawnEdge[], texts: readonly string[][]): Layout {
  const needed = texts.map(([title, ...rest], id) =>
    Math.max(
      widthOf(title, titleSize) + (events[id].isBlamed ? widthOf(blameTag) + 12 : 0),
      ...rest.map((text) => widthOf(text)),
    ),
  );
  const widths = threads.map(
    (name, thread) =>
      2 * padding + Math.max(110, widthOf(name, titleSize), ...needed.filter((_, id) => events[id].thread === thread)),
  );
  const zones = threads.map((_, thread) => {
    const isBow = (edge: DrawnEdge): boolean =>
      !isDownward(edge) && events[edge.from].thread === thread && events[edge.to].thread === thread;
    return thread > 0 && edges.some(isBow) ? bowZone : 0;
  });
  const lefts = cumsum([
    0,
    ...widths.map((width, thread) => width + zones[thread] + (zones[thread] ? gutter - 40 : gutter)),
  ]);
  const height = 14 + 17 * (max(texts, ({ length }) => length) ?? 1);
  const rows = events.map(({ thread }, id) => id - events.findIndex((other) => other.thread === thread));
  const bottom = headHeight + ((max(rows) ?? 0) + 1) * (height + rowGap) - rowGap + padding;
  return {
    zones,
    columns: widths.map((width, thread) => ({ x: lefts[thread] - 10, y: 0, width: width + 20, height: bottom })),
    boxes: events.map(({ thread }, id) => ({
      x: lefts[thread],
      y: headHeight + rows[id] * (height + rowGap),
      width: widths[thread],
      height,
    })),
  };
}

const isDownward = ({ kind, from, to }: DrawnEdge): boolean => (kind === "po" || kind === "rmw") && to === from + 1;

/** An edge runs in the gutters, and crosses a column only between two rows, so it never passes behind a box. */
function routesOf(edges: readonly DrawnEdge[], { events }: ExecutionGraph, { columns, boxes, zones }: Layout): Curve[] {
  const sideAt = (own: number, other: number): number =>
    Math.sign(events[other].thread - events[own].thread) || (events[own].thread === 0 ? -1 : 1);
  const ends = edges
    .filter((edge) => !isDownward(edge))
    .flatMap((edge) => [
      { edge, own: edge.from, other: edge.to },
      { edge, own: edge.to, other: edge.from },
    ])
    .sort((a, b) => boxes[a.other].y - boxes[b.other].y);
  const ports = group(ends, ({ own, other }) => `${own} ${sideAt(own, other)}`);
  const port = (edge: DrawnEdge, own: number, other: number): Point => {
    const { x, y, width, height } = boxes[own];
    const sharing = ports.get(`${own} ${sideAt(own, other)}`)?.map((end) => end.edge) ?? [];
    const spread = scalePoint(sharing.keys(), [y, y + height]).padding(0.7);
    return [sideAt(own, other) > 0 ? x + width : x, spread(sharing.indexOf(edge)) ?? y];
  };
  const lanes = new Map<number, number>();
  return edges.map((edge): Curve => {
    const [from, to] = [boxes[edge.from], boxes[edge.to]];
    if (isDownward(edge)) return straight([from.x + 34, from.y + from.height], [to.x + 34, to.y]);
    const [start, end] = [port(edge, edge.from, edge.to), port(edge, edge.to, edge.from)];
    const [first, last] = [events[edge.from].thread, events[edge.to].thread];
    const side = sideAt(edge.from, edge.to);
    if (first === last)
      return bow(start, end, side * (edge.isOnCycle ? 92 : Math.min(24 + 8 * Math.abs(edge.to - edge.from), 56)));
    const [left, right] = side > 0 ? [start, end] : [end, start];
    const [near, far] = [Math.min(first, last), Math.max(first, last)];
    const edgeOf = (thread: number): number => columns[thread].x + columns[thread].width + zones[thread] - 20;
    const points: Point[] = zones[near] ? [left, [edgeOf(near), left[1]]] : [left];
    if (far > near + 1) {
      const below = Math.min(from.y, to.y) + from.height;
      const lane = lanes.get(below) ?? 0;
      lanes.set(below, lane + 1);
      const y = below + [8, 35, 14, 29][lane % 4];
      points.push([columns[near + 1].x, y], [edgeOf(far - 1) + 20, y]);
    }
    return through(side > 0 ? [...points, right] : [right, ...points.reverse()]);
  });
}

function eventBox(event: GraphEvent, box: Box, [title, ...rest]: readonly string[], isOnCycle: boolean): Markup {
  const { x, y, width, height } = box;
  const top = y + (height - 17 * rest.length) / 2 + 4;
  const style = classes("event", { fence: event.kind === "fence", "on-cycle": isOnCycle, blamed: event.isBlamed });
  return markup`<g class="${style}" data-line="${event.line}" data-step="${event.step}"><title>${event.instruction}${event.at && ` (${event.at})`}</title>${[
    rectangle(box, "box"),
    label(x + padding, top, title, "ink strong", titleSize),
    event.isBlamed && label(x + width - 8, top, blameTag, "bad strong", undefined, "end"),
    rest.map((text, i) =>
      label(x + padding, top + 17 * (i + 1), text, i > 0 || event.kind === "fence" ? "muted" : "ink"),
    ),
  ]}</g>`;
}

function legendOf(edges: readonly DrawnEdge[], isForbidden: boolean, width: number): Figure {
  const sample = straight([0, 0], [sampleWidth, 0]);
  const always = ["po", "rf", "co", "fr"];
  const entries = Object.entries(edgeStyles)
    .filter(([kind]) => always.includes(kind) || edges.some((edge) => edge.kind === kind))
    .map(([kind, style]) => ({ sample: arrow(sample, style), text: `${kind}: ${style.meaning}` }));
  if (edges.some(({ isOnCycle }) => isOnCycle))
    entries.push({ sample: glow(sample, isForbidden), text: isForbidden ? "the forbidden cycle" : "the cycle" });
  const fence = markup`<g class="fence">${rectangle({ x: 0, y: -7, width: sampleWidth, height: 14 }, "box", 3)}</g>`;
  const access = rectangle({ x: 0, y: -7, width: sampleWidth, height: 14 }, "box", 3);
  return legend([...entries, { sample: access, text: "R reads, W writes" }, { sample: fence, text: "fence" }], width);
}

const glow = (curve: Curve, isForbidden: boolean): Markup =>
  markup`<path d="${outlineOf(curve)}" class="${classes("glow", { forbidden: isForbidden })}"/>`;

export function drawExecution(graph: ExecutionGraph): Figure {
  const { threads, events, isForbidden } = graph;
  const texts = events.map((event) => linesOfEvent(event).map((text) => shortened(text, widestText)));

  // Labels with one place to go are placed first, and then the cycle's.
  const rank = (edge: DrawnEdge): number => (isDownward(edge) ? 0 : edge.isOnCycle ? 1 : 2);
  const edges = drawnEdges(graph).sort((a, b) => rank(a) - rank(b));
  const layout = layOut(graph, edges, texts);
  const { columns, boxes } = layout;
  const curves = routesOf(edges, graph, layout);
  const points = curves.map(pointsOn);
  const taken = [...boxes, ...columns.map((column) => ({ ...column, height: headHeight - 8 }))];
  const labels = edges.map((edge, i) => {
    const text = textOfEdge(edge);
    const size = { width: widthOf(text) + 8, height: 16 };
    const { x, y, height } = boxes[edge.from];
    const place = isDownward(edge)
      ? { x: x + 42, y: y + height + (rowGap - size.height) / 2, ...size }
      : placeOn(curves[i], size, taken, points.filter((_, j) => j !== i).flat());
    if (!place) return undefined;
    taken.push(place);
    const style = classes(styleOfEdge(edge, isForbidden).colour, { strong: edge.isOnCycle });
    return markup`<g class="edge-label"><title>${edge.says ?? edgeStyles[edge.kind].meaning}</title>${!isDownward(edge) && rectangle(place, "paper", 8)}${label(place.x + 4, place.y + 12, text, style)}</g>`;
  });
  const xs = [...taken.flatMap(({ x, width }) => [x, x + width]), ...points.flat().map(([x]) => x)];
  const left = xs.reduce((a, b) => Math.min(a, b), 0) - 8;
  const width = (max(xs) ?? 0) + 8 - left;
  const onCycle = new Set(edges.flatMap(({ isOnCycle, from, to }) => (isOnCycle ? [from, to] : [])));
  const body = moved(-left, 0, [
    columns.map((column, thread) => [
      rectangle(column, "band", 10),
      label(column.x + column.width / 2, 26, threads[thread], "ink strong", titleSize, "middle"),
    ]),
    edges.map(({ isOnCycle }, i) => isOnCycle && glow(curves[i], isForbidden)),
    events.map((event, id) => eventBox(event, boxes[id], texts[id], onCycle.has(id))),
    edges.map(
      (edge, i) =>
        markup`<g class="edge" data-kind="${edge.kind}">${arrow(curves[i], styleOfEdge(edge, isForbidden))}</g>`,
    ),
    labels,
  ]);
  const height = Math.max(columns[0]?.height ?? 0, (max(points.flat(), ([, y]) => y) ?? 0) + 10);
  return stacked([{ width, height, body }, legendOf(edges, isForbidden, Math.max(width, 640))], 14);
}
