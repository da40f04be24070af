import type { Block, Operand, Operation } from "../../syntax/ir.js";

function operandsOf(operation: Operation): readonly (Operand | undefined)[] {
  switch (operation.op) {
    case "load":
      return [operation.address];
    case "store":
    case "atomicrmw":
      return [operation.address, operation.value];
    case "cmpxchg":
      return [operation.address, operation.expected, operation.value];
    case "binary":
    case "icmp":
    case "fcmp":
      return [operation.left, operation.right];
    case "select":
      return [operation.condition, operation.ifTrue, operation.ifFalse];
    case "extractvalue":
      return [operation.aggregate];
    case "insertvalue":
      return [operation.aggregate, operation.value];
    case "getelementptr":
      return [operation.base, ...operation.indices];
    case "br":
      return [operation.condition];
    case "alloca":
      return [operation.count];
    case "phi":
      return operation.incoming.map(({ value }) => value);
    case "call":
      return [operation.callee, ...operation.arguments];
    case "asm":
      return operation.arguments;
    default:
      return "value" in operation ? [operation.value] : [];
  }
}

/** How often each local name is an operand. */
export function countUses(blocks: readonly Block[]): Map<string, number> {
  const uses = new Map<string, number>();
  const count = (operand: Operand | undefined): void => {
    if (operand?.kind === "local") uses.set(operand.name, (uses.get(operand.name) ?? 0) + 1);
    else if (operand?.kind === "aggregate") operand.elements.forEach(count);
    else if (operand?.kind === "expression") operandsOf(operand.operation).forEach(count);
  };
  for (const block of blocks) for (const instruction of block.instructions) operandsOf(instruction).forEach(count);
  return uses;
}
