import { insert, resize, trunc } from "../../semantics/values/integer.js";
import type { Value } from "../../semantics/values/value.js";
import { parseInteger } from "../../syntax/assembly/expression.js";
import { type Binary, compute, expected, mapped, type Run, type Sink, type Source } from "../loader/decoder.js";
import type { X86Line } from "./line.js";
import type { Register } from "./registers.js";

export const laneWidths: Readonly<Record<string, number>> = { b: 8, w: 16, d: 32, q: 64 };
export const floatWidths: Readonly<Record<string, number>> = { h: 16, s: 32, d: 64 };
export const isVex = (line: X86Line): boolean => line.mnemonic[0] === "v";

export function vector(line: X86Line, index: number): Register {
  const operand = line.at(index);
  return operand.kind === "vector" ? operand : expected("a vector register", line.operand(index));
}

/** The low bits of a register, or so many bits of memory. */
export function low(line: X86Line, index: number, width: number): Source {
  const operand = line.at(index);
  if (operand.kind === "memory" || operand.kind === "immediate" || operand.width < width)
    return line.source(index, width);
  return mapped(operand.get, (value) => trunc(value, width));
}

/** SSE's first source is its result. VEX names it apart. Gives it, and the index of the next operand. */
export function firstSource(line: X86Line, result: Register): [Source, number] {
  return isVex(line) ? [line.source(1, result.width), 2] : [result.get, 1];
}

/** An operation on whole registers, perhaps with an immediate last. */
export function whole(
  line: X86Line,
  operation: (a: Value, b: Value, control: number) => Value,
  hasControl = false,
): Run {
  const result = vector(line, 0);
  const [a, next] = firstSource(line, result);
  const b = line.source(next, result.width);
  const control = hasControl ? controlAt(line, next + 1) : 0;
  return compute(result.set, (x, y) => operation(x, y, control), a, b);
}

/** An operation on the lowest lane, which keeps the other lanes of the first source. */
export function scalar(line: X86Line, width: number, operation: Binary, sourceWidth = width): Run {
  const result = vector(line, 0);
  const [a, next] = firstSource(line, result);
  return compute(result.set, (x, y) => insert(x, operation(trunc(x, width), y), 0), a, low(line, next, sourceWidth));
}

export const controlAt = (line: X86Line, index: number): number =>
  Number(BigInt.asUintN(8, parseInteger(line.operand(index).replace("$", ""))));

/** A register that is written gets zeros above the value. */
export function lowSink(line: X86Line, width: number): Sink {
  const operand = line.at(0);
  if (operand.kind === "memory" || operand.kind === "immediate") return line.sink(0, width);
  return (thread, value) => operand.set(thread, resize(value, operand.width));
}
