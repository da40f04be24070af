/** The words and signs of a `.cat` or `.bell` file. */
import { InputError, type SourceText, type Span } from "../diagnostic.js";
import { spanFinder } from "../line-index.js";

export interface Token {
  /** A keyword is a `mark`. */
  readonly kind: "name" | "tag" | "string" | "mark" | "end";
  /** A string and a tag have no quotes. */
  readonly text: string;
  readonly span: Span;
  readonly start: number;
  readonly end: number;
}

const keywords =
  /^(?:let|rec|and|when|acyclic|irreflexive|(?:un)?show|empty|subset|as|fun|in|undefined_unless|flag|assert|include|variant|begin|end|procedure|call|enum|debug|match|with|forall|from|do|try|if|then|else|catdep|instructions|default|not)$/;

/** Comments nest. */
function endOfComment(text: string, start: number): number | undefined {
  const marks = /\(\*|\*\)/g;
  marks.lastIndex = start;
  for (let depth = 0, found = marks.exec(text); found; found = marks.exec(text)) {
    depth += found[0] === "(*" ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return undefined;
}

export function tokensOf(source: SourceText): Token[] {
  const { text } = source;
  const spanAt = spanFinder(source);
  const pattern =
    /\s+|(?:\/\/|#).*|('?)(_?[A-Za-z][\w.-]*'?)|"([^"\n]*)"|(\|\||&&|\+\+|->|\^\s*-1|[(){}[\]_0|&*~+\\?=;,])/y;
  const tokens: Token[] = [];
  for (let start = 0, end = 0; start < text.length; start = end) {
    if (text.startsWith("(*", start)) {
      end = endOfComment(text, start) ?? -1;
      if (end < 0) throw new InputError(spanAt(start, 2), "this comment is never closed");
      continue;
    }
    pattern.lastIndex = start;
    const [whole, quote, name, string, mark] = pattern.exec(text) ?? [];
    if (whole === undefined) {
      const cause =
        text[start] === '"'
          ? "this string is never closed"
          : `${JSON.stringify(text[start])} has no meaning in a model`;
      throw new InputError(spanAt(start), cause);
    }
    end = start + whole.length;
    const found = name ?? string ?? mark?.replace(/\s/g, "");
    const kind = quote ? "tag" : name && !keywords.test(name) ? "name" : string === undefined ? "mark" : "string";
    if (found !== undefined) tokens.push({ kind, text: found, span: spanAt(start, whole.length), start, end });
  }
  const last = tokens.at(-1);
  return [...tokens, { kind: "end", text: "", span: last?.span ?? spanAt(0), start: text.length, end: text.length }];
}
