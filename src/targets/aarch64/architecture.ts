/** AArch64 as the shared loader sees it: its syntax, its relocations and AAPCS64. */
import { acquireIf, releaseIf } from "../loader/access.js";
import type { Architecture } from "../loader/architecture.js";
import { barriers, dataBarrier } from "../loader/arm-barriers.js";
import { flagRegisters } from "../loader/condition-flags.js";
import { type CallingConvention, floatsIn, range } from "../loader/convention.js";
import { decodeWith } from "../loader/decoder.js";
import { acquires, releases } from "../loader/library-access.js";
import { entryAddress, type Relocations, unchanged } from "../loader/link.js";
import { atomics } from "./atomics.js";
import { branches } from "./branches.js";
import { dataProcessing } from "./data-processing.js";
import { dump } from "./dump.js";
import { featuresOf, implies } from "./features.js";
import { floatingPoint } from "./floating-point.js";
import { loadsAndStores } from "./loads-stores.js";
import { armv8 } from "./ordering.js";
import { outlineAtomics, outlineTest } from "./outline-atomics.js";
import { firstVector, linkRegister, registerBits, registerFile, stackPointer, threadPointer } from "./registers.js";

const families = [
  ...loadsAndStores,
  ...floatingPoint,
  ...dataProcessing,
  ...branches,
  ...atomics,
  ...barriers,
  outlineTest,
];

const low12 = (value: bigint): bigint => value & 0xfffn;
const group =
  (index: bigint) =>
  (value: bigint): bigint =>
    (value >> (16n * index)) & 0xffffn;

const relocations: Relocations = {
  lo12: low12,
  pg_hi21: unchanged,
  got: entryAddress,
  got_lo12: (value, { entry }) => low12(entry(value)),
  page: unchanged,
  pageoff: low12,
  gotpage: entryAddress,
  gotpageoff: (value, { entry }) => low12(entry(value)),
  gotpage_lo15: (value, { entry, table }) => entry(value) - (table & ~0xfffn),
  gottprel: entryAddress,
  gottprel_lo12: (value, { entry }) => low12(entry(value)),
  tprel_hi12: (value) => value & 0xfff000n,
  tprel_lo12: low12,
  tprel_lo12_nc: low12,
  tlsdesc: entryAddress,
  tlsdesc_lo12: (value, { entry }) => low12(entry(value)),
  abs_g0: group(0n),
  abs_g0_nc: group(0n),
  abs_g1: group(1n),
  abs_g1_nc: group(1n),
  abs_g2: group(2n),
  abs_g2_nc: group(2n),
  abs_g3: group(3n),
};

const convention: CallingConvention = {
  wordBits: 64,
  arguments: range(0, 7),
  results: [0, 1],
  alignsPairs: true,
  floats: floatsIn(range(firstVector, firstVector + 7), 128),
  quads: "float",
  stackPointer,
  link: linkRegister,
  threadPointer,
  callerSaved: [
    ...range(0, 18),
    ...range(firstVector, firstVector + 7),
    ...range(firstVector + 16, firstVector + 31),
    ...flagRegisters,
  ],
};

/** Apple puts a vector's arrangement on the mnemonic, and a page's operator before an offset: `x@PAGEOFF+4`. */
function inUsualSyntax(text: string): string {
  const [, mnemonic, arrangement, operands] = /^(\w+)\.(\d*[bhsd])\s(.*)$/.exec(text) ?? [];
  if (!mnemonic) return text.replace(/([^\s,]+)(@(?:GOT)?PAGE(?:OFF)?)([+-]\d+)/, "($1$3)$2");
  const lane = arrangement.slice(-1);
  return `${mnemonic} ${operands.replace(/\bv\d+\b(?![.$])(\[)?/g, (name, bracket) => (bracket ? name.replace("[", `.${lane}[`) : `${name}.${arrangement}`))}`;
}

export const architecture: Architecture = {
  syntax: {
    wordBytes: 4,
    harmless: /^\.(?:variant_pcs|ltorg|pool|aeabi_subsection|aeabi_attribute)\b/i,
    instructions: /^\.(?:inst|tlsdesccall)\b/i,
  },
  relocations,
  dump,
  calls: /^bl\s/i,
  // The relocation is the shifted value, so the shift that GCC writes after it has been done.
  decode: (text, processor) =>
    decodeWith(families, inUsualSyntax(text).replace(/(:tprel_hi12:[^,]*),\s*lsl #?12$/i, "$1"), processor),
  registerBits,
  registers: registerFile,
  convention: () => convention,
  helpers: outlineAtomics,
  libraryAccess: (kind, order) =>
    kind === "fence"
      ? { before: dataBarrier("dmb", order === "acquire" ? "ishld" : "ish") }
      : { read: acquireIf(acquires(order)), write: releaseIf(releases(order)) },
  memorySystem: () => armv8,
  implies,
  featuresOf,
};
