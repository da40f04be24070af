/** A generated program as plain data: straight lines of atomics over a few places. It is what shrinks. */
import type { FloatFormat, Ordering, UpdateOperator } from "../../syntax/ir.js";
import { floatBits } from "../../syntax/layout.js";
import type { Placement } from "../../syntax/program.js";

export const integerTypes = ["i8", "i16", "i32", "i64", "i128"] as const;
const floatTypes = ["half", "bfloat", "float", "double"] as const;
export type ScalarType = (typeof integerTypes | typeof floatTypes)[number];

export const scalarTypes: readonly ScalarType[] = [...integerTypes, ...floatTypes];

/** A table with an entry for each type. */
export const forEachType = <Entry>(entryOf: (type: ScalarType) => Entry): Readonly<Record<ScalarType, Entry>> =>
  Object.fromEntries(scalarTypes.map((type) => [type, entryOf(type)])) as Record<ScalarType, Entry>;

export const isFloat = (type: ScalarType): type is ScalarType & FloatFormat => type[0] !== "i";
export const widthOf = (type: ScalarType): number => (isFloat(type) ? floatBits[type] : Number(type.slice(1)));

/** A global. With several initial values it is an array, whose lanes are locations of their own. */
export interface SpecLocation {
  readonly type: ScalarType;
  readonly initial: readonly bigint[];
  readonly isPerWorkgroup?: boolean;
}

export type OperationKind = "load" | "store" | "atomicrmw" | "cmpxchg" | "fence";

export interface SpecOperation {
  readonly kind: OperationKind;
  /** A fence has none: -1. */
  readonly place: number;
  readonly lane: number;
  /** Absent for a load or store that is not atomic. */
  readonly order?: Ordering;
  readonly failureOrder?: Ordering;
  readonly weak?: boolean;
  readonly operator?: UpdateOperator;
  readonly value?: bigint;
  readonly expected?: bigint;
  /** How its result is observed, if not as it is. `flag` is whether a `cmpxchg` stored. */
  readonly result?: "unused" | "sext" | "zext" | "flag";
  /** Its operands are loaded from memory, where a compiler cannot see them. */
  readonly opaque?: boolean;
  /** Its address is a pointer in memory plus this many bytes. */
  readonly offset?: number;
  /** On the latest earlier atomic read. Under `control` it runs only if that read gave `guard`. */
  readonly dependency?: "address" | "data" | "control";
  readonly guard?: bigint;
  readonly scope?: string;
  /** In a mix, the second lowering lowers it. */
  readonly isSecond?: boolean;
}

export interface TestSpec {
  readonly places: readonly SpecLocation[];
  readonly threads: readonly (readonly SpecOperation[])[];
  /** For a GPU, whose globals are in address space 1 or in workgroup memory. */
  readonly placement?: readonly Placement[];
}

export const reads = ({ kind }: Pick<SpecOperation, "kind">): boolean => kind !== "store" && kind !== "fence";
export const operationCount = ({ threads }: TestSpec): number => threads.reduce((sum, steps) => sum + steps.length, 0);

/** Every step is made here, so that all have one shape in memory. */
export function operationOf(step: SpecOperation, changes?: Partial<SpecOperation>): SpecOperation {
  const { kind, place, lane, order, failureOrder, weak, operator, value, expected, result } = step;
  const { opaque, offset, dependency, guard, scope, isSecond } = step;
  const copy = {
    kind,
    place,
    lane,
    order,
    failureOrder,
    weak,
    operator,
    value,
    expected,
    result,
    opaque,
    offset,
    dependency,
    guard,
    scope,
    isSecond,
  } satisfies Record<keyof SpecOperation, unknown>;
  return changes ? Object.assign(copy, changes) : copy;
}

/** The step that a dependency of this one is on. */
export function dependencySource(
  { places }: Pick<TestSpec, "places">,
  steps: readonly SpecOperation[],
  index: number,
): number {
  for (let i = index - 1; i >= 0; i--) {
    const step = steps[i];
    const isPlainResult = reads(step) && step.result !== "unused" && step.dependency !== "control";
    if (isPlainResult && step.order && !isFloat(places[step.place].type)) return i;
  }
  return -1;
}
