/** Turns a function of a kernel's litmus test into instructions. A condition controls only the statements under it. */
import { InputError, type Span } from "../../syntax/diagnostic.js";
import type { Call, Expression, Statement } from "../../syntax/kernel/ast.js";
import { unknownName } from "../../syntax/unknown-name.js";
import type { Runnable, Thread } from "../program/thread.js";
import * as integer from "../values/integer.js";
import { dependingOn, type Value } from "../values/value.js";
import { Events, primitives, word, wordBytes } from "./primitives.js";

type Compiled = (events: Events) => Value;

const operators: Readonly<Record<string, (a: Value, b: Value) => Value>> = {
  "+": integer.add,
  "-": integer.sub,
  "*": integer.mul,
  "/": integer.sdiv,
  "%": integer.srem,
  "&": integer.and,
  "|": integer.or,
  "^": integer.xor,
  "<<": integer.shl,
  ">>": integer.ashr,
  "==": integer.eq,
  "!=": integer.ne,
  "<": integer.slt,
  "<=": integer.sle,
  ">": integer.sgt,
  ">=": integer.sge,
};

const operatorOf =
  (name: string) =>
  (a: Value, b: Value): Value =>
    integer.resize(operators[name](a, b), 8 * wordBytes);

export class ThreadCode {
  private readonly registers = new Map<string, number>();

  /** It adds to `code`. `macroNames` are for messages. */
  constructor(
    private readonly code: Runnable[],
    private readonly keepsTags: boolean,
    private readonly macroNames: readonly string[],
  ) {}

  /** As in herd7, a name needs no declaration, and starts at zero. */
  register(name: string): number {
    if (!this.registers.has(name)) this.registers.set(name, this.registers.size);
    return this.registers.get(name) ?? 0;
  }

  /** The register whose dependencies are those of all the conditions down to this depth. */
  private control(depth: number): number {
    return this.register(`control ${depth}`);
  }

  private call({ name, tags, operands, span }: Call, needsValue: boolean): Compiled {
    if (!Object.hasOwn(primitives, name)) throw unknownName("macro", name, this.macroNames, span);
    const { operands: kinds, isVoid, run } = primitives[name];
    if (isVoid && needsValue) throw new InputError(span, `${name} has no value`);
    if (operands.length !== kinds.length)
      throw new InputError(span, `${name} has ${operands.length} arguments, and needs ${kinds.length}`);
    let operator = operatorOf("+");
    const parts = operands.flatMap((operand, i): Compiled[] => {
      if (kinds[i] === "v") return [this.expression(operand)];
      if (kinds[i] === "l" && operand.kind === "contents") return [this.expression(operand.address)];
      if (kinds[i] === "l" || operand.kind !== "operator")
        throw new InputError(operand.span, `expected ${kinds[i] === "l" ? "a location, such as *x" : "an operator"}`);
      operator = operatorOf(operand.operator);
      return [];
    });
    return (events) =>
      run(
        events,
        parts.map((part) => part(events)),
        tags,
        operator,
      ) ?? word(0);
  }

  private expression(given: Expression, needsValue = true): Compiled {
    switch (given.kind) {
      case "number":
        return () => word(given.value);
      case "name": {
        const register = this.register(given.name);
        return ({ thread }) => thread.get(register);
      }
      case "contents": {
        const address = this.expression(given.address);
        return (events) => events.load(address(events), []);
      }
      case "binary": {
        const [left, right, operator] = [
          this.expression(given.left),
          this.expression(given.right),
          operatorOf(given.operator),
        ];
        return (events) => operator(left(events), right(events));
      }
      case "call":
        return this.call(given, needsValue);
      default:
        throw new InputError(given.span, `expected an expression, found "${given.operator}"`);
    }
  }

  private emit(span: Span, depth: number, run: (events: Events, thread: Thread) => void): void {
    const control = this.control(depth);
    this.code.push({
      run: (thread) => run(new Events(thread, thread.get(control).dependencies, this.keepsTags), thread),
      text: () => span.source.text.split("\n")[span.line - 1].slice(span.column - 1, span.column - 1 + span.length),
      span,
    });
  }

  /** Gives the way to say where the code goes on if the condition is false. */
  private test(condition: Expression, span: Span, depth: number, innerDepth: number): () => void {
    const [value, outer, inner] = [this.expression(condition), this.control(depth), this.control(innerDepth)];
    let otherwise = 0;
    this.emit(span, depth, (events, thread) => {
      const decided = value(events);
      thread.set(inner, dependingOn(thread.get(outer), decided));
      if (thread.branch(integer.isZero(decided))) thread.jump(otherwise);
    });
    return () => {
      otherwise = this.code.length;
    };
  }

  private assignment(target: Expression, given: Expression): (events: Events) => void {
    const value = this.expression(given);
    if (target.kind === "name") {
      const register = this.register(target.name);
      return (events) => events.thread.set(register, value(events));
    }
    if (target.kind !== "contents") throw new InputError(target.span, "only a register or a location can be assigned");
    const address = this.expression(target.address);
    return (events) => events.store(address(events), value(events), []);
  }

  private statement(given: Statement, depth: number): void {
    const { code } = this;
    const { span } = given;
    if (given.kind === "evaluate") this.emit(span, depth, this.expression(given.value, false));
    else if (given.kind === "assign") this.emit(span, depth, this.assignment(given.target, given.value));
    else if (given.kind === "if") {
      const placeOtherwise = this.test(given.condition, span, depth, depth + 1);
      let end = 0;
      this.statements(given.ifTrue, depth + 1);
      this.emit(span, depth, (_, thread) => thread.jump(end));
      placeOtherwise();
      this.statements(given.ifFalse, depth + 1);
      end = code.length;
    } else {
      // Each turn is under the conditions of all earlier ones.
      const [outer, inner] = [this.control(depth), this.control(depth + 1)];
      this.emit(span, depth, (_, thread) => thread.set(inner, thread.get(outer)));
      const head = code.length;
      const placeEnd = this.test(given.condition, span, depth + 1, depth + 1);
      this.statements(given.body, depth + 1);
      this.emit(span, depth, (_, thread) => thread.jump(head));
      placeEnd();
    }
  }

  statements(list: readonly Statement[], depth = 0): void {
    for (const statement of list) this.statement(statement, depth);
  }
}
