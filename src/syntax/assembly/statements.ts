/** Cuts GNU-as text into labels, directives and instructions. It knows no architecture but its comment sign. */
import { InputError, type SourceText, type Span } from "../diagnostic.js";

export interface Punctuation {
  /** What starts a comment anywhere on a line. `//`, block comments and a `#` that starts a statement always do. */
  readonly comment?: "#" | "@" | ";";
}

export interface Statement extends Span {
  readonly kind: "label" | "directive" | "instruction";
  /** With no comment and no outer blanks. A label has no colon and no quotes; `x = 1` is `.set x, 1`. */
  readonly text: string;
  /** Of a line of a listing that cannot be run: what reaching it gives. */
  readonly refusal?: InputError;
}

const label = /^(?:([\w.$\u0080-\uffff][\w.$@\u0080-\uffff]*)|("(?:[^"\\]|\\.)+"))[ \t]*:(?!:)\s*/;
const assignment = /^([\w.$@]+|"(?:[^"\\]|\\.)+")\s*==?(.*)$/s;

function addStatements(statements: Statement[], source: SourceText, raw: string, line: number, start: number): void {
  let text = raw.trimStart();
  let column = start + raw.length - text.length;
  text = text.trimEnd();
  for (let match = text.includes(":") ? label.exec(text) : null; match; match = label.exec(text)) {
    const name = match[1] ?? unquoted(match[2]);
    statements.push({ kind: "label", text: name, source, line, column, length: name.length });
    column += match[0].length;
    text = text.slice(match[0].length);
  }
  if (text === "") return;
  const { length } = text;
  const assigned = text.includes("=") ? assignment.exec(text) : null;
  if (assigned) text = `.set ${assigned[1]}, ${assigned[2]}`;
  statements.push({ kind: text[0] === "." ? "directive" : "instruction", text, source, line, column, length });
}

export function readStatements(source: SourceText, { comment }: Punctuation): Statement[] {
  const { text } = source;
  const statements: Statement[] = [];
  const special = /[\n"#@;/]/g;
  let line = 1;
  let lineStart = 0;
  /** The statement so far is `before`, which a block comment ended, and the text from `start`. */
  let before = "";
  let start = 0;
  const finish = (end: number): void => {
    const raw = before + text.slice(start, end);
    if (raw !== "") addStatements(statements, source, raw, line, Math.max(1, start - before.length - lineStart + 1));
    before = "";
    start = end + 1;
  };
  const unclosed = (what: string, at: number): InputError =>
    new InputError({ source, line, column: at - lineStart + 1, length: 1 }, `this ${what} is never closed`);

  let isFirstHash = true;
  while (special.test(text)) {
    const at = special.lastIndex - 1;
    const sign = text[at];
    const startsLineComment =
      sign === comment ||
      (sign === "/" && text[at + 1] === "/") ||
      (sign === "#" && isFirstHash && (before + text.slice(start, at)).trim() === "");
    if (sign === "#") isFirstHash = false;
    if (startsLineComment) {
      finish(at);
      const end = text.indexOf("\n", at);
      start = special.lastIndex = end < 0 ? text.length : end;
    } else if (sign === "\n" || sign === ";") {
      finish(at);
      isFirstHash = true;
      if (sign === "\n") {
        line++;
        lineStart = at + 1;
      }
    } else if (sign === '"') {
      let end = at + 1;
      while (end < text.length && text[end] !== '"' && text[end] !== "\n") end += text[end] === "\\" ? 2 : 1;
      if (text[end] !== '"') throw unclosed("string", at);
      special.lastIndex = end + 1;
    } else if (sign === "/" && text[at + 1] === "*") {
      const end = text.indexOf("*/", at + 2);
      if (end < 0) throw unclosed("comment", at);
      const lines = text.slice(at, end + 2).split("\n");
      if (lines.length === 1) before += text.slice(start, at) + " ".repeat(lines[0].length);
      else {
        finish(at);
        line += lines.length - 1;
        lineStart = end + 2 - lines[lines.length - 1].length;
      }
      start = special.lastIndex = end + 2;
    }
  }
  finish(text.length);
  return statements;
}

/** The first word of a statement in lower case, and the rest. */
export function splitMnemonic(text: string): [mnemonic: string, rest: string] {
  const end = text.search(/\s/);
  return end < 0 ? [text.toLowerCase(), ""] : [text.slice(0, end).toLowerCase(), text.slice(end).trimStart()];
}

/** Splits at the commas that are outside brackets and strings. */
export function splitOperands(text: string): string[] {
  if (!text.includes(",")) return text.trim() === "" ? [] : [text.trim()];
  const operands: string[] = [];
  let depth = 0;
  let start = 0;
  let isQuoted = false;
  for (let i = 0; i < text.length; i++) {
    const sign = text[i];
    if (sign === '"') isQuoted = !isQuoted;
    else if (isQuoted) i += sign === "\\" ? 1 : 0;
    else if (sign === "(" || sign === "[" || sign === "{") depth++;
    else if (sign === ")" || sign === "]" || sign === "}") depth--;
    else if (sign === "," && depth === 0) {
      operands.push(text.slice(start, i).trim());
      start = i + 1;
    }
  }
  operands.push(text.slice(start).trim());
  return operands;
}

export const unquoted = (name: string): string =>
  name[0] === '"' ? name.slice(1, -1).replace(/\\(["\\n])/g, (_, sign) => (sign === "n" ? "\n" : sign)) : name;

/** Quotes a user's text in a message, at a readable length. */
export const quoted = (text: string): string => JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}...` : text);

/** Whether a text is a whole file for an assembler, as a compiler writes it, and no excerpt. */
export const hasDirectives = (text: string): boolean => /^[ \t]*\.(?:text|globa?l|section|file)\b/m.test(text);
