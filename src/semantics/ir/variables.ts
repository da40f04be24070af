/** What a function does with its locals, and which variable an address is computed from. */
import type { GlobalVariable, Instruction, IrFunction, Operand } from "../../syntax/ir.js";
import { bitsOf, type DataLayout, sizeOf } from "../../syntax/layout.js";
import { operandsUsedAsValues } from "./uses.js";

export interface Variable {
  readonly name: string;
  readonly address: Operand;
  readonly size: number;
}

export class Variables {
  /** The width of each `alloca` that is only loaded and stored, plainly and whole. It can live in a register. */
  readonly promoted = new Map<string, number>();
  private readonly definitions = new Map<string, Instruction>();

  constructor(
    definition: IrFunction,
    private readonly globals: readonly GlobalVariable[],
    private readonly layout: DataLayout,
  ) {
    const { promoted, definitions } = this;
    const instructions = definition.blocks.flatMap((block) => block.instructions);
    for (const instruction of instructions) {
      if (instruction.result === undefined) continue;
      definitions.set(instruction.result, instruction);
      if (instruction.op === "alloca" && !instruction.count && ["int", "pointer"].includes(instruction.type.kind))
        promoted.set(instruction.result, bitsOf(instruction.type, layout));
    }
    if (promoted.size === 0) return;
    for (const name of operandsUsedAsValues(definition, "local")) promoted.delete(name);
    for (const instruction of instructions) {
      const used =
        instruction.op === "call" ? instruction.callee : "address" in instruction ? instruction.address : undefined;
      if (used?.kind !== "local") continue;
      const type = instruction.op === "load" ? instruction.type : instruction.op === "store" && instruction.value.type;
      const isScalar = type && (type.kind === "int" || type.kind === "pointer");
      if (
        !isScalar ||
        ("order" in instruction && instruction.order) ||
        bitsOf(type, layout) !== promoted.get(used.name)
      )
        promoted.delete(used.name);
    }
  }

  /** The variable that an address is an element of, where `getelementptr` says so. */
  holding(address: Operand): Variable | undefined {
    const stepOf = (operand: Operand): Pick<Instruction, "op"> | undefined =>
      operand.kind === "expression"
        ? operand.operation
        : operand.kind === "local"
          ? this.definitions.get(operand.name)
          : undefined;
    let base = address;
    for (let step = stepOf(base); step?.op === "getelementptr"; step = stepOf(base))
      base = (step as Instruction & { op: "getelementptr" }).base;
    if (base === address || (base.kind !== "local" && base.kind !== "global")) return undefined;
    const { name } = base;
    const local = base.kind === "local" ? this.definitions.get(name) : undefined;
    const global = base.kind === "global" ? this.globals.find((each) => each.name === name) : undefined;
    const type = local?.op === "alloca" && !local.count ? local.type : global?.initial && !global.space && global.type;
    return type
      ? { name: global ? name : "a local variable", address: base, size: sizeOf(type, this.layout) }
      : undefined;
  }
}
