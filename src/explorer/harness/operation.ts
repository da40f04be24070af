/** Reads `--op` and `--regs`: one atomic operation, and the registers in which a sequence has its operands. */
import { InputError, listWithOr } from "../../syntax/diagnostic.js";
import { floatUpdates, integerUpdates, orderings } from "../../syntax/ir.js";
import { floatBits } from "../../syntax/layout.js";
import { readIr } from "../../syntax/llvm/read.js";
import type { Program } from "../../syntax/program.js";
import { unknownName } from "../../syntax/unknown-name.js";
import type { Holder, NamedRegister, SequenceRegisters } from "../../targets/contract/registers.js";
import type { Hardware } from "../../targets/contract/target.js";
import { hardwareOf } from "../../targets/hardware.js";
import { targets } from "../../targets/registry.js";

/** The roles of each operation's operands, in the order of the IR, and of its results. */
const rolesOf = {
  load: { inputs: ["address"], outputs: ["result"] },
  store: { inputs: ["address", "value"], outputs: [] },
  fence: { inputs: [], outputs: [] },
  atomicrmw: { inputs: ["address", "value"], outputs: ["result"] },
  cmpxchg: { inputs: ["address", "expected", "value"], outputs: ["result", "success"] },
} as const;

const kinds = Object.keys(rolesOf) as (keyof typeof rolesOf)[];
const types = ["i8", "i16", "i32", "i64", "i128", "ptr", "half", "float", "double"];
const operators: readonly string[] = [...integerUpdates, ...floatUpdates];
const extensions = ["signext", "zeroext"];

export interface Operation {
  readonly kind: keyof typeof rolesOf;
  readonly operator?: string;
  readonly orders: readonly string[];
  readonly type?: string;
  readonly extension?: string;
  readonly isWeak: boolean;
}

export function readOperation(text: string): Operation {
  const [first, ...words] = text
    .trim()
    .toLowerCase()
    .split(/[\s,]+/);
  const kind = kinds.find((found) => found === first);
  if (!kind) throw unknownName("operation", first, kinds);
  const groups = {
    order: orderings,
    operator: kind === "atomicrmw" ? operators : [],
    type: kind === "fence" ? [] : types,
    extension: extensions,
    other: ["atomic", ...(kind === "cmpxchg" ? ["weak"] : [])],
  };
  const known: string[] = Object.values(groups).flat();
  const stranger = words.find((word) => !known.includes(word));
  if (stranger !== undefined) throw unknownName(`word of ${kind}`, stranger, known);
  const among = (group: keyof typeof groups, least: number, most = least): string[] => {
    const allowed: readonly string[] = groups[group];
    const found = words.filter((word) => allowed.includes(word));
    if (allowed.length === 0 || (found.length >= least && found.length <= most)) return found;
    throw new InputError(undefined, `--op has ${found.length < least ? `no ${group}` : `too many ${group}s`}`, {
      help: `give ${listWithOr(allowed)}`,
    });
  };
  return {
    kind,
    operator: among("operator", 1)[0],
    orders: among("order", 1, kind === "cmpxchg" ? 2 : 1),
    type: among("type", 1)[0],
    extension: among("extension", 0, 1)[0],
    isWeak: words.includes("weak"),
  };
}

/** `rcx+rbx*4+8`: the base keeps the role of the address, and each other term gets one of its own. */
function termsOf(address: string): [role: string, text: string][] {
  const sum = /^\[?([^+*[\]-]+)(?:\+([^+*[\]\d-][^+*[\]-]*)(?:\*([1248]|16))?)?([+-](?:\d{1,9}|0x[\da-f]{1,7}))?\]?$/;
  const [, ...terms] = sum.exec(address) ?? [];
  if (terms.length === 0) {
    throw new InputError(undefined, `--regs cannot read the address ${address}`, {
      help: "give a base, then any index, then any displacement: rcx, rcx+rbx, rcx+rbx*4+8 or x0+16",
    });
  }
  return ["address", "index", "scale", "displacement"].flatMap((role, i) => (terms[i] ? [[role, terms[i]]] : []));
}

const numberRoles = ["scale", "displacement"];

/** The names of each role's registers, and the numbers of an address. */
export type Roles = ReadonlyMap<string, readonly string[]>;

export function readRoles(text: string, { kind }: Operation): Roles {
  const { inputs, outputs } = rolesOf[kind];
  const known: string[] = [...inputs, ...outputs, "scratch"];
  const roles = new Map<string, string[]>();
  let role: string | undefined;
  for (const item of text.toLowerCase().replace(/[\s%]/g, "").split(",").filter(Boolean)) {
    const equals = item.indexOf("=");
    if (equals < 0 && role !== "scratch") throw new InputError(undefined, `--regs gives ${item} no role`);
    role = equals < 0 ? "scratch" : item.slice(0, equals);
    if (!known.includes(role)) throw unknownName(`role of ${kind}`, role, known);
    if (roles.has(role) && role !== "scratch") throw new InputError(undefined, `--regs gives ${role} twice`);
    const value = item.slice(equals + 1);
    if (role === "address") for (const [part, name] of termsOf(value)) roles.set(part, [name]);
    else roles.set(role, [...(roles.get(role) ?? []), ...value.split(":")]);
  }
  const missing = (kind === "load" ? [...inputs, ...outputs] : inputs).find((name) => !roles.has(name));
  if (missing) throw new InputError(undefined, `--regs does not say which register holds the ${missing}`);
  return roles;
}

const finderOf = (hardware: Hardware): ((name: string) => NamedRegister | undefined) | undefined =>
  hardware.target.sequences?.registers(hardware).find;

