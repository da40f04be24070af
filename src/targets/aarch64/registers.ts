/** AArch64's registers: x0 to x30, the stack pointer, and 32 vector registers. */

import { extract, insert, trunc, zext } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import type { RegisterFile } from "../contract/registers.js";
import { Flag } from "../loader/condition-flags.js";
import { entryOf, expected, type Sink, type Source } from "../loader/decoder.js";
import { numberedNames } from "../loader/sequence.js";

export const linkRegister = 30;
export const stackPointer = 31;
export const firstVector = 32;
export const zeroRegister = 64;
export const threadPointer = 65;

export function registerBits(register: number): number {
  if (register >= Flag.n) return 1;
  return register >= firstVector && register < zeroRegister ? 128 : 64;
}

/** A view of a register. A write clears the rest of the register, unless the view is one lane. */
export interface Register {
  readonly number: number;
  readonly width: number;
  readonly kind: "general" | "scalar" | "vector" | "lane";
  /** Of a vector. */
  readonly laneBits: number;
  readonly get: Source;
  readonly set: Sink;
}

const aliases: Readonly<Record<string, string>> = { fp: "x29", lr: "x30", ip0: "x16", ip1: "x17" };
const widths: Readonly<Record<string, number>> = { b: 8, h: 16, s: 32, d: 64, q: 128, w: 32, x: 64 };

function view(number: number, width: number, kind: Register["kind"], laneBits = width): Register {
  const whole = registerBits(number);
  const zero = constant(width, 0);
  const get: Source = number === zeroRegister ? () => zero : (thread) => trunc(thread.get(number), width);
  const set: Sink = number === zeroRegister ? () => {} : (thread, value) => thread.set(number, zext(value, whole));
  return { number, width, kind, laneBits, get, set };
}

function lane(number: number, width: number, low: number): Register {
  return {
    ...view(number, width, "lane"),
    get: (thread) => extract(thread.get(number), low, width),
    set: (thread, value) => thread.set(number, insert(thread.get(number), value, low)),
  };
}

export function findRegister(text: string): Register | undefined {
  const name = entryOf(aliases, text.toLowerCase()) ?? text.toLowerCase();
  if (name === "sp" || name === "wsp") return view(stackPointer, name === "sp" ? 64 : 32, "general");
  const general = /^([wx])(zr|[12]?\d|30)$/.exec(name);
  if (general) return view(general[2] === "zr" ? zeroRegister : Number(general[2]), widths[general[1]], "general");
  const scalar = /^([bhsdq])([12]?\d|3[01])$/.exec(name);
  if (scalar) return view(firstVector + Number(scalar[2]), widths[scalar[1]], "scalar");
  const vector = /^v([12]?\d|3[01])\.(\d*)([bhsd])(?:\[(\d+)\])?$/.exec(name);
  if (!vector) return undefined;
  const number = firstVector + Number(vector[1]);
  const bits = widths[vector[3]];
  if (vector[4]) return Number(vector[4]) * bits < 128 ? lane(number, bits, Number(vector[4]) * bits) : undefined;
  const width = Number(vector[2]) * bits;
  return width === 64 || width === 128 ? view(number, width, "vector", bits) : undefined;
}

export function register(text: string, width?: number): Register {
  const found = findRegister(text) ?? expected("a register", text);
  return width === undefined || found.width === width ? found : expected(`a register of ${width} bits`, text);
}

export function general(text: string, width?: number): Register {
  const found = register(text, width);
  return found.kind === "general" ? found : expected("a general register", text);
}

export function float(text: string, width?: number): Register {
  const found = register(text, width);
  const isFloat = (found.kind === "scalar" || found.kind === "lane") && found.width >= 16 && found.width <= 64;
  return isFloat ? found : expected("a floating-point register", text);
}

export const registerFile = (): RegisterFile => ({
  names: [...numberedNames("x", 0, 30), "sp", ...numberedNames("v", 0, 31)],
  find(name) {
    const found = findRegister(name.replace(/^v(?=\d+$)/, "q"));
    return found && found.kind !== "lane" && found.number !== zeroRegister
      ? { number: found.number, bits: found.width }
      : undefined;
  },
});
