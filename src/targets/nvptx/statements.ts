/** Cuts PTX into its statements. Unlike GNU assembly, they end in semicolons, span lines, and stand in braces. */

import { InputError, type SourceText, type Span } from "../../syntax/diagnostic.js";
import type { Declaration } from "./declarations.js";

export interface Statement {
  /** `head`: what stands before a function's body. */
  readonly kind: "statement" | "label" | "head" | "open" | "close";
  /** With single blanks, and no comment, colon or semicolon. */
  readonly text: string;
  readonly span: Span;
  /** Once they have been read. */
  declarations?: readonly Declaration[];
}

const comments = /"(?:[^"\\\n]|\\.)*"|\/\/.*|\/\*[\s\S]*?\*\//g;
const blanked = (text: string): string => (text[0] === '"' ? text : text.replace(/[^\n]/g, " "));

const label = /([\w$%]+)[ \t]*:(?!:)/y;
/** These end with their line, and a section of debug information with its brace. */
const ignored = /\.(?:version|target|file|loc)\b.*|\.section\b[^}]*\}/y;
const addressSize = /\.address_size\s+(\d+)/y;
const head = /(?:\.\w+\s+)*\.(?:func|entry)\b[^{;]*(?=\{)/y;
const statement = /(?:[^;"]|"[^"\n]*")*;/y;
const blanks = /\s*/y;

export function readPtx(source: SourceText): Statement[] {
  const text = source.text.replace(comments, blanked);
  const statements: Statement[] = [];
  let [position, line, lineStart] = [0, 1, 0];
  let nextBreak = text.indexOf("\n");
  const match = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const found = pattern.exec(text);
    if (found) position = pattern.lastIndex;
    return found;
  };
  for (match(blanks); position < text.length; match(blanks)) {
    for (; nextBreak >= 0 && nextBreak < position; nextBreak = text.indexOf("\n", lineStart)) {
      line++;
      lineStart = nextBreak + 1;
    }
    const [start, first] = [position, text[position]];
    const span = (): Span => {
      const end = nextBreak < 0 ? position : Math.min(position, nextBreak);
      return { source, line, column: start - lineStart + 1, length: Math.max(1, end - start) };
    };
    const add = (kind: Statement["kind"], written: string): void => {
      statements.push({ kind, text: written.replace(/\s+/g, " ").trim(), span: span() });
    };
    if (first === "{" || first === "}") {
      position++;
      add(first === "{" ? "open" : "close", first);
      continue;
    }
    if (first === "." && match(ignored)) continue;
    const size = first === "." && match(addressSize)?.[1];
    if (size && size !== "64") throw new InputError(span(), `nvptx64 has addresses of 64 bits, not ${size}`);
    if (size) continue;
    const opening = first === "." ? match(head)?.[0] : match(label)?.[1];
    if (opening) add(first === "." ? "head" : "label", opening);
    else {
      const whole = match(statement)?.[0];
      if (!whole) throw new InputError(span(), 'this statement does not end in ";"');
      if (whole.length > 1) add("statement", whole.slice(0, -1));
    }
  }
  return statements;
}
