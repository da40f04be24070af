/** One cell of the matrix, and the function that stands for it. */
import type { IrFunction, Module, Ordering, UpdateOperator } from "../../syntax/ir.js";
import { floatBits, workgroupSpace } from "../../syntax/layout.js";
import { defaultLimits } from "../../syntax/limits.js";
import { readModule } from "../../syntax/llvm/read.js";
import type { Hardware } from "../../targets/contract/target.js";
import type { OperationKind, ScalarType } from "../generate/spec.js";

export type CellType = ScalarType | "ptr";

/**
 * What becomes of the result. `zero` and `sign` test the new value, and `bit` one bit of the old one. `flag` is whether
 * a `cmpxchg` stored, and `kept flag` is that, used after a second one. `branch` jumps on whether it read what it expected.
 */
export type Use = "value" | "unused" | "sext" | "zext" | "zero" | "sign" | "bit" | "flag" | "kept flag" | "branch";

export interface Cell {
  readonly kind: OperationKind;
  readonly operator?: UpdateOperator;
  readonly order: Ordering;
  readonly failureOrder?: Ordering;
  readonly weak?: boolean;
  /** A fence has none. */
  readonly type?: CellType;
  /** By default a register with garbage above it. `packed` is made of an integer and a float. */
  readonly operand?: bigint | "signext" | "zeroext" | "packed";
  /** For a `cmpxchg` that compares with a constant. */
  readonly expected?: bigint;
  readonly use?: Use;
  /** By default a parameter. A number is added to it. */
  readonly address?: number | "global";
  readonly scope?: string;
  readonly space?: number;
}

export function bitsOfCell({ type = "i32", space = 0 }: Pick<Cell, "type" | "space">, { layout }: Hardware): number {
  if (type === "ptr") return 8 * (layout.spacePointerBytes?.[space] ?? layout.pointerBytes);
  return type.startsWith("i") ? Number(type.slice(1)) : floatBits[type as keyof typeof floatBits];
}

/** Such as `atomicrmw umax`. */
export const operationOf = ({ kind, operator }: Cell): string => (operator ? `${kind} ${operator}` : kind);

/** Whether it has nothing beyond an operation, an order, a type and whether its result is used. */
export const isPlain = ({ weak, operand, expected, address, scope, use = "value" }: Cell): boolean =>
  !weak &&
  [operand, expected, address, scope].every((trait) => trait === undefined) &&
  ["value", "unused"].includes(use);

/** How many of its traits are not the plainest. */
export function intricacyOf(cell: Cell): number {
  const { weak, operand, expected, use = "value", address, scope, type = "i32", order } = cell;
  const traits = [weak, operand, expected, address, scope].filter((trait) => trait !== undefined && trait !== false);
  return 2 * traits.length + +(use !== "value") + +(type !== "i32") + +(order !== "monotonic");
}

export interface Convention {
  readonly hardware: Hardware;
  /** Whether a `float` or `double` is passed as one. A float of 16 bits never is, since compilers disagree on how. */
  readonly passesFloats: boolean;
}

const newValues: Readonly<Partial<Record<UpdateOperator, string>>> = {
  add: "add",
  sub: "sub",
  and: "and",
  or: "or",
  xor: "xor",
};

