/** ARMv7 as the shared loader sees it: its syntax, its relocations, its run-time helpers and the AAPCS. */

import type { Architecture } from "../loader/architecture.js";
import { dataBarrier } from "../loader/arm-barriers.js";
import { flagRegisters } from "../loader/condition-flags.js";
import { type CallingConvention, range } from "../loader/convention.js";
import { accessWithBarriers } from "../loader/library-access.js";
import { entryOffset, fromTable, type Relocations, unchanged } from "../loader/link.js";
import { withTableBranches } from "./branches.js";
import { decode } from "./decode.js";
import { dump } from "./dump.js";
import { extensionRegister } from "./floating-point.js";
import { firstDouble, lr, registerBits, registerFile, sp, threadPointer } from "./operands.js";
import { armv7 } from "./ordering.js";

const relativeEntry: Relocations[string] = (value, { entry, place }) => entry(value) - place;

const relocations: Relocations = {
  lower16: (value) => value & 0xffffn,
  upper16: (value) => (value >> 16n) & 0xffffn,
  got: entryOffset,
  gotoff: fromTable,
  got_prel: relativeEntry,
  gottpoff: relativeEntry,
  tlsgd: relativeEntry,
  tlsldm: (_, context) => relativeEntry(0n, context),
  plt: unchanged,
  tpoff: unchanged,
  tlsldo: unchanged,
};

const softFloat: CallingConvention = {
  wordBits: 32,
  arguments: range(0, 3),
  results: [0, 1],
  alignsPairs: true,
  stackPointer: sp,
  link: lr,
  threadPointer,
  callerSaved: [
    ...range(0, 3),
    12,
    ...range(firstDouble, firstDouble + 7),
    ...range(firstDouble + 16, firstDouble + 31),
    ...flagRegisters,
  ],
};

/** The floating-point arguments of a modelled routine all have one size. */
const hardFloat: CallingConvention = {
  ...softFloat,
  floats: {
    argument: (thread, index, bits) => extensionRegister(index * Math.max(32, bits), bits).get(thread),
    result: (thread, value) => {
      extensionRegister(0, value.width).set(thread, value);
      return true;
    },
  },
};

/** The run-time ABI's helpers whose use of registers is not that of a C function. */
function helperBodies(): Record<string, readonly string[]> {
  const alignedForms = (name: string, body: string[]): Record<string, string[]> =>
    Object.fromEntries(["", "4", "8"].map((alignment) => [`__aeabi_${name}${alignment}`, body]));
  const wordDivision = (divide: string): string[] => [`${divide} r2, r0, r1`, "mls r1, r2, r1, r0", "mov r0, r2"];
  const longDivision = (u: string): string[] => [
    "push {r0-r5, ip, lr}",
    `bl __${u}moddi3`,
    "mov r4, r0",
    "mov r5, r1",
    "pop {r0-r3}",
    `bl __${u}divdi3`,
    "mov r2, r4",
    "mov r3, r5",
    "pop {r4, r5, ip, lr}",
  ];
  return {
    __aeabi_read_tp: ["mrc p15, 0, r0, c13, c0, 3"],
    ...alignedForms("memcpy", ["b memcpy"]),
    ...alignedForms("memmove", ["b memmove"]),
    ...alignedForms("memset", ["mov r3, r1", "mov r1, r2", "mov r2, r3", "b memset"]),
    ...alignedForms("memclr", ["mov r2, r1", "mov r1, #0", "b memset"]),
    __aeabi_idivmod: wordDivision("sdiv"),
    __aeabi_uidivmod: wordDivision("udiv"),
    __aeabi_ldivmod: longDivision(""),
    __aeabi_uldivmod: longDivision("u"),
  };
}

function helpers(text: string): string {
  if (!text.includes("__aeabi_")) return "";
  return Object.entries(helperBodies())
    .filter(([name]) => text.includes(name))
    .flatMap(([name, body]) => [`.weak ${name}`, `${name}:`, ...body, "bx lr"])
    .join("\n");
}

const barrier = dataBarrier("dmb", "ish");
const hasLargeAddresses =
  /^(?:(?:(?:arm|thumb)(?:eb)?)?v(?:7ve|[89](?![\d.]*-?m))|virtualization|cortex-a(?:7|1[257]|[3-7]\d)\b|cortex-x|neoverse)/;
const hasAcquireRelease = /^(?:(?:(?:arm|thumb)(?:eb)?)?v[89]|cortex-(?:a[3-7]\d|m[23]3|m[358]5|r52|x)|neoverse)/;

export const architecture: Architecture = {
  syntax: {
    comment: "@",
    wordBytes: 4,
    harmless:
      /^\.(?:syntax\s+unified|eabi_attribute|object_arch|fnstart|fnend|cantunwind|v?save|setfp|pad|movsp|personality(?:index)?|ltorg|pool)\b|^\.syntax\s+divided/i,
    instructions: /^\.inst\b/i,
    modes: [
      [/^\.(?:thumb|thumb_func|force_thumb|code\s+16)\b/i, "thumb"],
      [/^\.(?:arm|code\s+32)\b/i, ""],
    ],
  },
  initialMode: (_, triple) => (/^thumb|^arm(?:eb)?v6s?-?m/.test(triple) ? "thumb" : ""),
  rewrite: withTableBranches,
  relocations,
  dump,
  calls: /^blx?\s/i,
  decode,
  registerBits,
  registers: registerFile,
  // The helpers of the run-time ABI take floats in core registers, whatever the program's own convention.
  convention: ({ floatBits }, callee) => (floatBits && !/^__(?:aeabi|gnu)_/.test(callee) ? hardFloat : softFloat),
  helpers,
  libraryAccess: accessWithBarriers(barrier, barrier, barrier, barrier),
  memorySystem: () => armv7,
  implies: (name) => [
    ...(hasLargeAddresses.test(name) ? ["lpae"] : []),
    ...(hasAcquireRelease.test(name) ? ["acquire-release"] : []),
  ],
  featuresOf: (directive) =>
    /^\.(?:arch|cpu)\s/i.test(directive)
      ? directive
          .toLowerCase()
          .split(/[\s+]+/)
          .slice(1)
      : [],
};
