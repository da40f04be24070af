/** What a module does with its names and constants. */
import type { Instruction, IrFunction, Module, Operand } from "../../syntax/ir.js";
import { visitOperand, visitOperands } from "../../syntax/operands.js";

/** The locals or globals that a function uses other than as the very address of an access or a call. */
export function operandsUsedAsValues({ blocks }: IrFunction, kind: "local" | "global"): Set<string> {
  const names = new Set<string>();
  const note = (operand: Operand): void => {
    if (operand.kind === kind) names.add(operand.name);
  };
  for (const { instructions } of blocks)
    for (const instruction of instructions)
      visitOperands(instruction, note, "address" in instruction || instruction.op === "call" ? 1 : 0);
  return names;
}

/** Whether the address of a global or a function can become a value, so that it matters where they lie. */
export function usesAddresses({ globals, functions }: Module): boolean {
  let uses = functions.some((definition) => operandsUsedAsValues(definition, "global").size > 0);
  for (const { initial } of globals) visitOperand(initial, ({ kind }) => (uses ||= kind === "global"));
  return uses;
}

const mostNumbers = 64;

/** What an undefined value is frozen as, to see what follows: the extremes, and either side of each comparison. */
export function numbersToFreezeAs({ functions }: Module): bigint[] {
  const numbers = new Set([0n, 1n, -1n]);
  const add = (bits: bigint): Set<bigint> =>
    numbers
      .add(bits)
      .add(bits + 1n)
      .add(bits - 1n);
  for (const instruction of functions.flatMap(({ blocks }) => blocks.flatMap(({ instructions }) => instructions))) {
    if (instruction.op === "switch") for (const { bits } of instruction.cases) add(bits);
    if (instruction.op === "icmp")
      visitOperands(instruction, (operand) => operand.kind === "constant" && add(operand.bits));
  }
  return [...numbers].slice(0, mostNumbers);
}

/** Whether nothing that a module does can depend on where objects lie, or on which thread it is. */
export function hasOpaqueAddresses({ functions }: Module): boolean {
  const exposes = (instruction: Instruction): boolean =>
    (instruction.op === "cast" && instruction.operator === "ptrtoint") ||
    (instruction.op === "icmp" && instruction.left.type.kind === "pointer" && !/^(eq|ne)$/.test(instruction.predicate));
  return functions.every(
    ({ name, blocks }) =>
      !/^(pthread_self|thrd_current|gettid|syscall)$/.test(name) &&
      blocks.every(({ instructions }) => !instructions.some(exposes)),
  );
}
