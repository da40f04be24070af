import type { Lowering, Sequence } from "../contract/lowering.js";
import { extend } from "./lowering.js";

export interface Weakening {
  readonly description: string;
  readonly lowering: Lowering;
}

/** Every lowering that differs in one barrier or annotation of one row. */
export function weakenings(lowering: Lowering): Weakening[] {
  const found: Weakening[] = [];
  for (const [entry, rows] of Object.entries(lowering.table)) {
    for (const [selector, sequence] of Object.entries(rows)) {
      for (const [index, line] of sequence.entries()) {
        for (const weaker of weakerLines(lowering, line)) {
          const old = `${whichOf(sequence, index)}"${inWords(line)}"`;
          const description = `${entry} ${selector}: ${weaker ? `"${inWords(weaker)}" for` : "without"} ${old}`;
          // The other rows are given too, so that this one keeps its place among them.
          const changed = { ...rows, [selector]: sequence.toSpliced(index, 1, ...(weaker ? [weaker] : [])) };
          found.push({ description, lowering: extend(lowering, { description, table: { [entry]: changed } }) });
        }
      }
    }
  }
  return found;
}

export function weakerLines({ weaker }: Lowering, line: string): Set<string> {
  const lines = weaker.flatMap(([pattern, ...replacements]) =>
    replacements.map((replacement) => line.replace(new RegExp(pattern), replacement)),
  );
  return new Set(lines.filter((other) => other !== line));
}

/** Tells equal lines of one sequence apart. */
function whichOf(sequence: Sequence, index: number): string {
  const line = sequence[index];
  if (sequence.indexOf(line) === sequence.lastIndexOf(line)) return "";
  return sequence.indexOf(line) === index ? "the first " : "the later ";
}

/** A line of a template without its placeholders' marks: `ldar{size} {result}` is `ldar result`. */
const inWords = (line: string): string =>
  line
    .replace(/(?<=[\w.}])\{[^}]*\}/g, "")
    .replace(/\{(\w+)[^{}]*\}/g, (_, name: string) => name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`));
