/** Reads a `.cat` or `.bell` file. What only changes herd7's pictures, such as `show`, is read and dropped. */
import { InputError, type SourceText } from "../diagnostic.js";
import { defaultLimits } from "../limits.js";
import type { Binding, Clause, Condition, Expression, Operator, Pattern, Statement, Test, Variant } from "./ast.js";
import { type Token, tokensOf } from "./tokens.js";

/** The loosest first. */
const infixOperators: readonly Operator[] = ["|", "++", ";", "\\", "&"];
const simpleStarts = ["0", "{", "_", "(", "begin", "["];

class Reader {
  private readonly tokens: readonly Token[];
  private position = 0;
  private depth = 0;

  constructor(private readonly source: SourceText) {
    this.tokens = tokensOf(source);
  }

  private get current(): Token {
    return this.tokens[this.position];
  }

  private sees(mark: string, ahead = 0): boolean {
    const token: Token | undefined = this.tokens[this.position + ahead];
    return token?.kind === "mark" && token.text === mark;
  }

  private accept(mark: string): boolean {
    if (!this.sees(mark)) return false;
    this.position++;
    return true;
  }

  private expected(what: string): never {
    const { kind, text, span } = this.current;
    throw new InputError(
      span,
      `expected ${what}, not ${kind === "end" ? "the end of the file" : JSON.stringify(text)}`,
    );
  }

  private expect(mark: string): void {
    if (!this.accept(mark)) this.expected(`"${mark}"`);
  }

  private take(kind: "name" | "tag" | "string"): string {
    return this.current.kind === kind ? this.tokens[this.position++].text : this.expected(`a ${kind}`);
  }

  private parted<Item>(separator: string, read: () => Item): Item[] {
    const items = [read()];
    while (this.accept(separator)) items.push(read());
    return items;
  }

  private until<Item>(closing: string, read: () => Item): Item[] {
    const items = this.sees(closing) ? [] : this.parted(",", read);
    this.expect(closing);
    return items;
  }

  private nested<Result>(read: () => Result): Result {
    if (++this.depth > defaultLimits.nesting)
      throw new InputError(this.current.span, `the model nests more than ${defaultLimits.nesting} levels deep`);
    const result = read();
    this.depth--;
    return result;
  }

  file(): Statement[] {
    // The title is an architecture, a name, both or neither.
    if (this.current.kind === "name") this.position++;
    if (this.current.kind === "name" || this.current.kind === "string") this.position++;
    this.accept("catdep");
    const statements = this.statements();
    return this.current.kind === "end" ? statements : this.expected("a definition or a check");
  }

  private statements(): Statement[] {
    const statements: Statement[] = [];
    for (let more = this.statement(); more; more = this.statement()) statements.push(...more);
    return statements;
  }

  private block(): Statement[] {
    const statements = this.nested(() => this.statements());
    this.expect("end");
    return statements;
  }

  /** Nothing where no statement starts. */
  private statement(): Statement[] | undefined {
    const { span, kind, text } = this.current;
    if (kind !== "mark") return undefined;
    if (/^(?:~|acyclic|irreflexive|empty)$/.test(text)) return [this.test("check")];
    this.position++;
    switch (text) {
      case "flag":
      case "assert":
      case "undefined_unless":
        return [this.test(text)];
      case "let": {
        const definition: Statement = { kind: "let", span, isRecursive: this.accept("rec"), bindings: this.bindings() };
        const tests = this.accept("when") ? [this.test("check")] : [];
        this.accept("in");
        return [definition, ...tests];
      }
      case "include":
        return [{ kind: text, span, file: this.take("string") }];
      case "procedure": {
        const [isRecursive, name, parameter] = [this.accept("rec"), this.take("name"), this.pattern()];
        this.expect("=");
        return [{ kind: text, span, isRecursive, name, parameter, body: this.block() }];
      }
      case "call":
        return [{ kind: text, span, callee: this.take("name"), argument: this.simple(), name: this.optionalName() }];
      case "forall": {
        const [name, set] = this.nameAnd("in");
        this.expect("do");
        return [{ kind: text, span, name, set, body: this.block() }];
      }
      case "with": {
        const [name, set] = this.nameAnd("from");
        return [{ kind: text, span, name, set }];
      }
      case "if": {
        const [variant, ifTrue] = [this.variant(), this.nested(() => this.statements())];
        this.accept("else");
        return [{ kind: text, span, variant, ifTrue, ifFalse: this.block() }];
      }
      case "match":
        return [{ kind: text, span, subject: this.matchSubject(), clauses: this.clauses(() => this.statements()) }];
      case "enum": {
        const name = this.take("name");
        this.expect("=");
        this.accept("||");
        return [{ kind: text, span, name, tags: this.parted("||", () => this.take("tag")) }];
      }
      case "instructions":
      case "default":
        this.take("name");
        this.expect("[");
        return [{ kind: "instructions", span, tags: this.until("]", () => this.infix()) }];
      case "show":
      case "unshow":
      case "debug":
        this.expression();
        this.optionalName();
        return [];
      default:
        this.position--;
        return undefined;
    }
  }

