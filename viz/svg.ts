/** One view as a picture that stands alone: a heading, the explanation, and the drawing. */
import { drawExecution } from "./draw/execution.js";
import { drawInterleaving } from "./draw/interleaving.js";
import { drawStates } from "./draw/states.js";
import { type Figure, moved, paragraph, stacked } from "./draw/text.js";
import type { GraphView } from "./formats.js";
import type { Graph } from "./graph.js";
import { Markup, markup } from "./markup.js";
import { dark, drawingStyle, light } from "./theme.js";

export interface Caption {
  readonly text: string;
  readonly style: string;
  readonly size: number;
}

export function captionsOf({ title, verdict, tone, summary, ending, sentence, blame, rule }: Graph): Caption[] {
  const captions = [
    { text: `${title}: ${verdict}`, style: `strong ${tone === "neutral" ? "ink" : tone}`, size: 19 },
    { text: summary, style: "muted", size: 13 },
    { text: ending && `Outcome: \`${ending}\``, style: "ink", size: 14 },
    { text: sentence, style: "ink", size: 14 },
    { text: blame, style: "bad", size: 14 },
    { text: rule && `The rule (${rule.name}): ${rule.says}.`, style: "muted", size: 13 },
  ];
  return captions.filter((caption): caption is Caption => caption.text !== undefined);
}

export function sheet(captions: readonly Caption[], figure: Figure | undefined): string {
  const margin = 24;
  const textWidth = Math.min(Math.max(figure?.width ?? 0, 720), 1000);
  const head = stacked(
    captions.map(({ text, style, size }) => paragraph(text, textWidth, style, size)),
    6,
  );
  const all = stacked(figure ? [head, figure] : [head], 18);
  const [width, height] = [all.width, all.height].map((length) => Math.ceil(length + 2 * margin));
  const style = new Markup(`${drawingStyle(light)}@media (prefers-color-scheme:dark){${drawingStyle(dark)}}`);
  return markup`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">
<title>${captions[0].text}</title>
<style>${style}</style>
<rect width="${width}" height="${height}" rx="8" class="paper"/>
${moved(margin, margin, all.body)}
</svg>
`.text;
}

export const figures: Readonly<Record<GraphView, (graph: Graph) => Figure | undefined>> = {
  execution: ({ execution }) => execution && drawExecution(execution),
  interleaving: ({ interleaving }) => interleaving && drawInterleaving(interleaving),
  states: ({ states, mark }) => drawStates(states, mark),
};

export const svgOf = (graph: Graph, view: GraphView): string => sheet(captionsOf(graph), figures[view](graph));
