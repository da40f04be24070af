/** The C of the Linux kernel's litmus tests. As in herd7, it has no types: every value is a number or an address. */
import type { Span } from "../diagnostic.js";

export type Expression = { readonly span: Span } & (
  | { readonly kind: "number"; readonly value: bigint }
  | { readonly kind: "name"; readonly name: string }
  /** `*p` */
  | { readonly kind: "contents"; readonly address: Expression }
  | { readonly kind: "binary"; readonly operator: string; readonly left: Expression; readonly right: Expression }
  /** An operator alone, as the argument of `__atomic_op`. */
  | { readonly kind: "operator"; readonly operator: string }
  | Call
);

/** Of a macro, or of a primitive such as `__load{once}(*p)`. */
export interface Call {
  readonly kind: "call";
  readonly span: Span;
  readonly name: string;
  readonly tags: readonly string[];
  readonly operands: readonly Expression[];
}

export type Statement = { readonly span: Span } & (
  | { readonly kind: "evaluate"; readonly value: Expression }
  | { readonly kind: "assign"; readonly target: Expression; readonly value: Expression }
  | {
      readonly kind: "if";
      readonly condition: Expression;
      readonly ifTrue: readonly Statement[];
      readonly ifFalse: readonly Statement[];
    }
  | { readonly kind: "while"; readonly condition: Expression; readonly body: readonly Statement[] }
);

/** A line of a `.def` file. */
export interface Macro {
  readonly parameters: readonly string[];
  readonly body: Expression | readonly Statement[];
}

export interface KernelFunction {
  readonly name: string;
  readonly span: Span;
  /** Each is the address of the location of its name. */
  readonly parameters: readonly string[];
  readonly body: readonly Statement[];
}
