/** What a harness supplies in place of the things that a file only declares. */
import { findIntrinsic } from "../../semantics/ir/intrinsics.js";
import { findRoutine } from "../../semantics/runtime/routines.js";
import {
  type GlobalVariable,
  type Instruction,
  type IrFunction,
  intType,
  isQuad,
  type Module,
  type Operand,
} from "../../syntax/ir.js";
import { workgroupSpace } from "../../syntax/layout.js";
import type { Hardware } from "../../targets/contract/target.js";
import { addressOf, number, zeroed } from "./fixture.js";

export interface Surroundings {
  /** The file's module, with everything defined. */
  readonly module: Module;
  /** The definitions that its assembly lacks. */
  readonly added: Module;
}

function returningZero(declared: IrFunction, before: readonly Instruction[] = []): IrFunction {
  const value = declared.returns.kind === "void" ? undefined : number(declared.returns, 0n);
  return { ...declared, blocks: [{ label: "entry", instructions: [...before, { op: "ret", value }] }] };
}

const isStubbed = ({ name, blocks, variadic, parameters, returns, convention }: IrFunction): boolean =>
  blocks.length === 0 &&
  !variadic &&
  !convention &&
  /^\w+$/.test(name) &&
  [returns, ...parameters.map(({ type }) => type)].every(
    (type) => type.kind !== "struct" && type.kind !== "array" && !isQuad(type),
  ) &&
  !findIntrinsic(name) &&
  !findRoutine(name);

/** A declared function records its arguments and returns zero. A GPU's thread is work-item 0. */
export function surroundingsOf(
  module: Module,
  { target: { gpu } }: Hardware,
  nameFor: (wish: string) => string,
): Surroundings {
  const defined: GlobalVariable[] = [];
  const records: GlobalVariable[] = [];
  const stubs: IrFunction[] = [];
  const globals = module.globals.map((global) => {
    if (global.initial || global.space === workgroupSpace) return global;
    defined.push({ ...global, initial: number(global.type, 0n) });
    return defined[defined.length - 1];
  });
  const functions = module.functions.map((declared) => {
    if (gpu?.threadIndex.test(declared.name)) return returningZero(declared);
    if (!isStubbed(declared)) return declared;
    const parameters = declared.parameters.map((parameter, i) => ({ ...parameter, name: `p${i}` }));
    const stores = parameters.flatMap(({ name, type }, i): Instruction[] => {
      const isFlag = type.kind === "int" && type.bits < 8;
      const given: Operand = { kind: "local", name, type };
      const value: Operand = isFlag ? { kind: "local", name: `${name}.byte`, type: intType(8) } : given;
      records.push(zeroed(nameFor(`${declared.name}_got${i}`), value.type, gpu?.globalSpace ?? 0));
      const widening: Instruction = {
        op: "cast",
        operator: "zext",
        value: given,
        to: intType(8),
        result: `${name}.byte`,
      };
      return [...(isFlag ? [widening] : []), { op: "store", address: addressOf(records[records.length - 1]), value }];
    });
    stubs.push(returningZero({ ...declared, parameters }, stores));
    return stubs[stubs.length - 1];
  });
  return {
    module: { ...module, globals: [...globals, ...records], functions },
    added: { globals: [...defined, ...records], functions: stubs },
  };
}
