/** The exports. The HTML page holds a script that is read from the package, so this file alone needs Node. */
import { readFileSync } from "node:fs";
import { bundled } from "../../src/explorer/node/files.js";
import { unknownName } from "../../src/syntax/unknown-name.js";
import { caseOf, type Explored } from "../case.js";
import { htmlDocument } from "../document.js";
import { dotOf } from "../dot.js";
import { type GraphFormat, type GraphView, graphFormats, graphViews, viewTitles } from "../formats.js";
import { type Graph, graphOf } from "../graph.js";
import { Markup, markup } from "../markup.js";
import { figures, sheet, svgOf } from "../svg.js";
import { viewModelOf } from "../view-model.js";

/** Threads that were built round one function have no text from which a page could explore them again. */
function stillPage(graph: Graph): Markup {
  const [first, ...others] = graphViews;
  const sheets = [
    svgOf(graph, first),
    ...others.map((view) => sheet([{ text: viewTitles[view], style: "ink strong", size: 19 }], figures[view](graph))),
  ];
  return markup`<main class="stack">${sheets.map((svg) => markup`<section class="still">${new Markup(svg)}</section>`)}</main>`;
}

/** The page explores its case again. Until it has, and where scripts are off, it shows the picture. */
function htmlOf(explored: Explored): string {
  const graph = graphOf(viewModelOf(explored));
  const title = `${graph.title}: ${graph.verdict}`;
  if (!graph.source) return htmlDocument(title, stillPage(graph));
  const data = new Markup(JSON.stringify(caseOf(explored)).replaceAll("<", "\\u003c"));
  return htmlDocument(
    title,
    markup`<div id="page"><div class="still">${new Markup(svgOf(graph, "execution"))}</div></div>
<script id="case" type="application/json">${data}</script>
<script>${new Markup(readFileSync(bundled("page.js"), "utf8"))}</script>`,
  );
}

/** The text of a graph. SVG and DOT show one view; HTML and JSON hold all three. */
export function renderExplored(explored: Explored, format: GraphFormat, view: GraphView = "execution"): string {
  if (!graphFormats.includes(format)) throw unknownName("format", format, graphFormats);
  if (!graphViews.includes(view)) throw unknownName("view", view, graphViews);
  if (format === "html") return htmlOf(explored);
  const graph = graphOf(viewModelOf(explored));
  if (format === "json") return `${JSON.stringify(graph, undefined, 1)}\n`;
  return format === "svg" ? svgOf(graph, view) : dotOf(graph, view);
}