  private nameAnd(word: string): [string, Expression] {
    const name = this.take("name");
    this.expect(word);
    return [name, this.expression()];
  }

  private optionalName(): string | undefined {
    return this.accept("as") ? this.take("name") : undefined;
  }

  private test(role: Test["role"]): Statement {
    const { span, start } = this.current;
    const isNegated = this.accept("~");
    const predicate = (["acyclic", "irreflexive", "empty"] as const).find((word) => this.accept(word));
    if (!predicate) this.expected("acyclic, irreflexive or empty");
    const subject = this.expression();
    const text = this.source.text.slice(start, this.tokens[this.position - 1].end).replace(/\s+/g, " ");
    return { kind: "test", span, role, predicate, isNegated, subject, text, name: this.optionalName() };
  }

  private binder(): string {
    return this.accept("_") ? "_" : this.take("name");
  }

  private pattern(): Pattern {
    const names = this.accept("(") ? this.until(")", () => this.binder()) : [this.binder()];
    return names.length === 1 ? names[0] : names;
  }

  private bindings(): Binding[] {
    return this.parted("and", () => {
      const { span } = this.current;
      const pattern = this.sees(",", 1) ? this.parted(",", () => this.binder()) : this.pattern();
      const parameter = this.sees("=") || typeof pattern !== "string" ? undefined : this.pattern();
      this.expect("=");
      const body = this.expression();
      return { pattern, value: parameter === undefined ? body : { kind: "function", span, parameter, body } };
    });
  }

  private matchSubject(): Expression {
    const subject = this.expression();
    this.expect("with");
    this.accept("||");
    return subject;
  }

  private clauses<Body>(read: () => Body): Clause<Body>[] {
    const clauses = this.parted("||", () => {
      const tag = this.accept("_") ? "_" : this.take("tag");
      this.expect("->");
      return { tag, body: this.nested(read) };
    });
    this.expect("end");
    return clauses;
  }

  private match({ span }: Token): Expression {
    const subject = this.matchSubject();
    if (this.current.kind === "tag" || (this.sees("_") && this.sees("->", 1)))
      return { kind: "match", span, subject, clauses: this.clauses(() => this.expression()) };
    const whenEmpty = (): Expression => {
      for (const mark of ["{", "}", "->"]) this.expect(mark);
      return this.expression();
    };
    const first = this.sees("{") ? whenEmpty() : undefined;
    if (first) this.expect("||");
    const before = this.sees("|", 1) ? this.binder() : "";
    this.accept("|");
    const member = this.binder();
    this.expect("++");
    const names = [before, member, this.binder()] as const;
    this.expect("->");
    const otherwise = this.expression();
    if (!first) this.expect("||");
    const ifEmpty = first ?? whenEmpty();
    this.expect("end");
    return { kind: "match set", span, subject, ifEmpty, names, otherwise };
  }