/** The one target that has all these registers, and whose addresses fill the address register. */
export function targetOfRoles(roles: Roles): string {
  const fitting = targets
    .map(({ name }) => name)
    .filter((target) => {
      const hardware = hardwareOf({ target });
      const find = finderOf(hardware);
      const isAddress = (name: string): boolean => find?.(name)?.bits === 8 * hardware.layout.pointerBytes;
      return (
        find &&
        [...roles].every(([role, names]) => numberRoles.includes(role) || names.every(find)) &&
        (roles.get("address") ?? []).every(isAddress)
      );
    });
  if (fitting.length === 1) return fitting[0];
  throw new InputError(undefined, "no target is given, and the registers do not tell which is meant", {
    help: `add --target${fitting.length > 0 ? ` ${listWithOr(fitting)}` : ""}`,
  });
}

export const sequenceName = "sequence";

/** A function that does the operation, and where the sequence has that function's arguments and result. */
export interface Sequence {
  readonly program: Program;
  readonly registers: SequenceRegisters;
}

/** By default it is the strongest that the order of success allows. */
export const failureOrderOf = ({ orders: [order, failure] }: Operation): string =>
  failure ?? order.replace("acq_rel", "acquire").replace("release", "monotonic");

function instructionText(operation: Operation, size: number): string {
  const { kind, operator, orders, type, isWeak } = operation;
  const [order, failure] = [orders[0], failureOrderOf(operation)];
  return {
    load: `%result = load atomic ${type}, ptr %address ${order}, align ${size}`,
    store: `store atomic ${type} %value, ptr %address ${order}, align ${size}`,
    fence: `fence ${order}`,
    atomicrmw: `%result = atomicrmw ${operator} ptr %address, ${type} %value ${order}`,
    cmpxchg: `%pair = cmpxchg ${isWeak ? "weak " : ""}ptr %address, ${type} %expected, ${type} %value ${order} ${failure}
  %result = extractvalue { ${type}, i1 } %pair, 0
  %stored = extractvalue { ${type}, i1 } %pair, 1
  %success = zext i1 %stored to i8`,
  }[kind];
}

/** A function has one result, so there is one sequence for each result that has a register. */
export function sequencesOf(operation: Operation, roles: Roles, hardware: Hardware): Sequence[] {
  const { target, layout } = hardware;
  const find = finderOf(hardware);
  if (!find) throw new InputError(undefined, `--op is for the CPU targets, and ${target.name} is none`);
  const { type = "i32" } = operation;
  const wordBits = 8 * layout.pointerBytes;
  const isFloat = Object.hasOwn(floatBits, type);
  const bits = isFloat ? floatBits[type as keyof typeof floatBits] : type === "ptr" ? wordBits : Number(type.slice(1));
  const holderOf = (role: string): Holder => {
    const names = roles.get(role) ?? [];
    const registers = names.map((name) => {
      const found = find(name);
      if (!found) throw new InputError(undefined, `${name || "nothing"}, in --regs, is no register of ${target.name}`);
      return found;
    });
    if (role === "scratch" || names.length === 0) return registers;
    const needed = role === "address" ? wordBits : role === "index" ? 32 : role === "success" ? 8 : bits;
    if (
      names.length !== Math.ceil(needed / wordBits) ||
      names.length > 2 ||
      registers.some((found) => found.bits < Math.min(needed, wordBits))
    ) {
      throw new InputError(undefined, `${names.join(":")} cannot hold the ${role}, of ${needed} bits`, {
        help: needed === 2 * wordBits ? "give a pair of registers as high:low" : undefined,
      });
    }
    return registers;
  };
  const { inputs, outputs } = rolesOf[operation.kind];
  const holders = inputs.map(holderOf);
  const [index] = holderOf("index");
  const [scale = "1", displacement = "+0"] = numberRoles.map((role) => roles.get(role)?.[0]);
  const distance = Number(displacement.slice(1)) * (displacement[0] === "-" ? -1 : 1);
  const addends = index || distance ? { index, scale: Number(scale), displacement: distance } : undefined;
  const operands = [...holders.flat(), ...holderOf("index")];
  if (new Set(operands.map(({ number }) => number)).size < operands.length)
    throw new InputError(undefined, "--regs puts two operands in one register");
  const changed = [...outputs, "scratch"].flatMap(holderOf);
  const extension = operation.extension ?? (bits === 32 && target.signExtendsUnsigned ? "signext" : "");
  // A float travels as its bits, so that it arrives in the registers of integers.
  const carrier = isFloat ? `i${bits}` : type;
  const isCast = (role: string): boolean => isFloat && role !== "address";
  const parameters = inputs.map((role) =>
    role === "address"
      ? "ptr %address"
      : `${carrier} ${type === "ptr" ? "" : extension} %${role}${isCast(role) ? ".bits" : ""}`,
  );
  const given = outputs.filter((role) => roles.has(role));
  return (given.length > 0 ? given : [undefined]).map((output) => {
    const returns = output === "success" ? "i8" : output ? carrier : "void";
    const lines = [
      ...inputs.filter(isCast).map((role) => `%${role} = bitcast ${carrier} %${role}.bits to ${type}`),
      instructionText(operation, bits / 8),
      ...(output && isFloat ? [`%result.bits = bitcast ${type} %result to ${carrier}`] : []),
      `ret ${returns}${output ? ` %${output}${isFloat ? ".bits" : ""}` : ""}`,
    ];
    const head = `define ${output === "result" ? (operation.extension ?? "") : ""} ${returns} @${sequenceName}(${parameters.join(", ")})`;
    return {
      program: readIr({ file: "--op", text: `${head} {\n  ${lines.join("\n  ")}\n}\n` }),
      registers: { arguments: holders, addends, result: output && holderOf(output), changed },
    };
  });
}
