/** Jumps, calls and returns, which are alike on every CPU. */
import { codeAddress, instructionAt, Plan } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import type { Value } from "../../semantics/values/value.js";
import { parseExpression } from "../../syntax/assembly/expression.js";
import { expected, type Run, type Source } from "./decoder.js";
import { scopeOf, valueIn } from "./symbols.js";

/** The address that control goes to. */
export type Destination = (thread: Thread) => number;

const nextAddress = (thread: Thread): number => codeAddress(thread.pc + 1);

export function label(text: string): Destination {
  const expression = parseExpression(text.replace(/(?:@(?:plt|notoc|local)|\(plt\))$/i, ""));
  if (expression.kind === "number") expected("a label", text);
  if (expression.kind !== "symbol" || expression.name === "." || expression.name === "$") {
    return (thread) => Number(valueIn(thread, expression));
  }
  return (thread) => scopeOf(thread)?.destination(expression.name) ?? Number(valueIn(thread, expression));
}

/** Later accesses get a control dependency on a computed address. */
export function addressIn(thread: Thread, address: Value): number {
  thread.dependOn(address);
  return Number(address.bits ?? thread.resolve(address));
}

export const computed =
  (address: Source): Destination =>
  (thread) =>
    addressIn(thread, address(thread));

function instructionFor(thread: Thread, address: number): number {
  const index = instructionAt(scopeOf(thread)?.entryAt(address) ?? address);
  // A label of a litmus test may stand after the last instruction.
  const end = thread.executable.code.length + (scopeOf(thread) ? 0 : 1);
  return Number.isInteger(index) && index >= 0 && index < end
    ? index
    : thread.trap("a jump to an address that holds no code");
}

/** `result` is the register that holds a function's result. */
export function returnTo(thread: Thread, address: number, result: number): void {
  if (address === Plan.exit) thread.finish(thread.get(result));
  else thread.returnTo(instructionFor(thread, address));
}

export function jumpTo(thread: Thread, address: number): void {
  if (address === Plan.exit) thread.finish();
  else if (!scopeOf(thread)?.callOutside(thread, address, true)) thread.jump(instructionFor(thread, address));
}

/** `link` saves the return address. A call to the next instruction only fetches the program counter. */
export function callTo(thread: Thread, address: number, link: (thread: Thread, returnAddress: number) => void): void {
  if (scopeOf(thread)?.callOutside(thread, address, false)) return;
  link(thread, nextAddress(thread));
  if (address !== nextAddress(thread)) thread.call(instructionFor(thread, address));
}

export const jump =
  (destination: Destination): Run =>
  (thread) =>
    jumpTo(thread, destination(thread));

export function branch(condition: Source, destination: Destination): Run {
  return (thread) => {
    const address = destination(thread);
    if (address === nextAddress(thread)) thread.dependOn(condition(thread));
    else if (thread.branch(condition(thread))) jumpTo(thread, address);
  };
}