  private variant(joints: readonly ("||" | "&&")[] = ["||", "&&"]): Variant {
    if (joints.length > 0) {
      const operands = this.parted(joints[0], () => this.variant(joints.slice(1)));
      return operands.length === 1 ? operands[0] : { kind: joints[0] === "||" ? "or" : "and", operands };
    }
    if (this.accept("not")) return { kind: "not", operands: [this.nested(() => this.variant([]))] };
    this.accept("variant");
    if (!this.accept("(")) return { kind: "variant", name: this.take("string") };
    const inner = this.nested(() => this.variant());
    this.expect(")");
    return inner;
  }

  private condition(): Condition {
    let ahead = 0;
    while (this.sees("(", ahead)) ahead++;
    const isVariant =
      this.sees("not", ahead) || this.sees("variant", ahead) || this.tokens[this.position + ahead].kind === "string";
    if (isVariant) return this.variant();
    const left = this.expression();
    const kind =
      (["=", "subset", "in"] as const).find((mark) => this.accept(mark)) ?? this.expected('"=", subset or in');
    return { kind, left, right: this.expression() };
  }

  private after(mark: string): Expression {
    this.expect(mark);
    return this.expression();
  }

  expression(): Expression {
    return this.nested((): Expression => {
      const first = this.current;
      const { span } = first;
      if (this.accept("let"))
        return {
          kind: "let",
          span,
          isRecursive: this.accept("rec"),
          bindings: this.bindings(),
          body: this.after("in"),
        };
      if (this.accept("fun")) return { kind: "function", span, parameter: this.pattern(), body: this.after("->") };
      if (this.accept("try")) return { kind: "try", span, attempt: this.expression(), otherwise: this.after("with") };
      if (this.accept("if"))
        return {
          kind: "if",
          span,
          condition: this.condition(),
          ifTrue: this.after("then"),
          ifFalse: this.after("else"),
        };
      if (this.accept("match")) return this.match(first);
      const operands = this.parted(",", () => this.infix());
      return operands.length === 1 ? operands[0] : { kind: "tuple", span, operands };
    });
  }

  private infix(level = 0): Expression {
    const { span } = this.current;
    const operator: Operator | undefined = infixOperators[level];
    if (!operator) return this.postfix();
    const operands = this.parted(operator, () => this.infix(level + 1));
    return operands.length === 1 ? operands[0] : { kind: "operation", span, operator, operands };
  }

  private startsOperand(): boolean {
    return this.current.kind === "name" || this.current.kind === "tag" || simpleStarts.some((mark) => this.sees(mark));
  }

  private postfix(): Expression {
    const { span } = this.current;
    let result = this.prefixed();
    for (;;) {
      const operator = (["*", "+", "?", "^-1"] as const).find((mark) => this.accept(mark));
      if (!operator) return result;
      // A `~` after a closure may start the next check.
      const isNegation = this.sees("~") && !["acyclic", "irreflexive", "empty"].some((word) => this.sees(word, 1));
      const isProduct = operator === "*" && (this.startsOperand() || isNegation);
      result = { kind: "operation", span, operator, operands: isProduct ? [result, this.prefixed()] : [result] };
    }
  }

  private prefixed(): Expression {
    const { span, kind } = this.current;
    if (this.accept("~"))
      return { kind: "operation", span, operator: "~", operands: [this.nested(() => this.prefixed())] };
    let result = this.simple();
    while (kind === "name" && this.startsOperand())
      result = { kind: "application", span, callee: result, argument: this.simple() };
    return result;
  }

  private simple(): Expression {
    const { span, kind } = this.current;
    if (kind === "name" || kind === "tag") return { kind, span, name: this.take(kind) };
    if (this.accept("0")) return { kind: "empty", span };
    if (this.accept("_")) return { kind: "universe", span };
    if (this.accept("{"))
      return { kind: "set", span, operands: this.until("}", () => this.nested(() => this.infix())) };
    const opening = ["(", "[", "begin"].find((mark) => this.accept(mark)) ?? this.expected("an expression");
    if (opening === "(" && this.accept(")")) return { kind: "tuple", span, operands: [] };
    const inner = this.expression();
    this.expect(opening === "(" ? ")" : opening === "[" ? "]" : "end");
    return opening === "[" ? { kind: "operation", span, operator: "[]", operands: [inner] } : inner;
  }
}

export const readCat = (source: SourceText): Statement[] => new Reader(source).file();
