/** What an expression of the cat language can be. */
import type { Expression, Pattern, Statement } from "../../syntax/cat/ast.js";
import type { InputError, Span } from "../../syntax/diagnostic.js";
import type { MatrixOperation, Sort, Term } from "./terms.js";

/** While a model is compiled, a set or a relation is a term. On one execution it is bits. */
export type Matrix =
  | { readonly kind: "term"; readonly sort: Sort; readonly term: Term }
  | { readonly kind: "bits"; readonly sort: Sort; readonly bits: Int32Array };

/** Every total order of a set that extends `base`, or every union of such orders of each location's events. */
export interface Orders {
  readonly kind: "orders";
  readonly set: Term;
  readonly base: Term;
  /** The primitive that gave it, and its place. */
  readonly name: string;
  readonly span: Span;
}

export type CatValue =
  | Matrix
  | Orders
  /** These two are a set or a relation, as their use demands. */
  | { readonly kind: "empty" | "universe" }
  | { readonly kind: "event"; readonly id: number }
  | { readonly kind: "tag"; readonly name: string }
  /** `values` is a set of anything but events and their pairs. It is never empty. */
  | { readonly kind: "tuple" | "values"; readonly members: readonly CatValue[] }
  | { readonly kind: "primitive"; readonly name: string }
  | { readonly kind: "function"; readonly parameter: Pattern; readonly body: Expression; readonly scope: Scope }
  | {
      readonly kind: "procedure";
      readonly parameter: Pattern;
      readonly body: readonly Statement[];
      readonly scope: Scope;
    };

export const empty: CatValue = { kind: "empty" };
export const universe: CatValue = { kind: "universe" };

/** A definition that is at fault matters only if it is used, as in herd7. */
export type Bound = CatValue | { readonly kind: "fault"; readonly error: InputError };

/** The names of one definition, within those before it. */
export interface Scope {
  readonly names: ReadonlyMap<string, Bound>;
  readonly outer: Scope | undefined;
}

export function boundIn(innermost: Scope, name: string): Bound | undefined {
  for (let scope: Scope | undefined = innermost; scope; scope = scope.outer) {
    const found = scope.names.get(name);
    if (found) return found;
  }
  return undefined;
}

/** Where sets and relations are computed: on terms, or on the bits of one execution. */
export interface Domain {
  apply(operation: MatrixOperation, sort: Sort, operands: readonly Matrix[]): CatValue;
  /** A set or a relation of that sort, if the value can be one. */
  matrixOf(value: CatValue, sort: Sort, span: Span): Matrix | undefined;
  /** The value with all that this domain knows of its terms put in. */
  known(value: CatValue): CatValue;
  /** The events of a set, or the pairs of a relation. */
  membersOf(matrix: Matrix & { kind: "bits" }): CatValue[];
  singleton(row: number, column: number, sort: Sort): CatValue;
  /** What only this domain can compute. Nothing, if that needs an execution. */
  primitive(name: string, operands: readonly CatValue[], span: Span): CatValue | undefined;
}

export function isSymbolic(value: CatValue): boolean {
  return value.kind === "term" || value.kind === "orders" || ("members" in value && value.members.some(isSymbolic));
}

/** Equal for equal values that are not symbolic. */
export function keyOf(value: CatValue): string {
  if (value.kind === "bits") return `${value.sort[0]}${value.bits.join()}`;
  if (value.kind === "tuple") return `(${value.members.map(keyOf).join(" ")})`;
  if (value.kind === "values") return `{${value.members.map(keyOf).sort().join(" ")}}`;
  return "id" in value ? `e${value.id}` : "name" in value ? `'${value.name}` : value.kind;
}

export function describe(value: CatValue): string {
  if (value.kind === "term" || value.kind === "bits") return value.sort === "set" ? "a set of events" : "a relation";
  const words = {
    empty: "the empty set",
    universe: "the set of all",
    event: "an event",
    orders: "a set of relations",
    values: "a set of values",
    primitive: "a function",
  };
  return value.kind in words ? words[value.kind as keyof typeof words] : `a ${value.kind}`;
}
