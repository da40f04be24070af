import { InputError, type Span } from "../diagnostic.js";
import type { Limits } from "../limits.js";
import type { SpanFinder } from "../line-index.js";
import { nestedTooDeeply } from "../past-limit.js";

export interface Token {
  readonly kind: "word" | "number" | "string" | "character" | "mark" | "end";
  readonly text: string;
  /** The place in the file. What a macro expands to has the place of its use. */
  readonly start: number;
  readonly length: number;
  readonly startsLine?: boolean;
  readonly spaced?: boolean;
  /** A macro's name that was met in its own expansion, and stays as it is. */
  readonly painted?: boolean;
}

const blank = /\s+|\\\r?\n|\/\/(?:.*\\\r?\n)*.*|\/\*[\s\S]*?\*\//y;
const patterns = {
  word: /[A-Za-z_$][\w$]*/y,
  number: /\.?\d(?:[eEpP][-+]|[\w.])*/y,
  string: /"(?:[^"\\\n]|\\\r?[\s\S]){0,65536}"/y,
  character: /'(?:[^'\\\n]|\\.){1,8}'/y,
  mark: /\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||##|[-+*/%&|^<>=!]=|[\s\S]/y,
} as const;

function kindAt(text: string, offset: number): keyof typeof patterns {
  const first = text[offset];
  if ((first >= "a" && first <= "z") || (first >= "A" && first <= "Z") || first === "_" || first === "$") return "word";
  const digit = first === "." ? text[offset + 1] : first;
  if (digit >= "0" && digit <= "9") return "number";
  return first === '"' ? "string" : first === "'" ? "character" : "mark";
}

/** A stray character becomes a mark, since it is no error in a group that `#if` skips. */
export function tokenise(text: string, spanAt: SpanFinder, start = 0, end = text.length): Token[] {
  const tokens: Token[] = [];
  let startsLine = true;
  let spaced = false;
  for (let offset = start; offset < end; ) {
    const first = text[offset];
    if (first === " ") {
      spaced = true;
      offset++;
      continue;
    }
    if (first === "(" || first === ")" || first === "," || first === ";") {
      tokens.push({ kind: "mark", text: first, start: offset++, length: 1, startsLine, spaced });
      startsLine = spaced = false;
      continue;
    }
    let kind = kindAt(text, offset);
    blank.lastIndex = offset;
    if (kind === "mark" && blank.test(text)) {
      if (text[offset] !== "/" && text[offset] !== "\\")
        startsLine ||= text.slice(offset, blank.lastIndex).includes("\n");
      spaced = true;
      offset = blank.lastIndex;
      continue;
    }
    if (first === "/" && text[offset + 1] === "*")
      throw new InputError(spanAt(offset, 2), "this comment is never closed");
    patterns[kind].lastIndex = offset;
    const matches = patterns[kind].test(text);
    const length = matches ? patterns[kind].lastIndex - offset : 1;
    if (!matches) kind = "mark";
    tokens.push({ kind, text: text.slice(offset, offset + length), start: offset, length, startsLine, spaced });
    offset += length;
    startsLine = spaced = false;
  }
  return tokens;
}

export class Cursor {
  index = 0;
  private depth = 0;

  constructor(
    public tokens: readonly Token[],
    readonly spanAt: SpanFinder,
    readonly limits: Limits,
  ) {}

  peek(ahead = 0): Token {
    const token = this.tokens[this.index + ahead];
    if (token) return token;
    const last = this.tokens.at(-1);
    return { kind: "end", text: "", start: last ? last.start + last.length : 0, length: 1 };
  }

  next(): Token {
    const token = this.peek();
    this.index++;
    return token;
  }

  atEnd(): boolean {
    return this.index >= this.tokens.length;
  }

  sees(text: string): boolean {
    return this.tokens[this.index]?.text === text;
  }

  accept(text: string): boolean {
    const seen = this.sees(text);
    if (seen) this.index++;
    return seen;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.expected(`"${text}"`);
  }

  take(kind: Token["kind"], what: string): Token {
    if (this.peek().kind !== kind) throw this.expected(what);
    return this.next();
  }

  parenthesised<T>(read: () => T): T {
    this.expect("(");
    const result = this.nested(read);
    this.expect(")");
    return result;
  }

  /** Skips a group in parentheses, and gives what is inside. */
  group(): Token[] {
    this.expect("(");
    const start = this.index;
    for (let depth = 1; depth > 0; this.index++) {
      if (this.atEnd()) throw this.expected('")"');
      depth += this.sees("(") ? 1 : this.sees(")") ? -1 : 0;
    }
    return this.tokens.slice(start, this.index - 1);
  }

  /** Reads all of some other tokens, and comes back. */
  within<T>(other: readonly Token[], read: () => T): T {
    const { tokens, index } = this;
    this.tokens = other;
    this.index = 0;
    const result = this.nested(read);
    if (!this.atEnd()) throw this.expected("nothing more");
    this.tokens = tokens;
    this.index = index;
    return result;
  }

  nested<T>(read: () => T): T {
    if (++this.depth > this.limits.nesting) throw nestedTooDeeply(this.limits, this.spanOf());
    const result = read();
    this.depth--;
    return result;
  }

  /** By default, of the token that was read last. */
  spanOf(token = this.peek(this.index > 0 ? -1 : 0)): Span {
    return this.spanAt(token.start, token.length);
  }

  error(cause: string, token?: Token, help?: string): InputError {
    return new InputError(this.spanOf(token), cause, { help });
  }

  expected(what: string): InputError {
    const found = this.atEnd() ? "the end" : JSON.stringify(this.peek().text.slice(0, 40));
    return this.error(`expected ${what}, found ${found}`, this.peek());
  }
}

/** The tokens of built-in text, placed where the file made use of it. */
export function tokensAt(text: string, use: Token, spanAt: SpanFinder): Token[] {
  const tokens = tokenise(text, () => spanAt(use.start, use.length));
  return tokens.map((token) => ({ ...token, start: use.start, length: use.length }));
}
