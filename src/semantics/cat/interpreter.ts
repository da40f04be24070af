/**
 * Evaluates the expressions of the cat language. On terms that compiles them. What cannot be told without an execution,
 * such as a `match` on a set of events, is deferred: it is evaluated again here, on that execution's bits.
 */
import {
  type Binding,
  type Clause,
  type Expression,
  namesOf,
  type Pattern,
  type Variant,
} from "../../syntax/cat/ast.js";
import { InputError, type Span } from "../../syntax/diagnostic.js";
import { unknownName } from "../../syntax/unknown-name.js";
import { Operators } from "./operators.js";
import { applyPrimitive } from "./primitives.js";
import {
  type Bound,
  boundIn,
  type CatValue,
  type Domain,
  describe,
  empty,
  keyOf,
  type Scope,
  universe,
} from "./values.js";

/** No `try` catches it. */
export class Divergence extends InputError {}

export const mostIterations = 10_000;
const mostSteps = 20_000_000;

export const diverges = (span: Span, how: string): Divergence =>
  new Divergence(span, `the model does not converge: ${how}`);

/** What only the compiler can do. */
export interface Deferrer {
  defer(expression: Expression, scope: Scope): CatValue;
  /** The values of recursive definitions. `round` evaluates them once, from the given values. */
  solve(span: Span, count: number, round: (values: readonly CatValue[]) => CatValue[]): CatValue[] | undefined;
}

function namesIn(scope: Scope | undefined): string[] {
  return scope ? [...scope.names.keys(), ...namesIn(scope.outer)] : [];
}

export class Interpreter {
  readonly operators: Operators;
  private steps = 0;

  constructor(
    private readonly domain: Domain,
    private readonly variants: readonly string[],
    private readonly deferrer?: Deferrer,
  ) {
    this.operators = new Operators(domain);
  }

  /** The entry for a whole statement's expression. */
  evaluateWhole(expression: Expression, scope: Scope): CatValue {
    return this.guarded(expression.span, () => this.evaluate(expression, scope));
  }

  guarded<Result>(span: Span, action: () => Result): Result {
    try {
      return action();
    } catch (error) {
      throw error instanceof RangeError && error.message.includes("call stack")
        ? diverges(span, "its calls nest too deeply")
        : error;
    }
  }

  hasVariant(variant: Variant): boolean {
    if (variant.kind === "variant")
      return this.variants.some((name) => name.toLowerCase() === variant.name.toLowerCase());
    const holding = variant.operands.filter((operand) => this.hasVariant(operand)).length;
    return variant.kind === "and" ? holding === variant.operands.length : holding > 0 === (variant.kind === "or");
  }

  lookUp(name: string, scope: Scope, span: Span): CatValue {
    const found = boundIn(scope, name);
    if (!found) throw unknownName("name", name, namesIn(scope), span);
    if (found.kind === "fault") throw found.error;
    return this.domain.known(found);
  }

  clauseFor<Body>(subject: CatValue, clauses: readonly Clause<Body>[], span: Span): Body {
    if (subject.kind !== "tag") throw new InputError(span, `this match needs a tag, not ${describe(subject)}`);
    const clause = clauses.find(({ tag }) => tag === subject.name || tag === "_");
    if (!clause) throw new InputError(span, `this match has no clause for '${subject.name}`);
    return clause.body;
  }

  /** Nothing where a tuple is wanted of what is not yet known. */
  bind(pattern: Pattern, value: CatValue, span: Span): [string, CatValue][] | undefined {
    if (typeof pattern === "string") return [[pattern, value]];
    if (value.kind === "tuple" && value.members.length === pattern.length)
      return pattern.map((name, i) => [name, value.members[i]]);
    if (value.kind === "term" && value.sort === "unknown") return undefined;
    const found = value.kind === "tuple" ? `one of ${value.members.length}` : describe(value);
    throw new InputError(span, `a tuple of ${pattern.length} is needed here, not ${found}`);
  }

  private evaluate(expression: Expression, scope: Scope): CatValue {
    if (++this.steps > mostSteps) throw diverges(expression.span, `it takes more than ${mostSteps} steps`);
    const value = this.evaluateNow(expression, scope) ?? this.deferrer?.defer(expression, scope);
    if (!value) throw new Error("an expression cannot be evaluated on an execution");
    return value;
  }

