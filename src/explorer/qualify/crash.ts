/** Shrinks a program on which a compiler crashes. */
import type { Instruction, IrFunction, Module } from "../../syntax/ir.js";
import { printType } from "../../syntax/llvm/print.js";
import type { Program } from "../../syntax/program.js";
import { namesUsedIn, partsOf } from "../harness/uses.js";

const isTerminator = ({ op }: Instruction): boolean => ["ret", "br", "jump", "switch", "unreachable"].includes(op);

/** The function with one instruction less, and with one order relaxed, in every way. */
function* simplerFunctions(definition: IrFunction): Generator<IrFunction> {
  const { blocks } = definition;
  const used = namesUsedIn(blocks, "local");
  for (const [b, block] of [...blocks.entries()].reverse()) {
    const changed = (instructions: Instruction[]): IrFunction => ({
      ...definition,
      blocks: blocks.with(b, { ...block, instructions }),
    });
    for (const [i, instruction] of [...block.instructions.entries()].reverse()) {
      if (!isTerminator(instruction) && !used.has(instruction.result ?? ""))
        yield changed(block.instructions.toSpliced(i, 1));
      if ("address" in instruction && instruction.order && instruction.order !== "monotonic")
        yield changed(block.instructions.with(i, { ...instruction, order: "monotonic" }));
    }
  }
}

function* simplerModules(module: Module): Generator<Module> {
  const { functions } = module;
  for (let size = functions.length >> 1; size > 0; size >>= 1)
    for (let start = 0; start < functions.length; start += size)
      yield { ...module, functions: functions.toSpliced(start, size) };
  for (const [i, definition] of functions.entries())
    for (const simpler of simplerFunctions(definition)) yield { ...module, functions: functions.with(i, simpler) };
}

/** Each try starts the compiler. */
const mostTries = 150;

export function shrunkCrash(start: Program, crashes: (program: Program) => boolean): Program {
  const programOf = (module: Module): Program => ({
    module: partsOf(module)(module.functions.map(({ name }) => name)),
    threads: [],
    language: "ir",
  });
  let smallest = programOf(start.module);
  for (let tries = 0, isMinimal = false; !isMinimal; ) {
    isMinimal = true;
    for (const module of simplerModules(smallest.module)) {
      if (++tries > mostTries) break;
      if (!crashes(programOf(module))) continue;
      smallest = programOf(module);
      isMinimal = false;
      break;
    }
  }
  return smallest;
}

/** Such as `atomicrmw umax i8`. */
export function atomicsIn({ module }: Program): string[] {
  const nameOf = (instruction: Instruction): string[] => {
    if (instruction.op === "fence") return ["fence"];
    if (!("address" in instruction) || !instruction.order) return [];
    const type = printType(instruction.op === "load" ? instruction.type : instruction.value.type);
    return [`${instruction.op}${instruction.op === "atomicrmw" ? ` ${instruction.operator}` : ""} ${type}`];
  };
  return [
    ...new Set(
      module.functions.flatMap(({ blocks }) => blocks.flatMap(({ instructions }) => instructions.flatMap(nameOf))),
    ),
  ];
}
