/** The exports. A page holds scripts that are read from the package, so this file needs Node. */

import { readFileSync } from "node:fs";
import { bundled } from "../../src/explorer/node/files.js";
import { irModels } from "../../src/semantics/ir/models.js";
import { unknownName } from "../../src/syntax/unknown-name.js";
import { standardLowering } from "../../src/targets/codegen/lowering.js";
import { hardwareOf } from "../../src/targets/hardware.js";
import { targets } from "../../src/targets/registry.js";
import { caseOf, type Explored } from "../case.js";
import { htmlDocument } from "../document.js";
import { dotOf } from "../dot.js";
import { type GraphFormat, type GraphView, graphFormats, graphViews, viewTitles } from "../formats.js";
import { type Graph, graphOf } from "../graph.js";
import { type Content, Markup, markup } from "../markup.js";
import { explanationPanel } from "../page/panels.js";
import type { Example, PageData } from "../page/protocol.js";
import { figures, svgOf } from "../svg.js";
import { viewModelOf } from "../view-model.js";

export const scriptOf = (name: string): Markup => new Markup(readFileSync(bundled(`${name}.js`), "utf8"));

/** Threads that were built round one function have no text from which a page could explore them again. */
function stillPage(graph: Graph, back: string | undefined): Markup {
  const { title, tone, verdict, summary } = graph;
  const pictures = graphViews.map((view) => {
    const { width = 0, height = 0, body } = figures[view](graph) ?? {};
    const picture = markup`<svg viewBox="-2 -2 ${width + 4} ${height + 4}" style="width:clamp(${0.55 * width}px,100%,${width}px)">${body}</svg>`;
    return body && markup`<section class="picture" tabindex="0"><h2>${viewTitles[view]}</h2>${picture}</section>`;
  });
  return markup`<header>${back && markup`<a id="up" href="${back}">&larr; All functions</a>`}<h1>${title}</h1><span class="badge ${tone}">${verdict}</span><span class="quiet">${summary}</span></header>
<main class="stack"><section id="explanation" class="${tone}">${explanationPanel(graph, "A run that ends with", graph.ending)}</section>${pictures}</main>`;
}

/** `still` is what a browser shows that runs no script. */
function workbench(title: string, own: Pick<PageData, "case" | "gallery" | "back">, still: Content): string {
  const lowerings = targets.map(({ name, lowerings: all }) => {
    const standard = standardLowering(hardwareOf({ target: name }));
    return [name, [...new Set([standard, ...all].map((lowering) => lowering.name))]];
  });
  const data: PageData = { ...own, lowerings: Object.fromEntries(lowerings), models: irModels };
  return htmlDocument(
    title,
    markup`<div id="page"><div class="still">${still}</div></div>
<script id="data" type="application/json">${new Markup(JSON.stringify(data).replaceAll("<", "\\u003c"))}</script>
<script id="worker" type="text/plain">${scriptOf("page-worker")}</script>
<script>${scriptOf("page")}</script>`,
  );
}

export const galleryPage = (gallery: readonly Example[]): string =>
  workbench("Examples", { gallery }, "The gallery needs JavaScript.");

/** The page explores its case again. */
function htmlOf(explored: Explored, back: string | undefined): string {
  const graph = graphOf(viewModelOf(explored));
  const title = `${graph.title}: ${graph.verdict}`;
  if (!graph.source) return htmlDocument(title, stillPage(graph, back));
  return workbench(title, { case: caseOf(explored), back }, new Markup(svgOf(graph, "execution")));
}

/** The text of a graph. SVG and DOT show one view; HTML and JSON hold all three. A page links to `back`. */
export function renderExplored(
  explored: Explored,
  format: GraphFormat,
  view: GraphView = "execution",
  back?: string,
): string {
  if (!graphFormats.includes(format)) throw unknownName("format", format, graphFormats);
  if (!graphViews.includes(view)) throw unknownName("view", view, graphViews);
  if (format === "html") return htmlOf(explored, back);
  const graph = graphOf(viewModelOf(explored));
  if (format === "json") return `${JSON.stringify(graph, undefined, 1)}\n`;
  return format === "svg" ? svgOf(graph, view) : dotOf(graph, view);
}
