/** 64-bit POWER as the shared loader sees it: its syntax, its relocations, and the ELFv1 and ELFv2 conventions. */
import { constant } from "../../semantics/values/value.js";
import type { Architecture } from "../loader/architecture.js";
import { resizeFloat } from "../loader/arithmetic.js";
import { type CallingConvention, range } from "../loader/convention.js";
import { decodeWith } from "../loader/decoder.js";
import { accessWithBarriers } from "../loader/library-access.js";
import { entryAddress, entryOffset, fromTable, type Relocations, unchanged } from "../loader/link.js";
import { branches } from "./branches.js";
import { dump } from "./dump.js";
import { fixedPoint } from "./fixed-point.js";
import { floatingPoint } from "./floating-point.js";
import { power } from "./ordering.js";
import {
  carry,
  countRegister,
  firstConditionBit,
  firstVsx,
  linkRegister,
  registerBits,
  registerFile,
  scalarIn,
  scalarTo,
  stackPointer,
  threadPointer,
  tocPointer,
} from "./registers.js";
import { lwsync, storage, sync } from "./storage.js";

const families = [...storage, ...fixedPoint, ...branches, ...floatingPoint];

const part =
  (shift: bigint, adjustment = 0n) =>
  (value: bigint): bigint =>
    BigInt.asIntN(16, (value + adjustment) >> shift);

const relocations: Relocations = {
  l: part(0n),
  h: part(16n),
  ha: part(16n, 0x8000n),
  high: part(16n),
  higha: part(16n, 0x8000n),
  higher: part(32n),
  highera: part(32n, 0x8000n),
  highest: part(48n),
  highesta: part(48n, 0x8000n),
  toc: fromTable,
  tocbase: unchanged,
  tprel: unchanged,
  dtprel: unchanged,
  pcrel: unchanged,
  got: entryOffset,
  plt: entryOffset,
  "got@tprel": entryOffset,
  "got@tlsgd": entryOffset,
  "got@tlsld": (_, context) => entryOffset(0n, context),
  "got@pcrel": entryAddress,
  "got@tprel@pcrel": entryAddress,
  "got@tlsgd@pcrel": entryAddress,
  "got@tlsld@pcrel": (_, { entry }) => entry(0n),
};

const convention: CallingConvention = {
  wordBits: 64,
  arguments: range(3, 10),
  results: [3, 4],
  signExtends: true,
  floats: {
    argument: (thread, index, bits) =>
      bits === 16 ? undefined : resizeFloat(scalarIn(firstVsx + 1 + index)(thread), bits),
    result: (thread, value) => {
      if (value.width > 16) scalarTo(firstVsx + 1)(thread, resizeFloat(value, 64));
      return value.width > 16;
    },
    skipsInteger: true,
  },
  stackPointer,
  link: linkRegister,
  threadPointer,
  callerSaved: [
    0,
    ...range(3, 12),
    countRegister,
    carry,
    ...range(firstVsx, firstVsx + 13),
    ...range(firstVsx + 32, firstVsx + 51),
    ...range(firstConditionBit, firstConditionBit + 7),
    ...range(firstConditionBit + 20, firstConditionBit + 31),
  ],
  prepare: (thread, entry, table) => {
    thread.set(tocPointer, constant(64, table));
    thread.set(12, constant(64, entry));
  },
};

/** LLVM keeps values in floating-point registers across a call of `__tls_get_addr`. */
const keepingFloats: CallingConvention = {
  ...convention,
  callerSaved: convention.callerSaved.filter((register) => registerBits(register) < 128),
};

/** The linker's routines that save and restore registers, which GCC calls to save space. */
function helpers(text: string): string {
  if (!text.includes("gpr0_")) return "";
  return [...new Set(text.match(/\b_(?:save|rest)gpr0_[123]\d\b/g))]
    .flatMap((name) => {
      const saves = name.startsWith("_save");
      const moves = range(Number(name.slice(-2)), 31).map(
        (number) => `${saves ? "std" : "ld"} ${number}, ${8 * (number - 32)}(1)`,
      );
      return [`.weak ${name}`, `${name}:`, ...moves, ...(saves ? ["std 0, 16(1)"] : ["ld 0, 16(1)", "mtlr 0"]), "blr"];
    })
    .join("\n");
}

/** Each processor has what the one before it has. */
function implies(name: string): readonly string[] {
  const generation = Number(/^(?:pwr|power)(\d+)$/.exec(name)?.[1] ?? (name === "ppc64le" ? 8 : 0));
  return generation >= 8 ? ["partword-atomics", "quadword-atomics"] : [];
}

export const architecture: Architecture = {
  syntax: {
    comment: "#",
    wordBytes: 2,
    harmless: /^\.(?:abiversion|reloc\s[^,]*,\s*R_PPC64_(?:PCREL_OPT|PLT16_\w+|PLTSEQ|TLS[GL]D))\b/i,
    instructions: /^\.reloc\s+\.\s*,\s*R_PPC64_PLTCALL\b/i,
  },
  relocations,
  dump,
  calls: /^bl\s/i,
  decode: (text, processor) => decodeWith(families, text, processor),
  registerBits,
  registers: registerFile,
  convention: (_, callee) => (callee === "__tls_get_addr" ? keepingFloats : convention),
  helpers,
  libraryAccess: accessWithBarriers(sync, lwsync, lwsync, lwsync),
  memorySystem: () => power,
  implies,
};
