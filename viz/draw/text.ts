/** Labels. There is no browser to measure them, so they are set in a monospaced font and counted. */
import { type Content, type Markup, markup } from "../markup.js";

export interface Box {
  readonly x: number;
  readonly y: number;
  readonly width: number;
  readonly height: number;
}

/** A drawing with its top left corner at the origin. */
export interface Figure extends Pick<Box, "width" | "height"> {
  readonly body: Markup;
}

const smallSize = 12;
/** No common monospaced font is wider than this, nor any common sans-serif on average. */
const advance = 0.605;

const columnsOf = (text: string): number =>
  [...text].reduce((sum, sign) => sum + ((sign.codePointAt(0) ?? 0) >= 0x2e80 ? 2 : 1), 0);

export const widthOf = (text: string, size = smallSize): number => columnsOf(text) * size * advance;
const columnsIn = (width: number, size: number): number => Math.floor(width / (size * advance));

export const shortened = (text: string, columns: number): string =>
  [...text].length > columns ? `${[...text].slice(0, columns - 1).join("")}…` : text;

export function wrapped(text: string, columns: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ")) {
    const last = lines.at(-1);
    if (last !== undefined && columnsOf(`${last} ${word}`) <= columns) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(shortened(word, columns));
  }
  return lines;
}

export const overlaps = (a: Box, b: Box): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** `y` is the baseline. */
export const label = (x: number, y: number, text: Content, style = "ink", size = smallSize, anchor = "start"): Markup =>
  markup`<text x="${x}" y="${y}" class="${style}" font-size="${size}" text-anchor="${anchor}">${text}</text>`;

export const rectangle = ({ x, y, width, height }: Box, style: string, radius = 6): Markup =>
  markup`<rect x="${x}" y="${y}" width="${width}" height="${height}" rx="${radius}" class="${style}"/>`;

export const moved = (x: number, y: number, body: Content): Markup =>
  markup`<g transform="translate(${x} ${y})">${body}</g>`;

export function stacked(figures: readonly Figure[], gap: number): Figure {
  let y = -gap;
  const parts = figures.map(({ body, height }) => {
    y += gap + height;
    return moved(0, y - height, body);
  });
  return { width: Math.max(...figures.map(({ width }) => width)), height: y, body: markup`${parts}` };
}

/** A paragraph. What stands in backquotes is set as code. */
export function paragraph(text: string, width: number, style: string, size: number): Figure {
  let isCode = false;
  const lines = wrapped(text, columnsIn(width, size)).map((line, i) => {
    const runs = line.split("`").map((run, j) => {
      if (j > 0) isCode = !isCode;
      return isCode ? markup`<tspan class="code">${run}</tspan>` : run;
    });
    return label(0, (1.45 * i + 1) * size, runs, `prose ${style}`, size);
  });
  return { width, height: 1.45 * size * lines.length, body: markup`${lines}` };
}

export interface LegendEntry {
  /** Drawn from (0, 0) to (`sampleWidth`, 0). */
  readonly sample: Markup;
  readonly text: string;
}

export const sampleWidth = 40;

export function legend(entries: readonly LegendEntry[], width: number): Figure {
  const rowHeight = 24;
  let [x, y] = [0, 0];
  const parts = entries.map(({ sample, text }) => {
    const own = sampleWidth + 34 + widthOf(text);
    if (x > 0 && x + own > width) [x, y] = [0, y + rowHeight];
    x += own;
    return moved(x - own + 6, y + rowHeight / 2, [sample, label(sampleWidth + 10, 4, text, "muted")]);
  });
  return { width, height: y + rowHeight, body: markup`<g class="legend">${parts}</g>` };
}
