/** A litmus test as data. Instructions and register names are as the file spells them; a target decodes them. */

import type { Proposition, Term } from "../condition.js";
import type { SourceText, Span } from "../diagnostic.js";
import type { Placement } from "../program.js";

export const architectures = ["X86", "X86_64", "AArch64", "RISCV", "PPC", "ARM", "PTX", "C"] as const;
export type Architecture = (typeof architectures)[number];

export interface LitmusType {
  /** "pointer" for `int *p`, `intptr_t` and the like, whose width is the architecture's. */
  readonly bits: number | "pointer";
  readonly signed: boolean;
}

/** The type of every register and location that declares none, on every architecture. */
export const defaultLitmusType: LitmusType = { bits: 32, signed: true };

/** A number is as written: it may be negative, and is not yet cut to its type. */
export type InitialValue = Exclude<Term, { kind: "name" }>;

export interface InitialLocation {
  readonly name: string;
  /** Of an array, the type of an element. Absent if none is declared. */
  readonly type?: LitmusType;
  /** The length of an array. */
  readonly count?: number;
  /** Absent means zero. */
  readonly value?: InitialValue;
  readonly span: Span;
}

export interface InitialRegister {
  /** Absent for a symbolic register, which belongs to the thread that uses it. */
  readonly thread?: number;
  /** `X1`, `a0`, or with its sigil `%x0`. */
  readonly name: string;
  readonly type?: LitmusType;
  readonly value?: Exclude<InitialValue, { kind: "array" }>;
  readonly span: Span;
}

/** One instruction with the labels before it. The text is empty only for labels at the end of a thread. */
export interface Cell {
  readonly labels: readonly string[];
  readonly text: string;
  readonly span: Span;
}

/** Offsets into a source text. */
export interface TextRange {
  readonly start: number;
  readonly end: number;
}

export type Quantifier = "exists" | "~exists" | "forall";

export interface LitmusTest {
  readonly source: SourceText;
  readonly architecture: Architecture;
  readonly name: string;
  /** The `Key=value` lines, such as `Hash` and `Unroll`. */
  readonly info: ReadonlyMap<string, string>;
  /** Only the locations that the initial state lists. All others are zero. */
  readonly memory: readonly InitialLocation[];
  readonly registers: readonly InitialRegister[];
  /** The code of each thread of an assembly test; empty for a C test. */
  readonly threads: readonly (readonly Cell[])[];
  /** Where the threads of a PTX test run. */
  readonly placement?: readonly Placement[];
  /** The functions of a C test, in the stretches between `(* *)` comments; empty for an assembly test. */
  readonly functions: readonly TextRange[];
  /** What `locations [...]` adds to a state. Here and in propositions, names are `x`, `t[1]`, `0:X1` or `%x0`. */
  readonly locations: readonly string[];
  readonly filter?: Proposition;
  readonly quantifier: Quantifier;
  readonly condition: Proposition;
  /** Where the final section starts, for messages about its names. */
  readonly conditionSpan: Span;
}