  private evaluateNow(expression: Expression, scope: Scope): CatValue | undefined {
    const { operators } = this;
    const { span } = expression;
    const value = (inner: Expression): CatValue => this.evaluate(inner, scope);
    switch (expression.kind) {
      case "empty":
        return empty;
      case "universe":
        return operators.matrix(universe, "set", "_", span);
      case "tag":
        return { kind: "tag", name: expression.name };
      case "name":
        return this.lookUp(expression.name, scope, span);
      case "tuple":
        return { kind: "tuple", members: expression.operands.map(value) };
      case "set":
        return operators.setOf(expression.operands.map(value), span);
      case "operation":
        return operators.apply(expression.operator, expression.operands.map(value), span);
      case "function":
        return { kind: "function", parameter: expression.parameter, body: expression.body, scope };
      case "application":
        return this.call(value(expression.callee), value(expression.argument), scope, span);
      case "let":
        return this.evaluate(expression.body, this.define(expression, scope));
      case "try":
        try {
          return value(expression.attempt);
        } catch (error) {
          if (error instanceof InputError && !(error instanceof Divergence)) return value(expression.otherwise);
          throw error;
        }
      case "if": {
        const { condition } = expression;
        const holds =
          "left" in condition
            ? operators.compare(condition.kind, value(condition.left), value(condition.right), span)
            : this.hasVariant(condition);
        return holds === undefined ? undefined : value(holds ? expression.ifTrue : expression.ifFalse);
      }
      case "match": {
        const subject = value(expression.subject);
        return subject.kind === "term" ? undefined : value(this.clauseFor(subject, expression.clauses, span));
      }
      case "match set": {
        const members = operators.membersOf(value(expression.subject), "this match", span);
        if (!members || members.length === 0) return members && value(expression.ifEmpty);
        const [before, member, rest] = expression.names;
        const others = operators.setOf(members.slice(1), span) ?? empty;
        const names = new Map<string, Bound>([
          [before, empty],
          [member, members[0]],
          [rest, others],
        ]);
        return this.evaluate(expression.otherwise, { names, outer: scope });
      }
    }
  }

  private call(callee: CatValue, argument: CatValue, scope: Scope, span: Span): CatValue | undefined {
    if (callee.kind === "primitive")
      return applyPrimitive(callee.name, argument, this.operators, (name) => this.lookUp(name, scope, span), span);
    if (callee.kind === "term" && callee.sort === "unknown") return undefined;
    if (callee.kind !== "function")
      throw new InputError(span, `${describe(callee)} is no function`, { help: "is an operator missing after it?" });
    const names = this.bind(callee.parameter, argument, span);
    return names && this.evaluate(callee.body, { names: new Map(names), outer: callee.scope });
  }

  /** The scope after a `let`. */
  define(
    definition: { readonly span: Span; readonly isRecursive: boolean; readonly bindings: readonly Binding[] },
    outer: Scope,
  ): Scope {
    const { span, isRecursive, bindings } = definition;
    const names = new Map<string, Bound>();
    const deferred = (name: string): [string, CatValue] => {
      const body: Expression = { kind: "name", name, span };
      return [name, this.deferrer?.defer({ kind: "let", span, isRecursive, bindings, body }, outer) ?? empty];
    };
    for (const group of isRecursive ? [bindings] : bindings.map((binding) => [binding])) {
      const own = group.flatMap(({ pattern }) => namesOf(pattern));
      try {
        const [{ pattern, value }] = group;
        const found = isRecursive
          ? this.solve(group, outer, span)
          : this.bind(pattern, this.evaluate(value, outer), value.span);
        for (const [name, bound] of found ?? own.map(deferred)) names.set(name, bound);
      } catch (error) {
        if (!(error instanceof InputError) || error instanceof Divergence) throw error;
        for (const name of own) names.set(name, { kind: "fault", error });
      }
    }
    return { names, outer };
  }

  private solve(bindings: readonly Binding[], outer: Scope, span: Span): Iterable<[string, Bound]> | undefined {
    const functions = bindings.filter(({ value }) => value.kind === "function");
    const equations = bindings.filter((binding) => !functions.includes(binding));
    const unknowns = equations.flatMap(({ pattern }) => namesOf(pattern));
    const scopeWith = (values: readonly CatValue[]): Scope => {
      const names = new Map(unknowns.map((name, i) => [name, values[i]]));
      for (const { pattern, value } of functions)
        names.set(namesOf(pattern)[0], this.evaluate(value, { names, outer }));
      return { names, outer };
    };
    // As in herd7, each equation sees the new values of those before it. The compiler's variables stand for those.
    const round = (start: readonly CatValue[]): CatValue[] => {
      const values: CatValue[] = [];
      for (const { pattern, value } of equations) {
        const scope = scopeWith(this.deferrer ? start : [...values, ...start.slice(values.length)]);
        const result = this.evaluate(value, scope);
        values.push(
          ...(this.bind(pattern, result, value.span)?.map(([, part]) => part) ?? namesOf(pattern).map(() => result)),
        );
      }
      return values;
    };
    if (this.deferrer && equations.length > 0) {
      const values = this.deferrer.solve(span, unknowns.length, round);
      return values && scopeWith(values).names;
    }
    let values = unknowns.map(() => empty);
    for (let i = 0; i < mostIterations; i++) {
      const before = values;
      values = round(before);
      if (values.every((value, at) => keyOf(value) === keyOf(before[at]))) return scopeWith(values).names;
    }
    throw diverges(span, `this recursion still changes after ${mostIterations} rounds`);
  }
}
