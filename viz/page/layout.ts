/** The page's empty panels, and its gallery. */
import { groups } from "d3";
import { graphViews, viewTitles } from "../formats.js";
import { type Markup, markup } from "../markup.js";
import type { Example, PageData } from "./protocol.js";

/** One that the layout is known to have. */
export const element = (selector: string): HTMLElement => document.querySelector(selector) as HTMLElement;

const stepButtons = [
  ["first", "|◀", "First step (Home)"],
  ["back", "◀ Back", "Back (left arrow)"],
  ["play", "Play", "Play or pause (space)"],
  ["forward", "Forward ▶", "Forward (right arrow)"],
  ["last", "▶|", "Last step (End)"],
];
const zoomButtons = [
  ["zoom-out", "−", "Zoom out"],
  ["zoom-in", "+", "Zoom in (Ctrl and the wheel)"],
  ["fit", "Fit", "Fit the picture to its panel"],
];

const buttons = (list: readonly string[][]): Markup[] =>
  list.map(
    ([id, text, title]) =>
      markup`<button id="${id}" type="button" title="${title}" aria-label="${title}">${text}</button>`,
  );

const gallery = (examples: readonly Example[]): Markup => markup`
<main id="gallery" hidden>
<h1>Fenceline</h1>
<p>Each example opens on one run of a small concurrent program. Step through it, edit it, and check it again.</p>
${groups(examples, ({ group }) => group).map(
  ([group, own]) =>
    markup`<h2>${group}</h2><ul>${own.map(
      ({ id, title, says }) => markup`<li><a href="#example=${id}"><b>${title}</b><span>${says}</span></a></li>`,
    )}</ul>`,
)}
</main>`;

export const layout = ({ gallery: examples, back }: PageData): Markup => markup`${examples && gallery(examples)}
<main id="bench">
<div id="top">
<header>
  ${examples ? markup`<a id="up" href="#">← Examples</a>` : back && markup`<a id="up" href="${back}">← All findings</a>`}
  <h1 id="title"></h1><span id="verdict" class="badge" role="status"></span><span id="edited" class="badge" hidden>edited</span>
  <button id="cancel" type="button" hidden>Cancel</button>
  <button id="theme" type="button" aria-label="Light or dark" title="Light or dark">◐</button>
  <span id="summary" class="quiet"></span>
</header>
<div id="notes"><p id="stale"></p><div id="warnings"></div></div>
<section id="explanation" aria-label="Explanation" aria-live="polite" tabindex="0"></section>
<section id="picture" aria-label="Picture">
  <div class="bar">
    <div role="tablist" aria-label="Views">${graphViews.map(
      (view) => markup`<button type="button" role="tab" data-view="${view}">${viewTitles[view]}</button>`,
    )}</div>
    <div id="zoom">${buttons(zoomButtons)}</div>
  </div>
  <div id="figure" role="tabpanel" aria-label="The chosen view" tabindex="0"></div>
  <div id="controls" class="bar">${buttons(stepButtons)}<span id="progress" class="quiet"></span></div>
  <div id="current"></div>
</section>
</div>
<div id="side">
  <section id="stepper"><h2>Next steps</h2><div id="choices"></div><h2>Memory</h2><div id="stores"></div></section>
  <section><h2>Outcomes</h2><div id="outcomes"></div></section>
</div>
<section id="code" aria-label="Code">
  <form id="settings" class="bar">
    <label>Target <select id="target"></select></label>
    <label>Lowering <select id="lowering"></select></label>
    <label>Model <select id="model"></select></label>
    <button id="edit" type="button" aria-pressed="false">Edit</button>
    <button id="check" type="submit">Check</button>
  </form>
  <pre id="error" role="alert" tabindex="0" hidden></pre>
  <p id="hint" class="quiet"></p>
  <div id="listings" class="pair"></div>
  <div id="editors" class="pair" hidden><div id="program"></div><div id="lowered"></div></div>
</section>
</main>`;
