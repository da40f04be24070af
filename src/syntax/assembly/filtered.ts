/** Undoes what Compiler Explorer does to a compiler's text: it demangles names, and hides most directives. */
import type { SourceText } from "../diagnostic.js";
import { dataOf } from "./data-directives.js";
import { type Statement, splitMnemonic, splitOperands } from "./statements.js";

/** A line that is only a label with a list of parameters or a scope in it, such as `ns::f(int*, long):`. */
const demangledLabel = /^"?([A-Za-z_(][^\n"#;/@]{0,400}?)"?:[ \t]*(?:(?:#|\/\/|@|;).*)?\r?$/gm;

/** `P0()` becomes `P0`. Overloads, and names in a scope, get names that no source has. */
export function withPlainNames(source: SourceText): SourceText {
  if (!/\)(?: const)?"?:|::/.test(source.text)) return source;
  const written = [...source.text.matchAll(demangledLabel)]
    .map(([, name]) => name)
    .filter((name) => /\(.*\)|::/.test(name));
  if (written.length === 0) return source;
  const bare = written.map((name) => /^(?:\(anonymous namespace\)::)?(\w+)(?:\([^:]*(?:::[^)]*)*\))?$/.exec(name)?.[1]);
  const plain = new Map(
    written.map((name, i) => {
      const isAlone = bare[i] && bare.indexOf(bare[i]) === bare.lastIndexOf(bare[i]);
      return [name, isAlone ? bare[i] : `${name.replace(/\W+/g, "_")}.${i}`];
    }),
  );
  const choices = written.toSorted((a, b) => b.length - a.length).map((name) => name.replace(/[^\w ]/g, "\\$&"));
  const uses = new RegExp(`(?<![\\w.]|::)(?:${choices.join("|")})(?!\\w|::)`, "g");
  return { file: source.file, text: source.text.replace(uses, (name) => plain.get(name) ?? name) };
}

const entersData = /^\.(?:data|bss|zerofill|(?:push)?section\s+"?(?!\.text|\.note|__TEXT))/i;
const isPrivate = (label: string): boolean => /^(?:\.|[lL](?:_|[A-Z]|tmp)|\d|\$)/.test(label);

/** The bytes that the data directives from `start` on emit. */
function bytesFrom(statements: readonly Statement[], start: number, wordBytes: number): number | undefined {
  let bytes: number | undefined;
  for (let i = start; statements[i]?.kind === "directive"; i++) {
    const [directive, rest] = splitMnemonic(statements[i].text);
    const data = dataOf(directive, splitOperands(rest), wordBytes);
    if (!data) break;
    bytes = data.reduce((sum, { size, count }) => sum + size * count, bytes ?? 0);
  }
  return bytes;
}

/**
 * In a file with no section of data, a named label with data after it is a variable. Its alignment is hidden too, so it
 * gets the most that its size allows, unless it follows an anchor, where the compiler has written the padding out.
 */
export function withDataSections(statements: readonly Statement[], wordBytes: number): readonly Statement[] {
  if (statements.some(({ kind, text }) => kind === "directive" && entersData.test(text))) return statements;
  const result: Statement[] = [];
  let isAnchored = false;
  let isInData = false;
  for (const [i, statement] of statements.entries()) {
    const { kind, text } = statement;
    const add = (...directives: string[]): number =>
      result.push(...directives.map((directive) => ({ ...statement, kind: "directive" as const, text: directive })));
    const isAnchor =
      /^\.set\s+\.LANCHOR\d+\s*,\s*\./.test(text) || (kind === "label" && /^\.?[lL]_MergedGlobals/.test(text));
    const size = kind === "label" && !isPrivate(text) ? bytesFrom(statements, i + 1, wordBytes) : undefined;
    // Bytes after a label of code may be an instruction, which is refused when it is reached.
    const isVariable =
      size !== undefined && statements.slice(i + 1).find((next) => next.kind !== "directive")?.kind !== "instruction";
    if (isAnchor) add(".data", ".balign 16");
    else if (isVariable) add(".data", `.balign ${isAnchored ? 1 : Math.min(16, size & -size)}`);
    else if (isInData && kind === "label") add(".text");
    if (isAnchor || kind === "label") isInData = isAnchor || isVariable;
    isAnchored = isAnchor || (isAnchored && isInData);
    result.push(statement);
  }
  return result;
}
