/** What the page's panels hold. */

import { isAuthorsFile } from "../../src/explorer/explain/explanation.js";
import type { Move } from "../../src/explorer/explain/walk.js";
import type { Store } from "../../src/semantics/program/machine.js";
import { plainInstruction } from "../draw/interleaving.js";
import { distinguishing } from "../draw/states.js";
import type { Figure } from "../draw/text.js";
import { type GraphView, viewTitles } from "../formats.js";
import { located, type Scene } from "../graph.js";
import { type Content, classes, type Markup, markup, prose } from "../markup.js";
import type { Row, ViewModel } from "../view-model.js";
import { positionOf, type Stepping } from "./stepper.js";

export function explanationPanel(
  { sentence, blame, rule }: Scene,
  heading: string,
  ending: string | undefined,
): Markup {
  return markup`<h2>${heading} ${ending && markup`<code id="ending">${ending}</code>`}</h2><p id="sentence">${prose(sentence)}</p>${
    blame && markup`<p id="blame">${prose(blame)}</p>`
  }${rule && markup`<p class="quiet">The rule (${rule.name}): ${rule.says}.</p>`}`;
}

/** A picture fits its panel until it is zoomed. The two that are mostly text shrink only as far as they stay legible. */
export function figurePanel(figure: Figure | undefined, view: GraphView): Markup {
  if (!figure) return markup`<p class="quiet">There is no whole run to draw.</p>`;
  const [width, height] = [figure.width + 4, figure.height + 4].map(Math.ceil);
  const room = view === "interleaving" ? "100cqw" : `min(100cqw,100cqh*${width}/${height})`;
  const fitted = `clamp(${view === "states" ? 0 : Math.round(0.55 * width)}px,${room},${Math.round(1.2 * width)}px)`;
  return markup`<svg viewBox="-2 -2 ${width} ${height}" style="--fitted:${fitted}" role="img" aria-label="${viewTitles[view]}">${figure.body}</svg>`;
}

const mostRows = 500;

export function outcomesPanel({ sides, rows, mark }: ViewModel): Markup {
  const cell = ({ witnesses, isMarked, answer }: Row, side: number): Content => {
    if (witnesses[side])
      return markup`<button type="button" data-side="${side}" title="Show a run on ${sides[side].name}">✓ yes</button>`;
    if (answer) return markup`<button type="button" data-side="0">✕ why not?</button>`;
    // The source can cover an outcome with one that has `undef` in it, or with a problem of the same kind.
    if (sides[side].exploration.cut) return "not found";
    return side > 0 ? "never" : isMarked ? "✕ forbidden" : "not ruled out";
  };
  const { own, shared } = distinguishing(rows.map(({ label, outcome }) => (outcome ? label : "")));
  const body = rows
    .slice(0, mostRows)
    .map(
      (row, i) =>
        markup`<tr data-row="${i}" class="${row.isMarked && "marked"}" title="${row.isMarked && mark}"><td class="code">${row.isMarked && "▶ "}${own[i].join(" ") || row.label}</td>${sides.map(
          (_, side) => markup`<td>${cell(row, side)}</td>`,
        )}</tr>`,
    );
  const notes = [
    "Click a row to see a run that ends so.",
    rows.some(({ isMarked }) => isMarked) && ` ▶ is ${mark}.`,
    shared.length > 0 && markup` All have <code>${shared.join(" ")}</code>.`,
    rows.length > mostRows && ` ${rows.length - mostRows} more are not listed.`,
  ];
  return markup`<table><tr><th>final values</th>${sides.map(({ name }) => markup`<th>${name}</th>`)}</tr>${body}</table><p class="quiet">${notes}</p>`;
}

export const storesPanel = (stores: readonly Store[]): Markup =>
  markup`${stores.map(
    ({ name, contents }) =>
      markup`<span class="quiet">${name}</span><span>${contents.length > 0 ? contents.map((text) => markup`<code>${text}</code>`) : "empty"}</span>`,
  )}`;

export function choicesPanel(viewModel: ViewModel, stepping: Stepping, choices: readonly Move[]): Markup {
  const { walk, moves, cursor } = stepping;
  const buttons = choices.map(({ key, lines, to }, i) => {
    const isNext = moves[cursor]?.key === key;
    const isDead = (isNext ? stepping : walk.continuation(to)).fate === "dead end";
    const last = lines.at(-1);
    const instruction =
      last && located(viewModel, walk.side, to[0].choice.paths[last.thread].events[last.event].instruction);
    const effect = last
      ? markup`<b>P${last.thread}</b> ${lines.map((line) => line.effect).join(", then ")}`
      : "the final values are read";
    return markup`<button type="button" data-choice="${i}" class="${classes("choice", { next: isNext, dead: isDead })}"><kbd>${i + 1}</kbd><span>${effect}${
      isDead ? markup` <b>(dead end)</b>` : isNext && " (this run)"
    }</span><code>${instruction && plainInstruction(instruction.instruction)}</code></button>`;
  });
  const ending = walk.endings(positionOf(stepping)).join(", ");
  const prompt = ending
    ? markup`The run ends: <code>${ending}</code>`
    : buttons.length > 0
      ? "Any of these can happen next. Choose one:"
      : "Dead end: no step is enabled. Go back, and choose another.";
  return markup`<p>${prompt}</p>${buttons}`;
}

/** Directives, metadata and comments on lines of their own would bury the code. The editor has the whole text. */
const isNoise = (line: string): boolean =>
  /^\s*(\.[a-z]\w*(\s|$)|\/\/|#|;|![\w.]+ =|attributes #|\.Lfunc_\w+:|$)/.test(line);

/** The labels after the last instruction are those of data. */
const isLabel = (line: string): boolean => /^\S+:\s*($|\/\/|#|@|;)/.test(line);

export function listingsPanel({ listings, sides }: ViewModel): Markup {
  return markup`${listings.map((listing, side) => {
    const file = listing?.file.replace(/.*[/\\]/, "") ?? "";
    const all = (listing?.text.trimEnd().split(/\r?\n/) ?? []).map((text, i) => ({ text, line: i + 1 }));
    const code = all.filter(({ text }) => !isNoise(text));
    const isAuthors = isAuthorsFile(file);
    const lines = (isAuthors ? all : code.slice(0, code.findLastIndex(({ text }) => !isLabel(text)) + 1)).map(
      ({ text, line }) =>
        markup`<div data-side="${side}" data-file="${file}" data-line="${line}">${text.replace(/^\t/, "  ").replaceAll("\t", " ")}</div>`,
    );
    return markup`<div><p><b>${listing?.file}</b> ${!isAuthors && markup`<span class="quiet">(${sides[side].name})</span>`}</p><pre class="listing" tabindex="0">${lines}</pre></div>`;
  })}`;
}
