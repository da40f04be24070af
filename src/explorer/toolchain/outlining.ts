/** Mixes two compilers as a linker would: the operations of the second become functions in a file of their own. */
import {
  type Instruction,
  type IrFunction,
  intType,
  type MemoryOperation,
  type Operand,
  pointerType,
  type Type,
  voidType,
} from "../../syntax/ir.js";
import type { Program } from "../../syntax/program.js";
import { namesUsedIn } from "../harness/uses.js";

export const isAtomic = (instruction: Instruction): instruction is Instruction & MemoryOperation =>
  "order" in instruction && instruction.order !== undefined;

function outline(
  operation: Instruction & MemoryOperation,
  name: string,
  isUsed: boolean,
): { callee: IrFunction; call: Instruction[] } {
  const fields = (["address", "expected", "value"] as const).filter((field) => field in operation);
  const values = fields.map((field) => (operation as unknown as Record<string, Operand>)[field]);
  const local = (localName: string, type: Type): Operand => ({ kind: "local", name: localName, type });
  const type =
    !isUsed || operation.op === "store" || operation.op === "fence"
      ? voidType
      : operation.op === "load"
        ? operation.type
        : operation.value.type;
  const inner = {
    ...operation,
    ...Object.fromEntries(fields.map((field, i) => [field, local(field, values[i].type)])),
    result: operation.result && "seen",
  };
  const body: Instruction[] = [operation.op === "cmpxchg" ? ({ ...inner, weak: false } as Instruction) : inner];
  const pair: Type = { kind: "struct", fields: [type, intType(1)], packed: false };
  const returnsOld = operation.op === "cmpxchg" && isUsed;
  if (returnsOld) body.push({ op: "extractvalue", aggregate: local("seen", pair), indices: [0], result: "old" });
  body.push({ op: "ret", value: type.kind === "void" ? undefined : local(returnsOld ? "old" : "seen", type) });
  const callee = {
    name,
    returns: type,
    parameters: fields.map((field, i) => ({ name: field, type: values[i].type })),
    blocks: [{ label: "entry", instructions: body }],
  };
  const { result } = operation;
  const call: Instruction = {
    op: "call",
    type,
    callee: { kind: "global", name, type: pointerType },
    arguments: values,
    result: type.kind === "void" ? undefined : returnsOld ? `${result}.old` : result,
  };
  if (!returnsOld) return { callee, call: [call] };
  const old = local(`${result}.old`, type);
  return {
    callee,
    call: [
      call,
      { op: "icmp", predicate: "eq", left: old, right: operation.expected, result: `${result}.stored` },
      {
        op: "insertvalue",
        aggregate: { kind: "undef", type: pair },
        value: old,
        indices: [0],
        result: `${result}.half`,
      },
      {
        op: "insertvalue",
        aggregate: local(`${result}.half`, pair),
        value: local(`${result}.stored`, intType(1)),
        indices: [1],
        result,
      },
    ],
  };
}

/** The program with calls in place of the chosen operations, and the functions that it calls. `tag` makes their names unique. */
export function outlined(
  program: Program,
  isChosen: (instruction: Instruction) => boolean,
  tag: string,
): { caller: Program; callees: IrFunction[] } {
  const callees: IrFunction[] = [];
  const functions = program.module.functions.map((definition) => {
    const used = namesUsedIn(definition.blocks, "local");
    const replace = (instruction: Instruction): Instruction[] => {
      if (!isAtomic(instruction) || !isChosen(instruction)) return [instruction];
      const { callee, call } = outline(
        instruction,
        `second_${tag}_${callees.length}`,
        used.has(instruction.result ?? ""),
      );
      callees.push(callee);
      return call;
    };
    return {
      ...definition,
      blocks: definition.blocks.map(({ label, instructions }) => ({
        label,
        instructions: instructions.flatMap(replace),
      })),
    };
  });
  const module = {
    ...program.module,
    functions: [...functions, ...callees.map((callee) => ({ ...callee, blocks: [] }))],
  };
  return { caller: { ...program, module, source: undefined }, callees };
}
