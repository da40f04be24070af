import { InputError, type SourceText, type Span } from "../diagnostic.js";
import type { Limits } from "../limits.js";
import { type SpanFinder, spanFinder } from "../line-index.js";
import { nestedTooDeeply } from "../past-limit.js";

const commentBracket = /\(\*|\*\)/g;
const nextWord = /[\w.%]{1,40}|\S/y;

/** A cursor over litmus syntax, which skips blanks and nested `(* *)` comments before whatever it reads. */
export class Scanner {
  readonly text: string;
  position: number;
  private depth = 0;

  constructor(
    readonly source: SourceText,
    readonly limits: Limits,
    start = 0,
    end = source.text.length,
    readonly spanAt: SpanFinder = spanFinder(source),
  ) {
    this.text = source.text.slice(0, end);
    this.position = start;
  }

  /** Moves to the next thing that is neither blank nor comment, and returns its offset. */
  skip(): number {
    for (;;) {
      const code = this.text.charCodeAt(this.position);
      if (code === 32 || (code >= 9 && code <= 13) || code === 0xfeff) this.position++;
      else if (code === 40 && this.text[this.position + 1] === "*") this.position = this.commentEnd(this.position);
      else return this.position;
    }
  }

  commentEnd(start: number): number {
    commentBracket.lastIndex = start;
    let depth = 0;
    for (let found = commentBracket.exec(this.text); found; found = commentBracket.exec(this.text)) {
      depth += found[0] === "(*" ? 1 : -1;
      if (depth === 0) return commentBracket.lastIndex;
    }
    throw new InputError(this.spanAt(start, 2), "this comment is never closed");
  }

  atEnd(): boolean {
    return this.skip() >= this.text.length;
  }

  sees(literal: string): boolean {
    return literal.length === 1 ? this.text[this.skip()] === literal : this.text.startsWith(literal, this.skip());
  }

  accept(literal: string): boolean {
    const seen = this.sees(literal);
    if (seen) this.position += literal.length;
    return seen;
  }

  expect(literal: string): void {
    if (!this.accept(literal)) throw this.expected(`"${literal}"`);
  }

  /** The pattern must be sticky. */
  peek(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.skip();
    return pattern.test(this.text) ? this.text.slice(this.position, pattern.lastIndex) : undefined;
  }

  match(pattern: RegExp): string | undefined {
    const found = this.peek(pattern);
    this.position += found?.length ?? 0;
    return found;
  }

  require(pattern: RegExp, what: string): string {
    const found = this.match(pattern);
    if (found === undefined) throw this.expected(what);
    return found;
  }

  here(): Span {
    const length = this.peek(nextWord)?.length;
    return this.spanAt(this.position, length);
  }

  since(start: number): Span {
    return this.spanAt(start, this.position - start);
  }

  expected(what: string): InputError {
    const found = this.peek(nextWord);
    return new InputError(this.here(), `expected ${what}, found ${found ? JSON.stringify(found) : "the end"}`);
  }

  nested<T>(read: () => T): T {
    if (++this.depth > this.limits.nesting) throw nestedTooDeeply(this.limits, this.here());
    const result = read();
    this.depth--;
    return result;
  }
}
