/** The interleaving: time runs down, each step stands under its thread, and beside it is what it did to memory. */
import { cumsum, max } from "d3";
import type { Store } from "../../src/semantics/program/machine.js";
import type { GraphStep, InterleavingGraph } from "../graph.js";
import { type Content, markup } from "../markup.js";
import { type Figure, label, moved, rectangle, shortened, widthOf, wrapped } from "./text.js";

const [lineHeight, padding, gap, margin] = [16, 8, 14, 48];
const mostContents = 6;

interface Entry {
  readonly text: string;
  readonly isChanged: boolean;
}

const contentsOf = (stores: readonly Store[], name: string): readonly string[] =>
  stores.find((store) => store.name === name)?.contents ?? [];

/** Of a long list, only what the step changed. */
function entriesOf(now: readonly string[], before: readonly string[]): Entry[] {
  if (now.length === 0) return [{ text: "empty", isChanged: before.length > 0 }];
  const entries = now.map((text) => ({
    text: text.length > 30 ? `${text.slice(0, 12)}…${text.slice(-17)}` : text,
    isChanged: !before.includes(text),
  }));
  if (entries.length <= mostContents) return entries;
  const changed = entries.filter(({ isChanged }) => isChanged).slice(0, mostContents);
  return [
    ...changed,
    { text: `${entries.length - changed.length} ${changed.length > 0 ? "more" : "entries"}`, isChanged: false },
  ];
}

/** The instruction as it is written, less what says nothing about order. */
export const plainInstruction = (instruction: string): string => instruction.replace(/, align \d+.*/, "");

export function drawInterleaving({ threads, start, steps }: InterleavingGraph): Figure {
  const columns = threads.length > 2 ? 26 : 36;
  const rows: GraphStep[] = [{ lines: [], stores: start }, ...steps];
  const names = [
    ...new Set(
      rows.flatMap(({ stores }) => stores.filter(({ contents }) => contents.length > 0).map(({ name }) => name)),
    ),
  ];
  const cards = rows.map(({ lines }) =>
    lines.map((line) => ({
      ...line,
      texts: [
        { text: shortened(plainInstruction(line.instruction), columns), style: "muted" },
        ...wrapped(line.effect, columns).map((text) => ({ text, style: "ink strong" })),
        ...(line.passes ? wrapped(`↑ ahead of its ${line.passes}`, columns) : []).map((text) => ({
          text,
          style: "fr",
        })),
      ],
    })),
  );
  const cells = rows.map(({ stores }, row) =>
    names.map((name) => entriesOf(contentsOf(stores, name), contentsOf(rows[Math.max(0, row - 1)].stores, name))),
  );
  const heads = [...threads, ...names].map((name) => wrapped(name, 14));
  const contents = [
    ...threads.map((_, thread) =>
      cards.flat().flatMap((card) => (card.thread === thread ? card.texts.map(({ text }) => text) : [])),
    ),
    ...names.map((_, store) => cells.flatMap((row) => row[store].map(({ text }) => text))),
  ];
  const widths = contents.map((texts, i) => 2 * padding + (max([...heads[i], ...texts], (text) => widthOf(text)) ?? 0));
  const lefts = cumsum([margin, ...widths.map((width) => width + gap)]);
  const width = lefts[widths.length];
  let y = lineHeight * (max(heads, ({ length }) => length) ?? 1) + 12;
  const header = heads.map((lines, i) =>
    lines.map((text, j) => label(lefts[i] + padding, 14 + lineHeight * j, text, "ink strong")),
  );
  const drawn = rows.map((_, row) => {
    let bottom = 5;
    const boxes = cards[row].map(({ thread, texts, line, instruction, at }): Content => {
      const box = { x: lefts[thread], y: bottom, width: widths[thread], height: lineHeight * texts.length + 10 };
      bottom += box.height + 5;
      return markup`<g class="event" data-line="${line}"><title>${instruction}${at && ` (${at})`}</title>${rectangle(box, "box")}${texts.map(
        ({ text, style }, i) => label(box.x + padding, box.y + 17 + lineHeight * i, text, style),
      )}</g>`;
    });
    const stored = cells[row].map((entries, store) =>
      entries.map(({ text, isChanged }, i) => {
        const [x, top] = [lefts[threads.length + store] + padding, 10 + lineHeight * i];
        return [
          isChanged && rectangle({ x: x - 4, y: top, width: widthOf(text) + 8, height: lineHeight }, "changed", 4),
          label(x, top + 12, text, isChanged ? "ink strong" : "muted"),
        ];
      }),
    );
    const height = Math.max(bottom, 20 + lineHeight * (max(cells[row], ({ length }) => length) ?? 1));
    y += height;
    return moved(
      0,
      y - height,
      markup`<g class="step" data-step="${row}">${[
        rectangle({ x: 0, y: 0, width, height }, row % 2 === 0 ? "row band" : "row paper", 4),
        label(margin - 8, 22, row === 0 ? "start" : String(row), "muted", undefined, "end"),
        boxes,
        stored,
      ]}</g>`,
    );
  });
  const divider = markup`<path d="M${lefts[threads.length] - gap / 2},0V${y}" class="stroke line"/>`;
  return { width, height: y, body: markup`${header}${drawn}${divider}` };
}
