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
    for (const { kind, text } of section.code) {
      if (kind === "end") functionStart = index + 1;
      if (takesAddress.test(text)) for (const name of text.match(/[\w.$]+/g) ?? []) addComputed(name);
      const word = lastWord(text);
      const symbol = file.symbols.get(word);
      const head = indexOf(symbol);
      if (head === undefined) {
        const relative = word[0] === "." || word[0] === "$" ? /^[.$](?:-(\w+))?$/.exec(word) : null;
        if (relative) heads.add(index - Number(relative[1] ?? 0) / Plan.instructionSize);
      } else if (head <= index && !calls.test(text) && (!symbol?.isFunction || head >= functionStart)) heads.add(head);
      index++;
    }
    if (section.name === ".opd") continue;
    for (const { value } of section.data) addComputed(firstSymbol(value) ?? "");
  }
  return heads;
}
