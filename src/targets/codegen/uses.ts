import type { Block, Operand } from "../../syntax/ir.js";
import { visitOperands } from "../../syntax/operands.js";

/** How often each local name is an operand. */
export function countUses(blocks: readonly Block[]): Map<string, number> {
  const uses = new Map<string, number>();
  const count = (operand: Operand): void => {
    if (operand.kind === "local") uses.set(operand.name, (uses.get(operand.name) ?? 0) + 1);
  };
  for (const block of blocks) for (const instruction of block.instructions) visitOperands(instruction, count);
  return uses;
}
