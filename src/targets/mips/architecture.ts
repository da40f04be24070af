/** MIPS as the shared loader sees it: its syntax, its relocations, its features, and the o32 and n64 conventions. */
import { constant } from "../../semantics/values/value.js";
import type { Architecture } from "../loader/architecture.js";
import { type CallingConvention, type FloatPassing, range } from "../loader/convention.js";
import { decodeWith, type Processor } from "../loader/decoder.js";
import { accessWithBarriers } from "../loader/library-access.js";
import { entryOffset, fromTable, type Relocations } from "../loader/link.js";
import { early, withCommonDirectives, withDelaySlots } from "./assembler.js";
import { branches, firstHalf } from "./branches.js";
import { dump } from "./dump.js";
import { floatingPoint } from "./floating-point.js";
import { integerInstructions } from "./integer.js";
import { memoryInstructions } from "./memory.js";
import { mipsOrdering, sync } from "./ordering.js";
import {
  a0,
  firstFlag,
  firstFloat,
  floatRegister,
  gp,
  hi,
  lo,
  ra,
  registerBits,
  registerFile,
  sp,
  t9,
  threadPointer,
  v0,
} from "./registers.js";

const families = [...memoryInstructions, branches, ...integerInstructions, ...floatingPoint];

const low = (value: bigint): bigint => BigInt.asIntN(16, value);
const high = (value: bigint): bigint => (value + 0x8000n) >> 16n;

const relocations: Relocations = {
  lo: low,
  hi: high,
  higher: (value) => high(high(value)),
  highest: (value) => high(high(high(value))),
  neg: (value) => -value,
  gp_rel: fromTable,
  got: entryOffset,
  got_disp: entryOffset,
  call16: entryOffset,
  got_page: (value, context) => entryOffset(value - low(value), context),
  got_ofst: low,
  gottprel: entryOffset,
  tlsgd: entryOffset,
  tlsldm: (_, context) => entryOffset(0n, context),
  tprel_hi: high,
  tprel_lo: low,
  dtprel_hi: high,
  dtprel_lo: low,
};

/** All of a modelled routine's floats come first. A `half` is passed as an integer. */
const floatsOf = (processor: Processor): FloatPassing => ({
  argument: (thread, index, bits) =>
    bits === 16 ? undefined : floatRegister(12 + index * (processor.bits === 32 ? 2 : 1), bits, processor).get(thread),
  result(thread, value) {
    if (value.width > 16) floatRegister(0, value.width, processor).set(thread, value);
    return value.width > 16;
  },
  skipsInteger: true,
});

function convention(processor: Processor): CallingConvention {
  const { bits, features } = processor;
  return {
    wordBits: bits,
    arguments: range(a0, bits === 32 ? 7 : 11),
    results: [v0, v0 + 1],
    alignsPairs: bits === 32,
    signExtends: true,
    floats: features.has("soft-float") ? undefined : floatsOf(processor),
    stackPointer: sp,
    stackArguments: bits === 32 ? 16 : 0,
    link: ra,
    threadPointer,
    callerSaved: [
      ...range(1, 15),
      24,
      t9,
      ...(bits === 32 ? [gp] : []),
      hi,
      lo,
      ...range(firstFloat, firstFloat + (bits === 32 ? 19 : 23)),
      ...range(firstFlag, firstFlag + 7),
    ],
    prepare(thread, entry, table) {
      thread.set(t9, constant(bits, entry));
      thread.set(gp, constant(bits, table));
    },
  };
}

const moduleOptions: readonly (readonly [RegExp, string])[] = [
  [/^\.option module fp=64/, "fp64"],
  [/^\.option module softfloat/, "soft-float"],
  [/^\.option module (?:arch=)?mips\d\dr6/, "r6"],
];

export const architecture: Architecture = {
  syntax: {
    comment: "#",
    wordBytes: 4,
    harmless: /^\.(?:abicalls|nan|ent|frame|f?mask|insn|reloc\s[^,]*,\s*R_MIPS_JALR)\b/i,
  },
  rewrite: (statements, isDump) => withDelaySlots(withCommonDirectives(statements), isDump),
  relocations,
  dump,
  calls: /^(?:\.early )?(?:jal|balc?)\s/i,
  decode: (text, processor) =>
    text.startsWith(early)
      ? decodeWith([firstHalf], text.slice(early.length), processor)
      : decodeWith(families, text, processor),
  registerBits,
  registers: registerFile,
  convention,
  libraryAccess: accessWithBarriers(sync(0), sync(0), sync(0), sync(0)),
  memorySystem: () => mipsOrdering,
  implies: (name) => (/^(?:mips\d\dr6|i6[45]00)$/.test(name) ? ["r6"] : name === "r6" ? ["fp64"] : []),
  featuresOf: (directive) => moduleOptions.filter(([pattern]) => pattern.test(directive)).map(([, feature]) => feature),
};
