/** A lowering is plain data, so that it survives JSON. `docs/lowerings.md` describes the tables. */
import type { Instruction } from "../../syntax/ir.js";

/** Lines of assembly with `{placeholders}`. */
export type Sequence = readonly string[];

/** Each key is a selector, such as `acquire` or `xchg i8 i16 unused`. The most specific row that matches is used. */
export type Rows = Readonly<Record<string, Sequence>>;

export const atomicOperations = ["load", "store", "fence", "atomicrmw", "cmpxchg"] as const;
export type AtomicOperation = (typeof atomicOperations)[number];

/** The rows of each operation. Any other entry is a part, which a sequence includes as `{name}`. */
export type Table = Readonly<Record<AtomicOperation, Rows> & Record<string, Rows>>;

/** A pattern for a line with a barrier or an annotation, and what may replace the match. An empty line is dropped. */
export type Weaker = readonly [pattern: string, ...replacements: string[]];

export interface Lowering {
  readonly name: string;
  readonly description: string;
  /** The target whose code generator lowers all that is not in the table. */
  readonly target: string;
  /** What its machine needs, as `--mcpu` and `--mattr` have it. */
  readonly cpu?: string;
  readonly features?: string;
  /** On a machine with all these features, it is the standard lowering. */
  readonly standardWith?: readonly string[];
  readonly table: Table;
  readonly weaker: readonly Weaker[];
}

/** One lowering, or one for each atomic operation. */
export type LoweringChoice = Lowering | ((instruction: Instruction) => Lowering);
