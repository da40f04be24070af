/**
 * The cells that are checked in every configuration. Operation, order, type and whether the result is used are crossed
 * in full. Each further trait is crossed with operation and type, and with order where compilers are known to look at both.
 */
import type { Ordering, UpdateOperator } from "../../syntax/ir.js";
import { workgroupSpace } from "../../syntax/layout.js";
import type { Hardware } from "../../targets/contract/target.js";
import { operatorsFor, type Profile } from "../generate/profile.js";
import { integerTypes, isFloat, type ScalarType, widthOf } from "../generate/spec.js";
import { bitsOfCell, type Cell, type CellType } from "./cell.js";

const updateOrders: readonly Ordering[] = ["monotonic", "acquire", "release", "acq_rel", "seq_cst"];
const failureOrders: readonly Ordering[] = ["monotonic", "acquire", "seq_cst"];
const accessOrders = {
  load: ["unordered", "monotonic", "acquire", "seq_cst"],
  store: ["unordered", "monotonic", "release", "seq_cst"],
} as const;

/** One that an addressing mode may hold, one below the base, and one that few can. */
const offsets = [48, 32, -16, 4112];

/** The operands with which an update changes nothing, or always leaves one value. Compilers turn those into other operations. */
function specialOperands(operator: UpdateOperator, bits: number): bigint[] {
  const sign = 1n << BigInt(bits - 1);
  const special: Partial<Record<UpdateOperator, bigint[]>> = {
    add: [0n],
    sub: [0n],
    xor: [0n],
    or: [0n, -1n],
    and: [0n, -1n],
    umax: [0n],
    umin: [-1n],
    max: [sign],
    min: [sign - 1n],
    fadd: [sign],
    fsub: [0n],
  };
  return special[operator] ?? [];
}

function* updates(operator: UpdateOperator, type: ScalarType): Generator<Cell> {
  const bits = widthOf(type);
  const base = { kind: "atomicrmw", operator, type } as const;
  const special = specialOperands(operator, bits);
  for (const operand of [undefined, ...special])
    for (const order of updateOrders)
      for (const use of ["value", "unused"] as const) yield { ...base, order, operand, use };
  if (isFloat(type)) return;
  const constants = [0n, 1n, -1n, 1n << BigInt(bits - 1)].filter((operand) => !special.includes(operand));
  for (const operand of constants) {
    yield { ...base, order: "monotonic", operand };
    yield { ...base, order: "seq_cst", operand, use: "unused" };
  }
  // Where nothing differs between a GPU's lanes, a compiler may take the loop's value for a constant.
  if (bits === 16) yield { ...base, order: "monotonic", operand: 2n, address: "global" };
  if (bits < 64) {
    for (const [operand, use] of [
      ["signext", "sext"],
      ["zeroext", "zext"],
    ] as const)
      yield { ...base, order: "monotonic", operand, use };
  }
  if (!["add", "sub", "and", "or", "xor"].includes(operator)) return;
  for (const use of ["zero", "sign"] as const)
    for (const operand of [undefined, 1n]) yield { ...base, order: "acq_rel", operand, use };
  if (operator !== "add" && operator !== "sub")
    yield { ...base, order: "acquire", operand: operator === "and" ? ~4n : 4n, use: "bit" };
}

function* exchanges(type: CellType, bits: number): Generator<Cell> {
  const base = { kind: "cmpxchg", type } as const;
  for (const weak of [false, true])
    for (const order of updateOrders)
      for (const failureOrder of failureOrders)
        for (const use of ["value", "flag", "unused"] as const)
          if (type !== "ptr" || (use === "value" && !weak)) yield { ...base, weak, order, failureOrder, use };
  if (type === "ptr") return;
  const relaxed = { ...base, order: "monotonic", failureOrder: "monotonic" } as const;
  for (const use of ["value", "flag"] as const) {
    for (const expected of [0n, 1n, -1n, 1n << BigInt(bits - 1)]) yield { ...relaxed, expected, use };
    yield { ...relaxed, order: "seq_cst", failureOrder: "seq_cst", operand: 0n, use };
    if (bits < 64) for (const operand of ["signext", "zeroext"] as const) yield { ...relaxed, operand, use };
  }
  if (bits < 64) for (const use of ["sext", "zext"] as const) yield { ...relaxed, use };
  for (const operand of [undefined, 1n]) yield { ...relaxed, operand, use: "kept flag" };
  for (const expected of [undefined, 0n]) yield { ...relaxed, expected, use: "branch" };
}

