/** The unknowns of a proof, and memory that holds them. */
import { concat, extract } from "../../../semantics/values/integer.js";
import { independent, resultOfRead, type Value } from "../../../semantics/values/value.js";

/** An unknown is a read as `Value` has it. Those below this number are the results of a trace's own events. */
export const firstInput = 128;

/** The arguments, the first contents of memory, and garbage. Both sides of a proof share them. */
export class Inputs {
  private readonly values = new Map<string, Value>();

  private readonly widths: number[] = [];

  widthOf(unknown: number): number | undefined {
    return this.widths[unknown - firstInput];
  }

  named(name: string, width: number): Value {
    const value = this.values.get(name) ?? independent(resultOfRead(firstInput + this.values.size, width));
    this.values.set(name, value);
    this.widths[value.read - firstInput] = width;
    return value;
  }
}

export function unknownsIn(values: readonly Value[], found = new Set<number>()): Set<number> {
  const seen = new Set(values);
  for (const { bits, operator, operands, read } of seen) {
    if (bits === undefined && !operator) found.add(read);
    for (const operand of operands) seen.add(operand);
  }
  return found;
}

/** A value that lies in memory, or travels to or from it. */
export interface Placed {
  readonly address: number;
  readonly value: Value;
}

export const endOf = ({ address, value }: Placed): number => address + value.width / 8;

/** The part of a value that lies at `address`. */
export function sliceOf(whole: Placed, address: number, size: number, bigEndian: boolean): Value {
  return extract(whole.value, 8 * (bigEndian ? endOf(whole) - address - size : address - whole.address), 8 * size);
}

export class SymbolicMemory {
  /** For each byte, the latest store to it. */
  readonly bytes = new Map<number, Placed>();

  constructor(
    private readonly bigEndian: boolean,
    /** What a byte holds before any store. */
    private readonly initialAt: (address: number) => Placed,
  ) {}

  store(address: number, value: Value): void {
    const placed = { address, value };
    for (let byte = address; byte < endOf(placed); byte++) this.bytes.set(byte, placed);
  }

  load(address: number, size: number): Value {
    const { bytes, bigEndian } = this;
    const stored = bytes.get(address);
    const holder = stored ?? this.initialAt(address);
    let length = 1;
    while (length < size && address + length < endOf(holder) && bytes.get(address + length) === stored) length++;
    const first = sliceOf(holder, address, length, bigEndian);
    if (length === size) return first;
    const rest = this.load(address + length, size - length);
    return bigEndian ? concat(first, rest) : concat(rest, first);
  }
}
