/** Finds where loops can start, from the text alone: nothing is decoded until it runs. */
import { Plan } from "../../semantics/program/image.js";
import { firstSymbol } from "../../syntax/assembly/expression.js";
import type { AssemblySymbol, ObjectFile } from "../../syntax/assembly/object-file.js";
import { unquoted } from "../../syntax/assembly/statements.js";
import type { Link } from "./link.js";

const takesAddress = /^(?:adr|lea|l?la\s)/i;

function lastWord(text: string): string {
  if (text.endsWith('"')) return unquoted(/"(?:[^"\\]|\\.)*"$/.exec(text)?.[0] ?? "");
  let start = text.length;
  while (start > 0 && text[start - 1] > " " && text[start - 1] !== ",") start--;
  return text.slice(start);
}

/** A branch, by the indices of its instruction and its destination. */
type Jump = readonly [from: number, to: number];

/**
 * A compiler may lay a loop's last block out first, and jump over it on the way in. A turn then starts where that jump
 * lands, provided that nothing on the way from the top can go round it.
 *
 * Every cycle keeps a head. One that passes the top and misses the entry must leave past the loop's last back jump, and so
 * come back by a later one, of another loop. The same holds of that loop, and there is a last.
 */
function entryOfLoop(top: number, jumps: readonly Jump[]): number {
  const entry = jumps.find(([from]) => from === top - 1)?.[1] ?? top;
  const bottom = jumps.findLast(([, to]) => to === top)?.[0] ?? top;
  const goesRound = ([from, to]: Jump): boolean =>
    from >= top && from < entry && to <= bottom && (to <= from || to > entry);
  return entry > top && entry <= bottom && !jumps.some(goesRound) ? entry : top;
}

/**
 * The instructions that a later one names as its last operand, where every CPU has a branch's destination, and those
 * that a jump table or a computed jump may name. A function's entry counts only for a jump from within that function.
 */
export function loopHeads(link: Link, file: ObjectFile, calls: RegExp): Set<number> {
  const heads = new Set<number>();
  const indexOf = (symbol: AssemblySymbol | undefined): number | undefined => {
    const definition = symbol?.definition;
    return definition?.kind === "code"
      ? (link.firstInstruction.get(definition.section) ?? 0) + definition.index
      : undefined;
  };
  const addComputed = (name: string): void => {
    const symbol = file.symbols.get(name);
    const head = indexOf(symbol);
    if (head !== undefined && !symbol?.isFunction) heads.add(head);
  };
  for (const section of file.sections) {
    let index = link.firstInstruction.get(section) ?? 0;
    let functionStart = index;
    let jumps: Jump[] = [];
    const addLoops = (): void => {
      for (const [from, to] of jumps) if (to <= from) heads.add(entryOfLoop(to, jumps));
      jumps = [];
    };
    for (const { kind, text } of section.code) {
      if (kind === "end") {
        functionStart = index + 1;
        addLoops();
      }
      if (takesAddress.test(text)) for (const name of text.match(/[\w.$]+/g) ?? []) addComputed(name);
      const word = lastWord(text);
      const symbol = file.symbols.get(word);
      const head = indexOf(symbol);
      if (head === undefined) {
        const relative = word[0] === "." || word[0] === "$" ? /^[.$](?:-(\w+))?$/.exec(word) : null;
        if (relative) heads.add(index - Number(relative[1] ?? 0) / Plan.instructionSize);
      } else if (!calls.test(text) && (!symbol?.isFunction || head >= functionStart)) jumps.push([index, head]);
      index++;
    }
    addLoops();
    if (section.name === ".opd") continue;
    for (const { value } of section.data) addComputed(firstSymbol(value) ?? "");
  }
  return heads;
}