function textOf(cell: Cell, name: string, { hardware, passesFloats }: Convention): string {
  const {
    kind,
    operator,
    order,
    failureOrder,
    weak,
    type = "i32",
    operand,
    expected,
    address,
    scope,
    space = 0,
  } = cell;
  const { use = kind === "store" ? "unused" : "value" } = cell;
  const orders = `${scope ? `syncscope("${scope}") ` : ""}${order}${failureOrder ? ` ${failureOrder}` : ""}`;
  if (kind === "fence") return `define void @${name}() {\nfence ${orders}\nret void\n}`;
  const bits = bitsOfCell({ type }, hardware);
  const wordBits = hardware.target.gpu ? 32 : 8 * hardware.layout.pointerBytes;
  const integer = `i${bits}`;
  const carrier = type === "ptr" || (passesFloats && bits > 16) ? type : integer;
  const pointer = space ? `ptr addrspace(${space})` : "ptr";
  const parameters = address === "global" ? [] : [`${pointer} %p`];
  const lines: string[] = [];
  const define = (local: string, text: string): string => {
    lines.push(`%${local} = ${text}`);
    return `%${local}`;
  };
  const input = (local: string, given: Cell["operand"]): string => {
    if (typeof given === "bigint")
      return type === integer
        ? `${BigInt.asIntN(bits, given)}`
        : define(local, `bitcast ${integer} ${BigInt.asIntN(bits, given)} to ${type}`);
    if (given === "packed") {
      parameters.push("i32 %low", "float %high");
      define("high.bits", "bitcast float %high to i32");
      define("high.wide", "zext i32 %high.bits to i64");
      return define(
        local,
        `or i64 ${define("low.wide", "zext i32 %low to i64")}, ${define("up", "shl i64 %high.wide, 32")}`,
      );
    }
    const passed = type === integer && bits < wordBits && !given ? `i${bits < 32 ? 32 : wordBits}` : carrier;
    parameters.push(`${passed} ${given ?? ""} %${local}${passed === type ? "" : ".in"}`);
    return passed === type
      ? `%${local}`
      : define(local, `${type === integer ? "trunc" : "bitcast"} ${passed} %${local}.in to ${type}`);
  };
  const global =
    address === "global"
      ? `@${name}_x = addrspace(${space}) global ${integer} ${space === workgroupSpace ? "poison" : 0}, align ${Math.max(4, bits / 8)}\n`
      : "";
  const at = global
    ? `@${name}_x`
    : address
      ? define("q", `getelementptr ${Number(address) % 3 ? "" : "inbounds"} i8, ${pointer} %p, i32 ${address}`)
      : "%p";
  const access = `${orders}, align ${bits / 8}`;
  const compared =
    kind === "cmpxchg" ? input("expected", expected ?? (typeof operand === "string" ? operand : undefined)) : "";
  const value = kind === "load" ? "" : input("value", operand);
  const exchange = (local: string, place: string, against = compared): string =>
    define(local, `cmpxchg ${weak ? "weak " : ""}${pointer} ${place}, ${type} ${against}, ${type} ${value} ${access}`);
  if (kind === "load") define("old", `load atomic ${type}, ${pointer} ${at} ${access}`);
  else if (kind === "store") lines.push(`store atomic ${type} ${value}, ${pointer} ${at} ${access}`);
  else if (kind === "atomicrmw") define("old", `atomicrmw ${operator} ${pointer} ${at}, ${type} ${value} ${access}`);
  else exchange("pair", at);
  if (use === "kept flag") {
    parameters.push(`${pointer} %second`);
    exchange("later", "%second", "-1");
  }
  if (kind === "cmpxchg" && use !== "unused")
    define("old", `extractvalue { ${type}, i1 } %pair, ${+use.endsWith("flag")}`);
  const asFlag = (condition: string): [string, string] => ["i32", define("result", `zext i1 ${condition} to i32`)];
  const updated = (): string => define("new", `${newValues[operator ?? "add"]} ${type} %old, ${value}`);
  const extended = (): [string, string] => ["i64", define("result", `${use} ${type} %old to i64`)];
  const results: Record<Use, () => [type: string, value: string]> = {
    unused: () => ["void", ""],
    value: () => [carrier, carrier === type ? "%old" : define("result", `bitcast ${type} %old to ${carrier}`)],
    sext: extended,
    zext: extended,
    zero: () => asFlag(define("test", `icmp eq ${type} ${updated()}, 0`)),
    sign: () => asFlag(define("test", `icmp slt ${type} ${updated()}, 0`)),
    bit: () => asFlag(define("test", `icmp ne ${type} ${define("bit", `and ${type} %old, 4`)}, 0`)),
    flag: () => asFlag("%old"),
    // A flag that is stored is computed later than one that is returned.
    "kept flag": () => {
      parameters.push(`${pointer} %out`);
      lines.push(`store i8 ${define("byte", "zext i1 %old to i8")}, ${pointer} %out, align 1`);
      return ["void", ""];
    },
    branch: () => {
      const test = define("test", `icmp eq ${type} %old, ${compared}`);
      lines.push(`br i1 ${test}, label %same, label %other`, "same:", "ret i32 3", "other:");
      return ["i32", "5"];
    },
  };
  const [returns, result] = results[use]();
  return `${global}define ${returns} @${name}(${parameters.join(", ")}) {\nentry:\n${lines.join("\n")}\nret ${returns} ${result}\n}`;
}

export interface CellFunction {
  readonly cell: Cell;
  readonly definition: IrFunction;
  /** The function, and its global if it has one. */
  readonly module: Module;
}

export function functionOf(cell: Cell, name: string, convention: Convention): CellFunction {
  const module = readModule({ file: `${name}.ll`, text: textOf(cell, name, convention) }, defaultLimits);
  // Its place in workgroup memory must not depend on which cells are compiled with it.
  const globals = module.globals.map((global) =>
    global.space === workgroupSpace ? { ...global, pinnedAt: 0 } : global,
  );
  return { cell, definition: module.functions[0], module: { ...module, globals } };
}
