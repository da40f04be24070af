import { InputError, type SourceText, type Span } from "../diagnostic.js";
import type { Limits } from "../limits.js";
import { type SpanFinder, spanFinder } from "../line-index.js";
import { nestedTooDeeply } from "../past-limit.js";

export type TokenKind =
  | "word"
  | "number"
  | "string"
  | "label"
  | "local"
  | "global"
  | "comdat"
  | "metadata"
  /** `#0`, or a debug record such as `#dbg_value`. */
  | "hash"
  | "mark"
  | "end";

export interface Token {
  readonly kind: TokenKind;
  /** Without sigil, quotes or colon. A string keeps its escapes. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
  readonly startsLine: boolean;
}

/** Legal IR that `ir.ts` cannot express. Inside a function it becomes an `unmodelled` instruction. */
export class Unmodelled extends InputError {
  constructor(
    readonly what: string,
    span: Span,
  ) {
    super(span, `${what} is not modelled`);
  }
}

const sigils: Readonly<Record<string, TokenKind>> = {
  "%": "local",
  "@": "global",
  $: "comdat",
  "!": "metadata",
  "#": "hash",
};
const nameCharacters = /[-\w$.\\]*/y;
const bareCharacters = /[-+]?\d+\.\d*(?:[eE][-+]?\d+)?(?![-\w$.:])|[-\w$.]+/y;
const numberStart = /^(?:[-+]?\d|[usf]0x)/;
const marks = "=,*()[]{}<>|^:";

export function bytesOfString(text: string): number[] {
  const encoder = new TextEncoder();
  return text
    .split(/(\\[\da-fA-F]{2}|\\\\)/)
    .flatMap((part, index) =>
      index % 2 === 0 ? [...encoder.encode(part)] : [part === "\\\\" ? 92 : Number.parseInt(part.slice(1), 16)],
    );
}

export const unescaped = (text: string): string =>
  text.includes("\\") ? new TextDecoder().decode(Uint8Array.from(bytesOfString(text))) : text;

/** A cursor that makes each token when it gets there, and can visit any offset, as forward references need. */
export class Tokens {
  current: Token;
  private previousEnd = 0;
  private depth = 0;
  private readonly text: string;
  private readonly spanAt: SpanFinder;

  constructor(
    source: SourceText,
    readonly limits: Limits,
  ) {
    this.text = source.text;
    this.spanAt = spanFinder(source);
    this.current = this.tokenAt(0);
  }

  private tokenAt(offset: number): Token {
    const { text } = this;
    let start = offset;
    let startsLine = offset === 0;
    for (; ; start++) {
      const code = text.charCodeAt(start);
      if (code === 10) startsLine = true;
      else if (code === 59) start = this.lineEnd(start) - 1;
      else if (code === 47 && text[start + 1] === "*") start = this.closing("*/", start, "comment") + 1;
      else if (code !== 32 && code !== 9 && code !== 13 && code !== 12 && code !== 0xfeff) break;
    }
    const token = (kind: TokenKind, body: string, end: number): Token => ({ kind, text: body, start, end, startsLine });
    const first = text[start];
    if (first === undefined) return { kind: "end", text: "", start: offset, end: offset, startsLine: true };
    if (marks.includes(first)) return token("mark", first, start + 1);
    const sigil = sigils[first];
    if (first === '"' || (sigil && sigil !== "metadata" && text[start + 1] === '"')) {
      const open = sigil ? start + 1 : start;
      const close = this.closing('"', open, "string");
      const body = text.slice(open + 1, close);
      if (sigil) return token(sigil, unescaped(body), close + 1);
      return text[close + 1] === ":" ? token("label", unescaped(body), close + 2) : token("string", body, close + 1);
    }
    const pattern = sigil ? nameCharacters : bareCharacters;
    pattern.lastIndex = sigil ? start + 1 : start;
    if (!pattern.test(text) || (pattern.lastIndex === start + 1 && sigil && sigil !== "metadata")) {
      throw new InputError(this.spanAt(start), `unexpected character ${JSON.stringify(first)}`);
    }
    const end = pattern.lastIndex;
    if (sigil) return token(sigil, text.slice(start + 1, end), end);
    const body = text.slice(start, end);
    if (text[end] === ":") return token("label", body, end + 1);
    return token(numberStart.test(body) ? "number" : "word", body, end);
  }

  private lineEnd(start: number): number {
    const end = this.text.indexOf("\n", start);
    return end < 0 ? this.text.length : end;
  }

  private closing(mark: string, open: number, what: string): number {
    const close = this.text.indexOf(mark, open + mark.length);
    if (close < 0) throw new InputError(this.spanAt(open), `this ${what} is never closed`);
    return close;
  }

  next(): Token {
    const token = this.current;
    this.previousEnd = token.end;
    this.current = this.tokenAt(token.end);
    return token;
  }

  following(): Token {
    return this.tokenAt(this.current.end);
  }

  /** Reads something elsewhere in the file, and comes back. */
  visit<T>(token: Token, read: () => T): T {
    const { current, previousEnd } = this;
    this.current = token;
    try {
      return read();
    } finally {
      this.current = current;
      this.previousEnd = previousEnd;
    }
  }

  has(kind: TokenKind): boolean {
    return this.current.kind === kind;
  }

  /** Whether a keyword or a mark comes next. */
  sees(text: string): boolean {
    return this.current.text === text && (this.has("word") || this.has("mark"));
  }

  accept(text: string): boolean {
    const seen = this.sees(text);
    if (seen) this.next();
    return seen;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.expected(`"${text}"`);
  }

  take(kind: TokenKind, what: string): Token {
    if (!this.has(kind)) throw this.expected(what);
    return this.next();
  }

  takeCount(what: string): number {
    if (!this.has("number") || !/^\d{1,15}$/.test(this.current.text)) throw this.expected(what);
    return Number(this.next().text);
  }

  /** Items with commas between them, up to and over the closing mark. */
  list<T>(close: string, read: () => T): T[] {
    const items: T[] = [];
    if (this.accept(close)) return items;
    do items.push(read());
    while (this.accept(","));
    this.expect(close);
    return items;
  }

  /** 1 at an opening bracket, -1 at a closing one. */
  bracket(): number {
    if (!this.has("mark")) return 0;
    return "([{<".includes(this.current.text) ? 1 : ")]}>".includes(this.current.text) ? -1 : 0;
  }

  /** Skips one token, or a whole group in brackets. */
  skip(): void {
    const first = this.current;
    let depth = 0;
    do {
      if (this.has("end")) throw depth > 0 ? this.error(first, "this bracket is never closed") : this.expected("more");
      depth += this.bracket();
      this.next();
    } while (depth > 0);
  }

  skipStatement(): void {
    do this.skip();
    while (!this.current.startsLine && !this.sees("}"));
  }

  nested<T>(read: () => T): T {
    if (this.depth >= this.limits.nesting) throw nestedTooDeeply(this.limits, this.spanOf(this.current));
    this.depth++;
    try {
      return read();
    } finally {
      this.depth--;
    }
  }

  spanOf(token: Token): Span {
    return this.spanAt(token.start, token.end - token.start);
  }

  since(token: Token): Span {
    return this.spanAt(token.start, Math.max(1, this.previousEnd - token.start));
  }

  error(token: Token, cause: string, help?: string): InputError {
    return new InputError(this.spanOf(token), cause, { help });
  }

  expected(what: string): InputError {
    const { start, end } = this.current;
    const found = this.has("end") ? "the end" : JSON.stringify(this.text.slice(start, Math.min(end, start + 40)));
    return this.error(this.current, `expected ${what}, found ${found}`);
  }
}
