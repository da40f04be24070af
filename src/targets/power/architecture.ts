/** POWER as the shared loader sees it: its syntax, its relocations, and the System V, ELFv1 and ELFv2 conventions. */

import { constant } from "../../semantics/values/value.js";
import { type Statement, splitMnemonic } from "../../syntax/assembly/statements.js";
import type { Architecture } from "../loader/architecture.js";
import { resizeFloat } from "../loader/arithmetic.js";
import { type CallingConvention, range } from "../loader/convention.js";
import { decodeWith, expected, type Processor, type Run } from "../loader/decoder.js";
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
  threadPointerOf,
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
  local: unchanged,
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

const conventionOf = (bits: number): CallingConvention => ({
  wordBits: bits,
  arguments: range(3, 10),
  results: [3, 4],
  alignsPairs: bits === 32,
  signExtends: true,
  floats: {
    argument: (thread, index, width) =>
      width === 16 ? undefined : resizeFloat(scalarIn(firstVsx + 1 + index)(thread), width),
    result: (thread, value) => {
      if (value.width > 16) scalarTo(firstVsx + 1)(thread, resizeFloat(value, 64));
      return value.width > 16;
    },
    skipsInteger: bits === 64,
  },
  stackPointer,
  stackArguments: bits === 32 ? 8 : undefined,
  link: linkRegister,
  threadPointer: threadPointerOf({ bits }),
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
  linkerSaved: bits === 64 ? tocPointer : undefined,
  prepare: (thread, entry, table) => {
    if (bits === 32) return;
    thread.set(tocPointer, constant(64, table));
    thread.set(12, constant(64, entry));
  },
});

const conventions: Readonly<Record<number, CallingConvention>> = { 32: conventionOf(32), 64: conventionOf(64) };

/** LLVM keeps values in floating-point registers across a call of `__tls_get_addr`. */
const keepingFloats = (convention: CallingConvention): CallingConvention => ({
  ...convention,
  callerSaved: convention.callerSaved.filter((register) => register < firstVsx || register >= carry),
});

/** What a 32-bit processor lacks: the instructions on doublewords and quadwords, and those that extend a word. */
const only64 =
  /^(?:p?(?:l|st)(?:[dq]|wa(?!rx))|rld|(?:rot[lr]|clr[lr]|ext[lr]|insr|clrlsl|s[lr]|sra|cmpl?|mul[lh]|div|mod[su]|cnt[lt]z|popcnt|t)d|extsw)/;

function decode(text: string, processor: Processor): Run {
  const [mnemonic] = splitMnemonic(text);
  if (processor.bits === 32 && only64.test(mnemonic)) expected("an instruction of a 32-bit processor", mnemonic);
  return decodeWith(families, text, processor);
}

/**
 * 32-bit code finds the global offset table by a call of its start, or by a call over a word that it then reads as data.
 * Code and data lie apart here, so such a call becomes `.link`, which sets the link register.
 */
function withoutCallsForAddresses(statements: readonly Statement[]): readonly Statement[] {
  if (!statements.some(({ text }) => text.includes("_GLOBAL_OFFSET_TABLE_"))) return statements;
  return statements.flatMap((statement, i): Statement | Statement[] => {
    const like = (kind: Statement["kind"], text: string): Statement => ({ ...statement, kind, text });
    if (
      /^\.long\s+_GLOBAL_OFFSET_TABLE_\s*-/.test(statement.text) &&
      statements.slice(Math.max(0, i - 2), i).some(({ text }) => /^bc?l\s/.test(text))
    )
      return [
        like("label", `.Ltable$${i}`),
        like("directive", `.long _GLOBAL_OFFSET_TABLE_-.Ltable$${i}`),
        like("label", `.Lpast$${i}`),
      ];
    if (/^bl\s+_GLOBAL_OFFSET_TABLE_@local-4/.test(statement.text))
      return like("instruction", ".link _GLOBAL_OFFSET_TABLE_");
    const word = statements[i + 1]?.kind === "label" ? i + 2 : i + 1;
    if (!/^bc?l\s/.test(statement.text) || !/^\.long\s+_GLOBAL_OFFSET_TABLE_\s*-/.test(statements[word]?.text ?? ""))
      return statement;
    return [like("instruction", `.link .Ltable$${word}`), like("instruction", `b .Lpast$${word}`)];
  });
}

/** The 32-bit routines that restore registers below r11, and then return from their caller. */
const restoringHelpers = (text: string): string[] =>
  [...new Set(text.match(/\b_restgpr_[123]\d_x\b/g))].flatMap((name) => {
    const first = Number(name.slice(9, 11));
    return [
      `.weak ${name}`,
      `${name}:`,
      `lmw ${first}, ${4 * (first - 32)}(11)`,
      "lwz 0, 4(11)",
      "mtlr 0",
      "mr 1, 11",
      "blr",
    ];
  });

/** The linker's routines that save and restore registers, which GCC calls to save space. */
function helpers(text: string): string {
  if (!text.includes("gpr0_")) return restoringHelpers(text).join("\n");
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
  rewrite: withoutCallsForAddresses,
  decode,
  registerBits,
  registers: registerFile,
  convention: ({ bits }, callee) =>
    callee === "__tls_get_addr" ? keepingFloats(conventions[bits]) : conventions[bits],
  helpers,
  libraryAccess: accessWithBarriers(sync, lwsync, lwsync, lwsync),
  memorySystem: () => power,
  implies,
};
