/** The program of a litmus test: a table of instructions, or C functions. */
import { InputError } from "../diagnostic.js";
import { checkThreadCount } from "../past-limit.js";
import type { Scanner } from "./scanner.js";
import { checkNotKernel } from "./scope.js";
import type { Cell, TextRange } from "./test.js";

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

function readThreadNames(scanner: Scanner): number {
  let count = 0;
  do {
    const name = scanner.peek(threadName);
    if (name?.toUpperCase() !== `P${count}`) throw scanner.expected(`P${count}`);
    checkThreadCount(++count, scanner.limits, scanner.here());
    scanner.match(threadName);
  } while (scanner.accept("|"));
  scanner.expect(";");
  return count;
}

export function readColumns(scanner: Scanner): Cell[][] {
  const columns = Array.from({ length: readThreadNames(scanner) }, () => ({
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
  return columns.map(({ cells, labels, labelStart }) =>
    labels.length === 0 ? cells : [...cells, { labels, text: "", span: scanner.spanAt(labelStart) }],
  );
}

const cLandmark = /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|[{}()~]|<<|\b(?:locations|filter|exists|forall|final|observed)\b/g;
const kernelHint = /\b(?:\w{4,6}_ONCE|smp_\w+|s?rcu_\w+|spinlock_t)\b/;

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
    const text = scanner.text.slice(start, end);
    const code = text.includes("/")
      ? text.replace(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g, (found) => " ".repeat(found.length))
      : text;
    const hint = /_ONCE|smp_|rcu_|spinlock_t/.test(code) ? kernelHint.exec(code) : null;
    if (hint) checkNotKernel(hint[0], scanner.spanAt(start + hint.index, hint[0].length));
    ranges.push({ start, end });
    scanner.position = end;
  }
  if (ranges.length === 0) throw scanner.expected("the function P0");
  return ranges;
}
