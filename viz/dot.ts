/** The views in Graphviz's language. */
import { drawnEdges, linesOfEvent, styleOfEdge, textOfEdge } from "./draw/execution.js";
import { captionOf } from "./draw/states.js";
import { shortened, wrapped } from "./draw/text.js";
import type { GraphView } from "./formats.js";
import type { Graph } from "./graph.js";
import { printable } from "./markup.js";
import { type Caption, captionsOf } from "./svg.js";
import { edgeStyles, light } from "./theme.js";

type Attributes = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** Graphviz reads entities and backslashes even between quotes, and refuses a very long string. */
const escaped = (text: string): string =>
  shortened(printable(text), 400).replace(/[\\"]/g, "\\$&").replaceAll("&", "&amp;").replace(/\s/g, " ");

/** A list is a label's lines. */
function attributes(all: Attributes): string {
  const pairs = Object.entries(all).flatMap(([name, value]) => {
    if (value === undefined) return [];
    const lines = typeof value === "object" ? value.map((line) => `${escaped(line)}\\l`) : [escaped(String(value))];
    return [`${name}=${lines.map((line) => `"${line}"`).join(" + ") || '""'}`];
  });
  return `[${pairs.join(", ")}]`;
}

const marked = { color: light.bad, fillcolor: light.badWash, penwidth: 2 };

function execution({ execution: graph }: Graph): string[] {
  if (!graph) return [];
  const { threads, events, isForbidden } = graph;
  const edges = drawnEdges(graph);
  const columns = threads.flatMap((name, thread) => [
    `subgraph cluster_${thread} {`,
    `  graph ${attributes({ label: name, labeljust: "c", style: "filled,rounded", color: light.panel })};`,
    ...events.flatMap((event, id) => {
      const label = [...linesOfEvent(event), ...(event.isBlamed ? ["(to blame)"] : [])];
      const style = event.kind === "fence" ? "filled,dashed" : undefined;
      return event.thread === thread
        ? [`  e${id} ${attributes({ label, style, group: thread, ...(event.isBlamed && marked) })};`]
        : [];
    }),
    "}",
  ]);
  const arrows = edges.map((edge) => {
    const { colour, width, dashes, head } = styleOfEdge(edge, isForbidden);
    const isOrder = edge.kind === "po" || edge.kind === "rmw";
    return `e${edge.from} -> e${edge.to} ${attributes({
      label: ` ${textOfEdge(edge)}${edge.isOnCycle ? " (cycle)" : ""} `,
      color: light[colour],
      fontcolor: light[colour],
      penwidth: width + (edge.isOnCycle ? 1 : 0),
      style: dashes ? (edge.kind === "fr" ? "dotted" : "dashed") : "solid",
      arrowhead: head,
      constraint: isOrder && edge.to === edge.from + 1,
    })};`;
  });
  const meanings = [...new Set(edges.map(({ kind }) => `${kind}: ${edgeStyles[kind].meaning}`))];
  return [
    ...columns,
    ...arrows,
    `legend ${attributes({ shape: "note", style: "solid", label: ["R reads, W writes", ...meanings] })};`,
  ];
}

function interleaving({ interleaving: graph }: Graph): string[] {
  if (!graph) return [];
  return [{ lines: [], stores: graph.start }, ...graph.steps].flatMap(({ lines, stores }, i) => {
    const label =
      i === 0 ? ["start"] : lines.flatMap((line) => [`${i}. P${line.thread}  ${line.instruction}`, line.effect]);
    const contents = stores.map((store) => `${store.name}: ${store.contents.join(", ") || "empty"}`);
    return [
      `{ rank=same; s${i} ${attributes({ label, group: "steps" })}; m${i} ${attributes({ label: contents, shape: "note" })}; }`,
      `s${i} -> m${i} [style=dotted, arrowhead=none];`,
      ...(i > 0 ? [`s${i - 1} -> s${i};`] : []),
    ];
  });
}

function states({ states: space }: Graph): string[] {
  const { nodes, edges } = space;
  return [
    `caption ${attributes({ shape: "note", label: wrapped(captionOf(space), 40) })};`,
    ...nodes.map(({ ending, states: count, isMarked }, id) => {
      const shape = ending
        ? { label: ending.split(/ (?=\S+=)/) }
        : { shape: "circle", width: 0.2, label: count > 1 ? count : "" };
      return `n${id} ${attributes({ ...shape, ...(isMarked && marked) })};`;
    }),
    ...edges.map(({ from, to, step }) => {
      const isOnRun = nodes[from].isOnRun && nodes[to].isOnRun;
      return `n${from} -> n${to} ${attributes({
        label: step && (isOnRun ? ` P${step.thread} ${step.effect}` : ` P${step.thread}`),
        color: isOnRun ? light.accent : nodes[to].isMarked ? light.bad : light.muted,
        penwidth: isOnRun ? 3 : 1,
        style: isOnRun || nodes[to].isMarked ? "solid" : "dashed",
      })};`;
    }),
  ];
}

export function digraph(captions: readonly Caption[], statements: readonly string[]): string {
  const font = { fontname: "monospace", fontsize: 11 };
  const label = captions.flatMap(({ text }) => wrapped(text, 100));
  const all = [
    `graph ${attributes({ label, labelloc: "t", labeljust: "l", nodesep: 0.6, ...font })};`,
    `node ${attributes({ shape: "box", style: "filled", fillcolor: light.paper, ...font })};`,
    `edge ${attributes({ arrowsize: 0.8, ...font })};`,
    ...statements,
  ];
  return `digraph fenceline {\n${all.map((line) => `  ${line}\n`).join("")}}\n`;
}

export const dotOf = (graph: Graph, view: GraphView): string =>
  digraph(captionsOf(graph), { execution, interleaving, states }[view](graph));