function* accesses(type: CellType, { isC }: Profile): Generator<Cell> {
  const bits = type.startsWith("i") ? Number(type.slice(1)) : undefined;
  for (const kind of ["load", "store"] as const) {
    for (const order of accessOrders[kind].slice(isC ? 1 : 0)) {
      for (const address of [undefined, "global", ...offsets] as const) yield { kind, type, order, address };
      if (kind === "load") yield { kind, type, order, use: "unused" };
      if (kind === "load" && bits && bits < 64)
        for (const use of ["sext", "zext"] as const) yield { kind, type, order, use };
      if (kind === "store" && bits) for (const operand of [0n, -1n]) yield { kind, type, order, operand };
      if (kind === "store" && bits === 64) yield { kind, type, order, operand: "packed" };
    }
  }
  for (const address of ["global", ...offsets] as const) {
    yield { kind: "atomicrmw", operator: bits ? "add" : "xchg", type, order: "monotonic", address };
    if (bits) yield { kind: "cmpxchg", type, order: "monotonic", failureOrder: "monotonic", address };
  }
}

/** On a GPU each cell is in each address space, and the plainest cells of 32 bits have each scope too. */
function* placed(cell: Cell, { target }: Hardware, { hasWorkgroupMemory, scopes = [] }: Profile): Generator<Cell> {
  const { spaces = [0] } = target.configurations;
  const { kind, operator = "add", type, operand, expected, address, use = "value", order, weak } = cell;
  const isPlain = operand === undefined && expected === undefined && !address && !weak;
  const isTypical = isPlain && ["add", "fadd"].includes(operator) && ["i32", "float", undefined].includes(type);
  // The order does not depend on the arithmetic, so an unusual operator has fewer orders.
  if (target.gpu && kind === "atomicrmw" && operator !== "add" && order !== "monotonic" && order !== "seq_cst") return;
  for (const space of kind === "fence" ? [0] : spaces) {
    if (space === workgroupSpace && !hasWorkgroupMemory) continue;
    const isUniform = space === workgroupSpace && operand !== undefined;
    if (address === "global" && space !== (target.gpu?.globalSpace ?? 0) && !isUniform) continue;
    yield { ...cell, space };
    if (isTypical && (use === "value" || use === "unused"))
      for (const scope of scopes.toReversed()) yield { ...cell, space, scope };
  }
}

export function cellsFor(hardware: Hardware, profile: Profile): Cell[] {
  const { target, layout } = hardware;
  const widest = Math.max(target.widestAtomicBits, target.sequences ? 16 * layout.pointerBytes : 0);
  const floats = profile.types.filter(isFloat);
  const scalars: ScalarType[] = [
    ...integerTypes.filter((type) => widthOf(type) <= widest),
    ...floats,
    ...(floats.includes("half") ? ["bfloat" as const] : []),
  ];
  const cells: Cell[] = [
    ...updateOrders.slice(1).map((order): Cell => ({ kind: "fence", order })),
    ...[...scalars, "ptr" as const].flatMap((type) => [...accesses(type, profile)]),
    ...[...scalars.filter((type) => !isFloat(type)), "ptr" as const].flatMap((type) => [
      ...exchanges(type, bitsOfCell({ type }, hardware)),
    ]),
    ...updateOrders.map((order): Cell => ({ kind: "atomicrmw", operator: "xchg", type: "ptr", order })),
    ...profile.operators.flatMap((operator) =>
      scalars.flatMap((type) => (operatorsFor(profile, type).includes(operator) ? [...updates(operator, type)] : [])),
    ),
  ];
  return cells.flatMap((cell) => [...placed(cell, hardware, profile)]);
}
