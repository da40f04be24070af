/** Choosing among a target's lowerings, and deriving one from another. */

import { unknownName } from "../../syntax/unknown-name.js";
import type { Lowering, Rows } from "../contract/lowering.js";
import type { Hardware, Target } from "../contract/target.js";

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
