/** A lowering is plain data, so that it survives JSON. `docs/lowerings.md` describes the tables. */
import { unknownName } from "../../syntax/unknown-name.js";
import type { Hardware, Target } from "../contract/target.js";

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

export interface LoweringChanges {
  readonly name?: string;
  readonly description?: string;
  readonly cpu?: string;
  /** Added to those of the base. */
  readonly features?: string;
  readonly table?: Readonly<Record<string, Rows>>;
}

/** A lowering that differs from `base` in the given rows. Among equally specific rows, the new ones win. */
export function extend(base: Lowering, changes: LoweringChanges): Lowering {
  const table = { ...base.table };
  for (const [entry, rows] of Object.entries(changes.table ?? {})) {
    const kept = Object.entries(table[entry] ?? {}).filter(([selector]) => !Object.hasOwn(rows, selector));
    table[entry] = { ...Object.fromEntries(kept), ...rows };
  }
  const cpu = changes.cpu ?? base.cpu;
  const features = [base.features, changes.features].filter(Boolean).join(",");
  return {
    name: changes.name ?? `${base.name}-changed`,
    description: changes.description ?? `${base.name}, with changes`,
    target: base.target,
    ...(cpu && { cpu }),
    ...(features && { features }),
    table,
    weaker: base.weaker,
  };
}

export function standardLowering({ target, features }: Hardware): Lowering {
  const fitting = target.lowerings.findLast(({ standardWith }) => standardWith?.every((name) => features.has(name)));
  return fitting ?? target.lowerings[0];
}

/** A built-in lowering. The target's own name stands for the standard one of its default machine. */
export function findLowering(target: Target, name: string): Lowering {
  const found = name === target.name ? target.lowerings[0] : target.lowerings.find((other) => other.name === name);
  if (found) return found;
  const known = target.lowerings.map((other) => other.name);
  throw unknownName(`${target.name} lowering`, name, known);
}
