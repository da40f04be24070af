/** The cat language as data, after Alglave, Cousot and Maranget (2016) and herd7's manual. */
import type { Span } from "../diagnostic.js";

/** One name, or those of a tuple's members. `_` binds nothing. */
export type Pattern = string | readonly string[];

/** A function's parameter is in its value. */
export interface Binding {
  readonly pattern: Pattern;
  readonly value: Expression;
}

export type Variant =
  | { readonly kind: "variant"; readonly name: string }
  | { readonly kind: "not" | "and" | "or"; readonly operands: readonly Variant[] };

export type Condition =
  Variant | { readonly kind: "=" | "subset" | "in"; readonly left: Expression; readonly right: Expression };

/** `*` with one operand is the reflexive and transitive closure, and with two the product of sets. */
export type Operator = "|" | "++" | ";" | "\\" | "&" | "*" | "+" | "?" | "~" | "^-1" | "[]";

/** The clause for a tag, or with `_` for any other. */
export interface Clause<Body> {
  readonly tag: string;
  readonly body: Body;
}

export type Expression = { readonly span: Span } & (
  | { readonly kind: "empty" | "universe" }
  | { readonly kind: "name" | "tag"; readonly name: string }
  | { readonly kind: "set" | "tuple"; readonly operands: readonly Expression[] }
  | { readonly kind: "operation"; readonly operator: Operator; readonly operands: readonly Expression[] }
  | { readonly kind: "application"; readonly callee: Expression; readonly argument: Expression }
  | { readonly kind: "function"; readonly parameter: Pattern; readonly body: Expression }
  | {
      readonly kind: "let";
      readonly isRecursive: boolean;
      readonly bindings: readonly Binding[];
      readonly body: Expression;
    }
  | { readonly kind: "try"; readonly attempt: Expression; readonly otherwise: Expression }
  | { readonly kind: "if"; readonly condition: Condition; readonly ifTrue: Expression; readonly ifFalse: Expression }
  | { readonly kind: "match"; readonly subject: Expression; readonly clauses: readonly Clause<Expression>[] }
  | {
      readonly kind: "match set";
      readonly subject: Expression;
      readonly ifEmpty: Expression;
      /** Those of the members before one, of that one, and of those after it. */
      readonly names: readonly [before: string, member: string, rest: string];
      readonly otherwise: Expression;
    }
);

export interface Test {
  readonly kind: "test";
  /** What a failure means. A `flag` is raised where its test holds. */
  readonly role: "check" | "flag" | "undefined_unless" | "assert";
  readonly predicate: "acyclic" | "irreflexive" | "empty";
  readonly isNegated: boolean;
  readonly subject: Expression;
  readonly name: string | undefined;
  /** As it is written, without its name. */
  readonly text: string;
}

export type Statement = { readonly span: Span } & (
  | Test
  | { readonly kind: "let"; readonly isRecursive: boolean; readonly bindings: readonly Binding[] }
  | { readonly kind: "include"; readonly file: string }
  | {
      readonly kind: "procedure";
      readonly name: string;
      readonly parameter: Pattern;
      readonly body: readonly Statement[];
      readonly isRecursive: boolean;
    }
  | { readonly kind: "call"; readonly callee: string; readonly argument: Expression; readonly name: string | undefined }
  | { readonly kind: "forall"; readonly name: string; readonly set: Expression; readonly body: readonly Statement[] }
  | { readonly kind: "with"; readonly name: string; readonly set: Expression }
  | {
      readonly kind: "if";
      readonly variant: Variant;
      readonly ifTrue: readonly Statement[];
      readonly ifFalse: readonly Statement[];
    }
  | { readonly kind: "match"; readonly subject: Expression; readonly clauses: readonly Clause<readonly Statement[]>[] }
  | { readonly kind: "enum"; readonly name: string; readonly tags: readonly string[] }
  /** The sets of tags that one kind of event may bear. */
  | { readonly kind: "instructions"; readonly tags: readonly Expression[] }
);

export const namesOf = (pattern: Pattern): readonly string[] => (typeof pattern === "string" ? [pattern] : pattern);

/** The names that a piece of a model uses and does not bind itself. Within statements, it may list some that it binds. */
export function freeNames(
  part: Expression | Statement | readonly Statement[],
  bound: readonly string[] = [],
): string[] {
  if (!("kind" in part)) return part.flatMap((statement) => freeNames(statement, bound));
  const within = (inner: Expression | readonly Statement[], names: readonly string[] = []): string[] =>
    freeNames(inner, [...bound, ...names]);
  switch (part.kind) {
    case "name":
      return bound.includes(part.name) ? [] : [part.name];
    case "set":
    case "tuple":
    case "operation":
      return part.operands.flatMap((operand) => within(operand));
    case "application":
      return [...within(part.callee), ...within(part.argument)];
    case "function":
    case "procedure":
      return within(part.body, namesOf(part.parameter));
    case "let": {
      const names = part.bindings.flatMap(({ pattern }) => namesOf(pattern));
      const inValues = part.bindings.flatMap(({ value }) => within(value, part.isRecursive ? names : []));
      return "body" in part ? [...inValues, ...within(part.body, names)] : inValues;
    }
    case "try":
      return [...within(part.attempt), ...within(part.otherwise)];
    case "if": {
      const compared =
        "condition" in part && "left" in part.condition ? [part.condition.left, part.condition.right] : [];
      return [...compared, part.ifTrue, part.ifFalse].flatMap((inner) => within(inner));
    }
    case "match":
      return [part.subject, ...part.clauses.map(({ body }) => body)].flatMap((inner) => within(inner));
    case "match set":
      return [...within(part.subject), ...within(part.ifEmpty), ...within(part.otherwise, part.names)];
    case "test":
      return within(part.subject);
    case "call":
      return [part.callee, ...within(part.argument)];
    case "forall":
      return [...within(part.set), ...within(part.body, [part.name])];
    case "with":
      return within(part.set);
    default:
      return [];
  }
}
