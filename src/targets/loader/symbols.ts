/** How a running instruction finds the symbols of its own file. */

import { codeAddress } from "../../semantics/program/image.js";
import type { Runnable, Thread } from "../../semantics/program/thread.js";
import { constant } from "../../semantics/values/value.js";
import { type Expression, evaluateExpression, parseExpression } from "../../syntax/assembly/expression.js";
import { quoted } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { fixed, type Source } from "./decoder.js";

/** One file of a loaded program. */
export interface Scope {
  readonly evaluate: (thread: Thread, expression: Expression) => bigint;
  /** Where a jump or call to a name goes. An undefined name has an address too, and is refused when it is reached. */
  readonly destination: (name: string) => number;
  /** The code that an address means: itself, unless it is a function descriptor's. */
  readonly entryAt: (address: number) => number;
  /** If the address is that of a function outside the files, calls it, and says so. A tail call returns too. */
  readonly callOutside: (thread: Thread, address: number, isTailCall: boolean) => boolean;
  /** Where an entry of the jump table that follows an instruction leads. */
  readonly inlineTable: (instruction: number, entry: number) => number | undefined;
}

export interface ScopedInstruction extends Runnable {
  readonly scope?: Scope;
}

/** The instructions of a litmus test have no scope: their names are the executable's. */
export const scopeOf = (thread: Thread): Scope | undefined =>
  (thread.executable.code[thread.pc] as ScopedInstruction).scope;

export const spanned = (thread: Thread, error: InputError): InputError =>
  error.at(thread.executable.code[thread.pc].span);

function evaluateInLitmus(thread: Thread, expression: Expression): bigint {
  const { labels, image } = thread.executable;
  return evaluateExpression(expression, {
    symbol: (name) => {
      const label = labels.get(name);
      const address = label === undefined ? image.symbols.get(name)?.address : codeAddress(label);
      if (address === undefined) throw new InputError(undefined, `${quoted(name)} is not defined`);
      return BigInt(address);
    },
    relocation: (name) => {
      throw notModelled(`the relocation ${quoted(name)}`);
    },
  });
}

export function valueIn(thread: Thread, expression: Expression): bigint {
  try {
    return scopeOf(thread)?.evaluate(thread, expression) ?? evaluateInLitmus(thread, expression);
  } catch (error) {
    throw error instanceof InputError ? spanned(thread, error) : error;
  }
}

/** An operand that is a number or an expression over symbols, with or without `#`. */
export function immediate(text: string, width: number): Source {
  const expression = parseExpression(text[0] === "#" ? text.slice(1) : text);
  if (expression.kind === "number") return fixed(constant(width, expression.value));
  return (thread) => constant(width, valueIn(thread, expression));
}
