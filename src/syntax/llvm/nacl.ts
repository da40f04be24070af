/** The meaning of the `llvm.nacl.atomic.*` intrinsics, as Subzero reads them (IceIntrinsics.cpp). */
import { InputError, listWithOr, notModelled } from "../diagnostic.js";
import type { Instruction, Module, Operand, Operation, Ordering, Type, UpdateOperator } from "../ir.js";
import { orderingsOfC } from "../orderings.js";
import { intConstant, resultTypeOf, sameType } from "../typing.js";

const prefix = "llvm.nacl.atomic.";

/** By code, from 1. */
const operators: readonly UpdateOperator[] = ["add", "sub", "or", "and", "xor", "xchg"];
const orderNames = ["relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"];
const anyOrder = [1, 2, 3, 4, 5, 6];
const lockFreeSizes = [1n, 2n, 4n, 8n];

/** Each letter is an argument: an address, a value of the overloaded type, or a code. */
const signatures: Readonly<Record<string, string>> = {
  load: "ac",
  store: "vac",
  rmw: "cavc",
  cmpxchg: "avvcc",
  fence: "c",
  "fence.all": "",
  "is.lock.free": "ca",
};

function codeOf(operand: Operand, what: string): number {
  if (operand.kind !== "constant") throw new InputError(undefined, `${what} must be a constant`);
  return Number(operand.bits);
}

/** Subzero's check since it dropped the PNaCl ABI, whose own filter admits only codes 3 to 6. */
function orderOf(operand: Operand, what: string, valid: readonly number[]): Ordering {
  const code = codeOf(operand, what);
  if (valid.includes(code)) return orderingsOfC[code - 1];
  const describe = (known: number): string => `${known} (${orderNames[known - 1] ?? "invalid"})`;
  throw new InputError(undefined, `${what} cannot be ${describe(code)}`, {
    help: `use ${listWithOr(valid.map(describe))}`,
  });
}

function fitsSignature(values: readonly Operand[], signature: string, bits: number): boolean {
  const fits = ({ type }: Operand, index: number): boolean =>
    signature[index] === "a"
      ? type.kind === "pointer" || type.kind === "int"
      : type.kind === "int" && type.bits === (signature[index] === "v" ? bits : 32);
  return values.length === signature.length && values.every(fits);
}

function operationOf(name: string, type: Type, values: readonly Operand[]): Operation | undefined {
  const what = `the order of ${prefix}${name}`;
  switch (name) {
    case "load":
      return { op: "load", type, address: values[0], order: orderOf(values[1], what, [1, 2, 3, 6]) };
    case "store":
      return { op: "store", value: values[0], address: values[1], order: orderOf(values[2], what, [1, 4, 6]) };
    case "rmw": {
      const code = codeOf(values[0], `the operation of ${prefix}rmw`);
      const operator = operators[code - 1];
      if (!operator) throw new InputError(undefined, `${prefix}rmw has no operation ${code}`, { help: "use 1 to 6" });
      return {
        op: "atomicrmw",
        operator,
        address: values[1],
        value: values[2],
        order: orderOf(values[3], what, anyOrder),
      };
    }
    case "cmpxchg": {
      const [address, expected, value, success, failure] = values;
      const order = orderOf(success, what, anyOrder);
      const valid = order === "release" ? [1] : [1, 2, 3, 6].filter((code) => code <= codeOf(success, what));
      const failureOrder = orderOf(failure, `the failure order of this ${prefix}cmpxchg`, valid);
      return { op: "cmpxchg", address, expected, value, order, failureOrder };
    }
    case "fence": {
      const order = orderOf(values[0], what, anyOrder);
      return order === "monotonic" ? undefined : { op: "fence", order };
    }
    case "fence.all":
      return { op: "fence", order: "seq_cst" };
    default: {
      const size = BigInt(codeOf(values[0], `the size given to ${prefix}${name}`));
      return { op: "freeze", value: intConstant(1, lockFreeSizes.includes(size) ? 1 : 0) };
    }
  }
}

function expandCall(call: Instruction & { op: "call" }, callee: string, fresh: () => string): Instruction[] {
  const [, name, width] = /^(.*?)(?:\.i(8|16|32|64))?$/s.exec(callee.slice(prefix.length)) ?? [];
  if (!Object.hasOwn(signatures, name)) throw notModelled(`the intrinsic ${callee}`);
  const signature = signatures[name];
  const mismatch = (): InputError => new InputError(undefined, `this call does not fit the signature of ${callee}`);
  const bits = Number(width);
  if (!fitsSignature(call.arguments, signature, bits) || (name === "load" && !width)) throw mismatch();

  const { result, span, debug } = call;
  const expansion: Instruction[] = [];
  const emit = (operation: Operation): Operand => {
    const temporary = fresh();
    expansion.push({ ...operation, result: temporary, span, debug });
    return { kind: "local", type: resultTypeOf(operation), name: temporary };
  };
  // Inside Subzero an address is an i32.
  const values = call.arguments.map((value, index) =>
    signature[index] === "a" && value.type.kind === "int"
      ? emit({ op: "cast", operator: "inttoptr", value, to: { kind: "pointer", space: 0 } })
      : value,
  );
  let operation = operationOf(name, { kind: "int", bits }, values);
  if (!operation) return expansion;
  if (operation.op === "cmpxchg") operation = { op: "extractvalue", aggregate: emit(operation), indices: [0] };
  if (!sameType(resultTypeOf(operation), call.type)) throw mismatch();
  return [...expansion, { ...operation, result, span, debug }];
}

/** Rewrites the intrinsics as ordinary atomics. A module without them comes back as it is. */
export function expandNaclIntrinsics(module: Module): Module {
  const kept = module.functions.filter(({ name }) => !name.startsWith(prefix));
  if (kept.length === module.functions.length) return module;
  let count = 0;
  const fresh = (): string => `nacl.${count++}`;
  const expand = (instruction: Instruction): Instruction[] => {
    if (instruction.op !== "call" || instruction.callee.kind !== "global") return [instruction];
    if (!instruction.callee.name.startsWith(prefix)) return [instruction];
    try {
      return expandCall(instruction, instruction.callee.name, fresh);
    } catch (error) {
      throw error instanceof InputError ? error.at(instruction.span) : error;
    }
  };
  const functions = kept.map((definition) => ({
    ...definition,
    blocks: definition.blocks.map(({ label, instructions }) => ({ label, instructions: instructions.flatMap(expand) })),
  }));
  return { ...module, functions };
}
