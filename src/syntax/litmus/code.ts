/** The program of a litmus test: a table of instructions, or C functions. */

import { InputError } from "../diagnostic.js";
import { checkThreadCount } from "../past-limit.js";
import type { Placement } from "../program.js";
import type { Scanner } from "./scanner.js";
import type { Cell, LitmusTest, TextRange } from "./test.js";

const finalSection = /(?:locations|filter|~\s*exists|exists|forall|final|observed)\b(?!:)|<</y;
const label = /[A-Za-z_.$][\w.$]*[ \t]*:/y;
const threadName = /\w+/y;
const cellStop = /[|;]|\(\*/g;

const atFinalSection = (scanner: Scanner): boolean => scanner.atEnd() || scanner.peek(finalSection) !== undefined;

/** Comments and line ends become blanks, so that columns within the text stay right. */
function readCellText(scanner: Scanner): string {
  const start = scanner.position;
  let text = "";
  for (;;) {
    cellStop.lastIndex = scanner.position;
    const stop = cellStop.exec(scanner.text);
    if (!stop) throw new InputError(scanner.spanAt(start), 'this row does not end in ";"');
    text += scanner.text.slice(scanner.position, stop.index);
    scanner.position = stop.index;
    if (stop[0] !== "(*") return text.trimEnd().replace(/[\r\n]/g, " ");
    scanner.position = scanner.commentEnd(stop.index);
    text += " ".repeat(scanner.position - stop.index);
  }
}

const gpuPlace = /@\s*cta\s*\d+\s*,(?:\s*cluster\s*\d+\s*,)?\s*gpu\s*\d+/y;

/** Each thread's `@cta 0,gpu 0`, or nothing for one of a CPU. */
function readThreadNames(scanner: Scanner, isGpu: boolean): (string | undefined)[] {
  const places: (string | undefined)[] = [];
  do {
    const name = scanner.peek(threadName);
    if (name?.toUpperCase() !== `P${places.length}`) throw scanner.expected(`P${places.length}`);
    checkThreadCount(places.length + 1, scanner.limits, scanner.here());
    scanner.match(threadName);
    places.push(isGpu ? scanner.require(gpuPlace, 'a place such as "@cta 0,gpu 0"') : undefined);
  } while (scanner.accept("|"));
  scanner.expect(";");
  return places;
}

/** A block's number counts within its cluster, and that within its GPU. */
function placementOf(places: readonly (string | undefined)[]): Placement[] {
  const paths = places.map((place = "") => {
    const [cta, cluster = `of ${cta}`, gpu] = ["cta", "cluster", "gpu"].map(
      (unit) => new RegExp(`${unit}\\s*(\\d+)`).exec(place)?.[1],
    );
    return [gpu, `${gpu} ${cluster}`, `${gpu} ${cluster} ${cta}`];
  });
  return paths.map((path, thread) => {
    const [agent, cluster, workgroup] = path.map((unit, level) => paths.findIndex((other) => other[level] === unit));
    return { wavefront: thread, workgroup, cluster, agent };
  });
}

export function readColumns(scanner: Scanner, isGpu: boolean): Pick<LitmusTest, "threads" | "placement"> {
  const places = readThreadNames(scanner, isGpu);
  const columns = places.map(() => ({
    cells: [] as Cell[],
    labels: [] as string[],
    labelStart: 0,
    seen: new Set<string>(),
  }));
  while (!atFinalSection(scanner)) {
    const rowStart = scanner.position;
    for (const column of columns) {
      for (let found = scanner.match(label); found; found = scanner.match(label)) {
        const name = found.slice(0, -1).trimEnd();
        column.labelStart = scanner.position - found.length;
        if (column.seen.has(name)) {
          throw new InputError(scanner.since(column.labelStart), `the label ${name} is defined twice`);
        }
        column.seen.add(name);
        column.labels.push(name);
      }
      const start = scanner.position;
      const text = readCellText(scanner);
      if (text !== "") {
        column.cells.push({ labels: column.labels, text, span: scanner.spanAt(start, text.length) });
        column.labels = [];
      }
      if (!scanner.accept(column === columns.at(-1) ? ";" : "|")) {
        throw new InputError(
          scanner.spanAt(rowStart),
          `this row needs one cell for each of ${columns.length} threads`,
          {
            help: 'separate the cells with "|", and end the row with ";"',
          },
        );
      }
    }
  }
  const threads = columns.map(({ cells, labels, labelStart }) =>
    labels.length === 0 ? cells : [...cells, { labels, text: "", span: scanner.spanAt(labelStart) }],
  );
  return { threads, placement: isGpu ? placementOf(places) : undefined };
}

const cLandmark = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|[{}()~]|<<|\b(?:locations|filter|exists|forall|final|observed)\b/g;

/** Finds the C text, which runs to the final section. `(*` opens a comment only between functions. */
export function readFunctionRanges(scanner: Scanner): TextRange[] {
  const ranges: TextRange[] = [];
  while (!atFinalSection(scanner)) {
    const start = scanner.position;
    let end = scanner.text.length;
    let depth = 0;
    cLandmark.lastIndex = start;
    for (let found = cLandmark.exec(scanner.text); found; found = cLandmark.exec(scanner.text)) {
      const [text] = found;
      const opens = text === "{" || text === "(";
      if (depth === 0 && found.index > start && (scanner.text.startsWith("(*", found.index) || /^[a-z~<]/.test(text))) {
        end = found.index;
        break;
      }
      if (opens) depth++;
      else if (text === "}" || text === ")") depth--;
    }
    ranges.push({ start, end });
    scanner.position = end;
  }
  if (ranges.length === 0) throw scanner.expected("the function P0");
  return ranges;
}
