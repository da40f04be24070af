/** Runs the statements of the cat language: once when a model is compiled, and on an execution those that were deferred. */
import type { Statement, Test } from "../../syntax/cat/ast.js";
import { InputError, notModelled, type Span } from "../../syntax/diagnostic.js";
import type { Interpreter } from "./interpreter.js";
import { valueSet } from "./operators.js";
import { type Bound, type CatValue, describe, empty, type Scope, universe } from "./values.js";

export interface Executor {
  readonly interpreter: Interpreter;
  test(test: Test & { span: Span }, subject: CatValue, name: string | undefined): void;
  choose(name: string, set: CatValue, span: Span): CatValue;
  include(file: string, scope: Scope, span: Span): Scope;
  declareTags(tags: readonly string[], scope: Scope): Scope;
  /** `run` gives the empty set only if all the statement's checks hold. */
  deferStatement(
    statement: Statement,
    scope: Scope,
    name: string | undefined,
    run: (interpreter: Interpreter) => CatValue,
  ): void;
}

const within = (outer: Scope, name: string, value: Bound): Scope => ({ names: new Map([[name, value]]), outer });

/** On one execution, only plain checks can be made. */
function failuresOf(statement: Statement, scope: Scope, interpreter: Interpreter): CatValue {
  const { operators } = interpreter;
  let failures = empty;
  const refuse = (what: string) => (): never => {
    throw notModelled(`${what} within a ${statement.kind} that depends on the execution`, statement.span);
  };
  const test: Executor["test"] = ({ role, predicate, isNegated, span }, subject) => {
    if (role !== "check") refuse(role)();
    const closed = predicate === "acyclic" ? operators.apply("+", [subject], span) : subject;
    const loops = (): CatValue | undefined =>
      operators.apply("&", [closed ?? empty, operators.apply("?", [empty], span) ?? empty], span);
    if (((predicate === "empty" ? subject : loops())?.kind === "empty") === isNegated) failures = universe;
  };
  const refusals = {
    choose: refuse("with"),
    include: refuse("include"),
    declareTags: refuse("instructions"),
    deferStatement: refuse("this"),
  };
  execute([statement], scope, { interpreter, test, ...refusals });
  return failures;
}

function executeOne(statement: Statement, scope: Scope, executor: Executor, label: string | undefined): Scope {
  const { interpreter } = executor;
  const { span } = statement;
  const deferred = (name = label): Scope => {
    executor.deferStatement(statement, scope, name, (other) => failuresOf(statement, scope, other));
    return scope;
  };
  switch (statement.kind) {
    case "let":
      return interpreter.define(statement, scope);
    case "test":
      executor.test(statement, interpreter.evaluateWhole(statement.subject, scope), label ?? statement.name);
      return scope;
    case "with":
      return within(
        scope,
        statement.name,
        executor.choose(statement.name, interpreter.evaluateWhole(statement.set, scope), span),
      );
    case "include":
      return executor.include(statement.file, scope, span);
    case "if":
      return execute(
        interpreter.hasVariant(statement.variant) ? statement.ifTrue : statement.ifFalse,
        scope,
        executor,
        label,
      );
    case "match": {
      const subject = interpreter.evaluateWhole(statement.subject, scope);
      return subject.kind === "term"
        ? deferred()
        : execute(interpreter.clauseFor(subject, statement.clauses, span), scope, executor, label);
    }
    case "enum":
      return within(scope, statement.name, valueSet(statement.tags.map((name) => ({ kind: "tag", name }))));
    case "instructions": {
      const tags = statement.tags.flatMap(
        (set) => interpreter.operators.membersOf(interpreter.evaluateWhole(set, scope), "instructions", span) ?? [],
      );
      return executor.declareTags(
        tags.flatMap((tag) => (tag.kind === "tag" ? tag.name : [])),
        scope,
      );
    }
    case "procedure": {
      const { name, parameter, body, isRecursive } = statement;
      const names = new Map<string, Bound>();
      const after = { names, outer: scope };
      names.set(name, { kind: "procedure", parameter, body, scope: isRecursive ? after : scope });
      return after;
    }
    case "call": {
      const callee = interpreter.lookUp(statement.callee, scope, span);
      if (callee.kind !== "procedure")
        throw new InputError(span, `${statement.callee} is ${describe(callee)}, and no procedure`);
      const names = interpreter.bind(callee.parameter, interpreter.evaluateWhole(statement.argument, scope), span);
      if (!names) return deferred(label ?? statement.name);
      execute(callee.body, { names: new Map(names), outer: callee.scope }, executor, label ?? statement.name);
      return scope;
    }
    case "forall": {
      const members = interpreter.operators.membersOf(interpreter.evaluateWhole(statement.set, scope), "forall", span);
      for (const member of members ?? [])
        execute(statement.body, within(scope, statement.name, member), executor, label);
      return members ? scope : deferred(label ?? statement.body.find((inner) => inner.kind === "test")?.name);
    }
  }
}

/** `label` is the name that a `call` gives to its procedure's checks. */
export const execute = (statements: readonly Statement[], start: Scope, executor: Executor, label?: string): Scope =>
  statements.reduce(
    (scope, statement) =>
      executor.interpreter.guarded(statement.span, () => executeOne(statement, scope, executor, label)),
    start,
  );
