/** The operands of the IR's operations. */
import type { Operand, Operation } from "./ir.js";

/** An address or a callee comes first. */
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

/** Calls `visit` with an operand, and with each that lies within it. */
export function visitOperand(operand: Operand | undefined, visit: (operand: Operand) => void): void {
  if (!operand) return;
  visit(operand);
  if (operand.kind === "aggregate") for (const element of operand.elements) visitOperand(element, visit);
  if (operand.kind === "expression") visitOperands(operand.operation, visit);
}

/** The same for each operand of an operation, but for the first `skipped`. */
export function visitOperands(operation: Operation, visit: (operand: Operand) => void, skipped = 0): void {
  const operands = operandsOf(operation);
  for (let i = skipped; i < operands.length; i++) visitOperand(operands[i], visit);
}
