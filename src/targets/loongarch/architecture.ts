/** LoongArch as the shared loader sees it: its syntax, its relocations, its features and the LP64D convention. */
import { trunc } from "../../semantics/values/integer.js";
import type { Architecture } from "../loader/architecture.js";
import { type CallingConvention, range } from "../loader/convention.js";
import { decodeWith, entryOf } from "../loader/decoder.js";
import { type DumpSyntax, withLastOperand } from "../loader/dump-syntax.js";
import { accessWithBarriers } from "../loader/library-access.js";
import { entryAddress, type Relocations, unchanged } from "../loader/link.js";
import { floatingPoint } from "./floating-point.js";
import { integerInstructions } from "./integer.js";
import { memoryInstructions } from "./memory.js";
import { dbar, inOrderLoads, loongArch } from "./ordering.js";
import { a0, firstFlag, firstVector, ra, registerBits, registerFile, sp, tp, vectorWriter } from "./registers.js";

const families = [...memoryInstructions, ...integerInstructions, ...floatingPoint];

const low = (value: bigint): bigint => BigInt.asIntN(12, value);
const page = (value: bigint): bigint => value - low(value);
const ofEntry =
  (part: (value: bigint) => bigint): Relocations[string] =>
  (value, { entry }) =>
    part(entry(value));
/** All is near, so the upper parts of a distance only extend its low part. */
const upper = (value: bigint): bigint => low(value) >> 12n;

const relocations: Relocations = {
  pc_hi20: page,
  pc_lo12: low,
  pc64_lo20: upper,
  pc64_hi12: upper,
  got_pc_hi20: ofEntry(page),
  got_pc_lo12: ofEntry(low),
  got64_pc_lo20: ofEntry(upper),
  got64_pc_hi12: ofEntry(upper),
  ie_pc_hi20: ofEntry(page),
  ie_pc_lo12: ofEntry(low),
  gd_pc_hi20: ofEntry(page),
  ld_pc_hi20: ofEntry(page),
  gd_pcrel_20: entryAddress,
  pcrel_20: unchanged,
  abs_hi20: (value) => value >> 12n,
  abs_lo12: unchanged,
  abs64_lo20: () => 0n,
  abs64_hi12: () => 0n,
  le_hi20: (value) => value >> 12n,
  le_lo12: unchanged,
  le_hi20_r: (value) => page(value) >> 12n,
  le_lo12_r: low,
};

/** A relocation's operator is its name in lower case, but for these. */
const dump: DumpSyntax = {
  machineCode: () => ({ triple: "loongarch64", flags: [], byteOrder: "little" }),
  formats: /loongarch/,
  comment: /#/,
  branches: /^b(?!reak|str|yte|itrev)/,
  needsRelocation: /^(?:pcalau12i|pcaddu18i) /,
  needsObject: /^pca/,
  upperPart: [/^lu12i\.w \S+ (\w+)/, 12],
  relocate(text, { type, target }) {
    if (/^(?:RELAX|ALIGN|TLS_LE_ADD_R)$/.test(type)) return text;
    if (/^B\d\d$/.test(type)) return withLastOperand(text, target());
    const operator = type.toLowerCase().replace(/^tls_/, "").replace("pcala", "pc");
    return operator === "call36" || entryOf(relocations, operator)
      ? withLastOperand(text, `%${operator}(${target()})`)
      : undefined;
  },
  // Both disassemblers give a branch's distance as its operand.
  prepare: ({ text, address }) => [
    text.replace(
      /^(b(?!reak|str|yte|itrev)\w*\s+(?:\$\w+,\s*)*)(-?\d+)\b[^<]*(<.*>)?.*/,
      (_, head: string, distance: string, name = "") =>
        `${head}0x${BigInt.asUintN(48, BigInt(address + Number(distance))).toString(16)} ${name}`,
    ),
  ],
};

const convention: CallingConvention = {
  wordBits: 64,
  arguments: range(a0, a0 + 7),
  results: [a0, a0 + 1],
  signExtends: true,
  floats: {
    argument: (thread, index, bits) => trunc(thread.get(firstVector + index), bits),
    result: (thread, value) => {
      vectorWriter(firstVector)(thread, value);
      return true;
    },
  },
  quads: "integer",
  stackPointer: sp,
  link: ra,
  threadPointer: tp,
  callerSaved: [...range(a0, 20), ...range(firstVector, firstVector + 23), ...range(firstFlag, firstFlag + 7)],
};

const version11 = ["lam-bh", "lamcas", "ld-seq-sa", "scq"];
const implied: Readonly<Record<string, readonly string[]>> = { la664: version11, "la64v1.1": version11 };

export const architecture: Architecture = {
  syntax: { comment: "#", wordBytes: 4 },
  relocations,
  dump,
  calls: /^(?:bl|call36)\s/i,
  decode: (text, processor) => decodeWith(families, text, processor),
  registerBits,
  registers: registerFile,
  convention: () => convention,
  libraryAccess: (kind, order) => {
    const access = accessWithBarriers(dbar(16), dbar(20), dbar(18), dbar(16))(kind, order);
    return kind === "fence" || access.after ? access : { before: access.before, after: dbar(0x700) };
  },
  memorySystem: (features) => (features.has("ld-seq-sa") ? inOrderLoads : loongArch),
  implies: (name) => entryOf(implied, name) ?? [],
};
