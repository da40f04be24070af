/** Reads the functions of a kernel's litmus test, and the macros of a `.def` file. */
import { Cursor, type Token, tokenise } from "../c/tokens.js";
import type { SourceText, Span } from "../diagnostic.js";
import type { Limits } from "../limits.js";
import { spanFinder } from "../line-index.js";
import type { LitmusTest, TextRange } from "../litmus/test.js";
import type { Expression, KernelFunction, Macro, Statement } from "./ast.js";

/** The loosest first. */
const levels = [["|"], ["^"], ["&"], ["==", "!="], ["<", "<=", ">", ">="], ["<<", ">>"], ["+", "-"], ["*", "/", "%"]];
const typeWord =
  /^(?:void|char|short|int|long|unsigned|signed|volatile|const|struct|_Atomic|__u?int128|atomic_u?(?:int|long)|[su](?:8|16|32|64)|\w+_t)$/;

class Reader {
  readonly cursor: Cursor;

  constructor(source: SourceText, ranges: readonly TextRange[], limits: Limits) {
    const spanAt = spanFinder(source);
    this.cursor = new Cursor(
      ranges.flatMap(({ start, end }) => tokenise(source.text, spanAt, start, end)),
      spanAt,
      limits,
    );
  }

  private since({ start }: Token): Span {
    const last = this.cursor.peek(-1);
    return this.cursor.spanAt(start, last.start + last.length - start);
  }

  /** Whether there was one. */
  private skipType(): boolean {
    const { cursor } = this;
    const start = cursor.index;
    while (typeWord.test(cursor.peek().text)) if (cursor.next().text === "struct") cursor.take("word", "a name");
    if (cursor.index === start) return false;
    while (cursor.accept("*") || cursor.accept("volatile") || cursor.accept("const"));
    return true;
  }

  private list<Item>(read: () => Item): Item[] {
    const { cursor } = this;
    return cursor.parenthesised(() => {
      const items = cursor.sees(")") ? [] : [read()];
      while (cursor.accept(",")) items.push(read());
      return items;
    });
  }

  /** A tag may have hyphens, so it is several of C's tokens. */
  private tags(): string[] {
    const { cursor } = this;
    let text = "";
    if (!cursor.accept("{")) return [];
    while (!cursor.accept("}"))
      text += cursor.accept("-") || cursor.accept(",") ? cursor.peek(-1).text : cursor.take("word", "a tag").text;
    return text.split(",");
  }

  private argument(): Expression {
    const { cursor } = this;
    if (cursor.peek(1).text !== "," || !levels.flat().includes(cursor.peek().text)) return this.expression();
    return { kind: "operator", operator: cursor.next().text, span: cursor.spanOf() };
  }

  private primary(): Expression {
    const { cursor } = this;
    const first = cursor.peek();
    if (first.kind === "number") {
      const digits = /^(0x[\da-f]+|\d+)[ul]*$/i.exec(cursor.next().text)?.[1];
      if (!digits) throw cursor.error(`${first.text} is no whole number`);
      return { kind: "number", value: BigInt(digits), span: cursor.spanOf() };
    }
    if (cursor.accept("NULL")) return { kind: "number", value: 0n, span: cursor.spanOf() };
    const { text: name } = cursor.take("word", "an expression");
    const tags = name.startsWith("__") ? this.tags() : [];
    if (tags.length === 0 && !cursor.sees("(")) return { kind: "name", name, span: cursor.spanOf() };
    const operands = cursor.sees("(") ? this.list(() => this.argument()) : [];
    return { kind: "call", name, tags, operands, span: this.since(first) };
  }

  private unary(): Expression {
    const { cursor } = this;
    const first = cursor.peek();
    const operand = (): Expression => cursor.nested(() => this.unary());
    const after = (value: bigint, operator: string): Expression => {
      const left: Expression = { kind: "number", value, span: cursor.spanOf() };
      return { kind: "binary", operator, left, right: operand(), span: this.since(first) };
    };
    if (cursor.accept("*")) return { kind: "contents", address: operand(), span: this.since(first) };
    if (cursor.accept("-")) return after(0n, "-");
    if (cursor.accept("!")) return after(0n, "==");
    if (cursor.accept("~")) return after(-1n, "^");
    if (!cursor.sees("(")) return this.primary();
    return cursor.parenthesised(() => (this.skipType() ? undefined : this.expression())) ?? operand();
  }

  private expression(level = 0): Expression {
    const { cursor } = this;
    if (level === levels.length) return this.unary();
    const first = cursor.peek();
    const rest = (left: Expression): Expression => {
      if (!levels[level].includes(cursor.peek().text)) return left;
      const operator = cursor.next().text;
      return cursor.nested(() =>
        rest({ kind: "binary", operator, left, right: this.expression(level + 1), span: this.since(first) }),
      );
    };
    return rest(this.expression(level + 1));
  }

  private declarators(): Statement[] {
    const { cursor } = this;
    const statements: Statement[] = [];
    do {
      while (cursor.accept("*"));
      const name = cursor.take("word", "a name");
      const target: Expression = { kind: "name", name: name.text, span: cursor.spanOf() };
      if (cursor.accept("="))
        statements.push({ kind: "assign", target, value: this.expression(), span: this.since(name) });
    } while (cursor.accept(","));
    cursor.expect(";");
    return statements;
  }

  private block(): Statement[] {
    const statements: Statement[] = [];
    this.cursor.expect("{");
    while (!this.cursor.accept("}")) statements.push(...this.cursor.nested(() => this.statement()));
    return statements;
  }

  private statement(): Statement[] {
    const { cursor } = this;
    const first = cursor.peek();
    const inner = (): Statement[] => cursor.nested(() => this.statement());
    if (cursor.accept(";")) return [];
    if (cursor.sees("{")) return this.block();
    if (this.skipType()) return this.declarators();
    if (cursor.accept("if") || cursor.accept("while")) {
      const condition = cursor.parenthesised(() => this.expression());
      const span = this.since(first);
      const body = inner();
      if (first.text === "while") return [{ kind: "while", condition, body, span }];
      return [{ kind: "if", condition, ifTrue: body, ifFalse: cursor.accept("else") ? inner() : [], span }];
    }
    const left = this.expression();
    const right = cursor.accept("=") ? this.expression() : undefined;
    const span = this.since(first);
    cursor.expect(";");
    return [right ? { kind: "assign", target: left, value: right, span } : { kind: "evaluate", value: left, span }];
  }

  private heading(): Omit<KernelFunction, "body"> {
    const { cursor } = this;
    this.skipType();
    const name = cursor.take("word", "a name");
    const parameters = this.list(() =>
      this.skipType() && cursor.sees(")") ? [] : [cursor.take("word", "a parameter").text],
    );
    return { name: name.text, span: cursor.spanOf(name), parameters: parameters.flat() };
  }

  functions(): KernelFunction[] {
    const functions: KernelFunction[] = [];
    while (!this.cursor.atEnd()) functions.push({ ...this.heading(), body: this.block() });
    return functions;
  }

  macros(): Map<string, Macro> {
    const macros = new Map<string, Macro>();
    while (!this.cursor.atEnd()) {
      const { name, parameters } = this.heading();
      macros.set(name, { parameters, body: this.cursor.sees("{") ? this.block() : this.expression() });
    }
    return macros;
  }
}

export const readFunctions = ({ source, functions }: LitmusTest, limits: Limits): KernelFunction[] =>
  new Reader(source, functions, limits).functions();

export const readMacros = (source: SourceText, limits: Limits): Map<string, Macro> =>
  new Reader(source, [{ start: 0, end: source.text.length }], limits).macros();
