/** RISC-V as the shared loader sees it: its syntax, its relocations, its features and its calling convention. */
import { same } from "../../semantics/values/value.js";
import type { Architecture } from "../loader/architecture.js";
import { type CallingConvention, type FloatPassing, floatsIn, range } from "../loader/convention.js";
import { decodeWith, entryOf, type Processor } from "../loader/decoder.js";
import { accessWithBarriers } from "../loader/library-access.js";
import { entryAddress, type Relocations, unchanged } from "../loader/link.js";
import { dump } from "./dump.js";
import { floatingPoint } from "./floating-point.js";
import { integerInstructions } from "./integer.js";
import { barrier, memoryInstructions, totalStoreOrder } from "./memory.js";
import { rvwmo, ztso } from "./ordering.js";
import { a0, a1, firstFloat, ra, registerBits, registerFile, sp, tp } from "./registers.js";

const families = [...memoryInstructions, ...integerInstructions, ...floatingPoint];

const high = (value: bigint): bigint => ((value + 0x800n) >> 12n) & 0xfffffn;
const low = (value: bigint): bigint => BigInt.asIntN(12, value);

const relocations: Relocations = {
  hi: high,
  lo: low,
  tprel_hi: high,
  tprel_lo: low,
  pcrel_hi: unchanged,
  pcrel_lo: () => 0n,
  got_pcrel_hi: entryAddress,
  tls_ie_pcrel_hi: entryAddress,
  tls_gd_pcrel_hi: entryAddress,
};

const temporaries = [5, 6, 7, ...range(10, 17), ...range(28, 31)];
const callerSaved = [...temporaries, ...[...range(0, 4), ...temporaries].map((number) => firstFloat + number)];
const floatArguments = range(firstFloat + 10, firstFloat + 17);
const inRegisters = floatsIn(floatArguments, 64);

/**
 * Assembly does not say its float ABI, and llc's default differs between versions. An argument is taken from its
 * floating-point register if it fits and something has set that register, and a result goes to both kinds.
 */
function floatPassing(features: ReadonlySet<string>): FloatPassing {
  const widest = features.has("d") ? 64 : features.has("f") ? 32 : 0;
  return {
    isDetected: true,
    argument: (thread, index, bits) =>
      bits <= widest && !same(thread.get(floatArguments[0]), thread.executable.initialRegister(floatArguments[0]))
        ? inRegisters.argument(thread, index, bits)
        : undefined,
    result: (thread, value) => {
      inRegisters.result(thread, value);
      return false;
    },
  };
}

function convention({ bits, features }: Processor): CallingConvention {
  return {
    wordBits: bits,
    arguments: range(a0, a0 + 7),
    results: [a0, a1],
    signExtends: true,
    floats: floatPassing(features),
    quads: bits === 64 ? "integer" : undefined,
    stackPointer: sp,
    link: ra,
    threadPointer: tp,
    callerSaved,
  };
}

const implied: Readonly<Record<string, readonly string[]>> = {
  g: ["m", "a", "d"],
  a: ["zaamo", "zalrsc"],
  d: ["f"],
  v: ["d"],
  "experimental-ztso": ["ztso"],
  "experimental-zacas": ["zacas"],
  "experimental-zabha": ["zabha"],
  "experimental-zalasr": ["zalasr"],
};
const applicationProcessors =
  /^(?:rv[ab]\d\d[us]64|sifive-(?:[upx]\d|s76)|spacemit|veyron|xiangshan|tt-ascalon|mips-p8700|andes-ax)/;

/** `.attribute arch, "rv64i2p1_m2p0_ztso1p0"`, whose number is 5, or `.option arch, +ztso`. */
function featuresOf(directive: string): string[] {
  const text = directive.toLowerCase();
  const added = /^\.option\s+arch\b/.test(text) ? [...text.matchAll(/\+(\w+)/g)].map((match) => match[1]) : [];
  const isa = /^\.(?:attribute|option)\s+(?:arch|5)\s*,\s*"?rv(?:32|64)(\w+)/.exec(text)?.[1];
  const named = isa?.replace(/\d+p\d+/g, "").split("_") ?? [];
  return [...added, ...named.flatMap((name) => (/^[zsx]/.test(name) ? [name] : [...name]))];
}

export const architecture: Architecture = {
  syntax: { comment: "#", wordBytes: 4, harmless: /^\.variant_cc\b/i, instructions: /^\.insn\b/i },
  relocations,
  dump,
  calls: /^(?:call|jal)\s+(?!x0|zero)/i,
  decode: (text, processor) => decodeWith(families, text, processor),
  registerBits,
  registers: registerFile,
  convention,
  libraryAccess: accessWithBarriers(barrier("rw", "rw"), barrier("r", "rw"), barrier("rw", "w"), totalStoreOrder),
  memorySystem: (features) => (features.has("ztso") ? ztso : rvwmo),
  implies: (name) => entryOf(implied, name) ?? (applicationProcessors.test(name) ? ["g"] : []),
  featuresOf,
};
