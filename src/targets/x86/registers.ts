/** x86's registers and their parts, in 32-bit and in 64-bit mode. */

import { concat, extract, insert, trunc, zext } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import type { RegisterFile } from "../contract/registers.js";
import type { Processor, Sink, Source } from "../loader/decoder.js";
import { numberedNames } from "../loader/sequence.js";

/** In the order in which herd7 prints them. */
export const [ax, bx, cx, dx, si, di, bp, sp] = [0, 1, 2, 3, 4, 5, 6, 7];
export const legacyNames: readonly string[] = ["ax", "bx", "cx", "dx", "si", "di", "bp", "sp"];
export const firstXmm = 16;
/** The upper halves of the ymm registers. */
const firstUpperHalf = 32;
export const firstX87 = 48;
export const x87Depth = 56;
export const x87Control = 57;
/** The base of fs or gs. */
export const threadPointer = 58;
export const Flag = { carry: 60, zero: 61, sign: 62, overflow: 63, parity: 64 } as const;
/** APX's r16 to r31, and AVX-512's k0 to k7. */
export const [firstExtended, firstMask] = [65, 81];

export function registerBits(register: number, { bits }: Processor): number {
  if (register >= firstExtended) return 64;
  if (register >= Flag.carry) return 1;
  if (register < firstXmm || register === threadPointer) return bits;
  return register < firstX87 ? 128 : 64;
}

export interface Register {
  readonly kind: "general" | "vector";
  readonly number: number;
  readonly width: number;
  readonly get: Source;
  readonly set: Sink;
}

/** A write of 32 bits clears the upper half. A narrower one keeps the rest. */
export function generalRegister(number: number, width: number, bits: number, low = 0): Register {
  return {
    kind: "general",
    number,
    width,
    get: (thread) => extract(thread.get(number), low, width),
    set: (thread, value) =>
      thread.set(number, width >= 32 ? zext(value, bits) : insert(thread.get(number), value, low)),
  };
}

/** An instruction with a VEX prefix clears the upper half of an xmm register's ymm. */
function vectorRegister(index: number, width: number, isVex: boolean): Register {
  const [number, upper] = [firstXmm + index, firstUpperHalf + index];
  return {
    kind: "vector",
    number,
    width,
    get: (thread) => (width === 128 ? thread.get(number) : concat(thread.get(upper), thread.get(number))),
    set: (thread, value) => {
      thread.set(number, trunc(value, 128));
      if (isVex) thread.set(upper, width === 128 ? constant(128, 0) : extract(value, 128, 128));
    },
  };
}

/** The name has no `%`. */
export function findRegister(text: string, bits: number, isVex = false): Register | undefined {
  const name = text.toLowerCase();
  const legacy = /^([re]?)([a-d]x|[sd]i|[sb]p)$/.exec(name);
  if (legacy) {
    const width = legacy[1] === "r" ? 64 : legacy[1] ? 32 : 16;
    return width <= bits ? generalRegister(legacyNames.indexOf(legacy[2]), width, bits) : undefined;
  }
  if (/^[a-d][lh]$/.test(name))
    return generalRegister(legacyNames.indexOf(`${name[0]}x`), 8, bits, name[1] === "h" ? 8 : 0);
  const vector = /^([xy])mm(\d|1[0-5])$/.exec(name);
  if (vector) return vectorRegister(Number(vector[2]), vector[1] === "x" ? 128 : 256, isVex);
  if (bits < 64) return undefined;
  if (/^(?:[sd]i|[sb]p)l$/.test(name)) return generalRegister(legacyNames.indexOf(name.slice(0, 2)), 8, bits);
  const numbered = /^r([89]|[12]\d|3[01])([dwb]?)$/.exec(name);
  if (!numbered) return undefined;
  const index = Number(numbered[1]);
  return generalRegister(
    index < 16 ? index : firstExtended + index - 16,
    8 << "bwdq".indexOf(numbered[2] || "q"),
    bits,
  );
}

export const registerFile = ({ bits }: Processor): RegisterFile => ({
  names: [
    ...legacyNames.map((name) => (bits === 64 ? "r" : "e") + name),
    ...(bits === 64 ? numberedNames("r", 8, 15) : []),
    ...numberedNames("xmm", 0, bits / 4 - 1),
  ],
  find(name) {
    const found = findRegister(name, bits);
    return found && { number: found.number, bits: name.endsWith("h") ? 0 : found.width };
  },
});
