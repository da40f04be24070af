/** s390x as the shared loader sees it: its syntax, its relocations, its facilities and its ELF convention. */
import { Annotation } from "../../semantics/program/event.js";
import type { Architecture } from "../loader/architecture.js";
import { type CallingConvention, range } from "../loader/convention.js";
import { decodeWith } from "../loader/decoder.js";
import { type DumpSyntax, withLastOperand } from "../loader/dump-syntax.js";
import { entryAddress, type Relocations, unchanged } from "../loader/link.js";
import { arithmetic } from "./arithmetic.js";
import { atomics } from "./atomics.js";
import { branches, calls } from "./branches.js";
import { floatingPoint } from "./floating-point.js";
import { serialization, zOrdering } from "./ordering.js";
import {
  firstCode,
  firstVector,
  leftmost,
  link,
  registerBits,
  registerFile,
  stackPointer,
  threadPointer,
} from "./registers.js";
import { storageInstructions } from "./storage.js";
import { vectors } from "./vectors.js";

const families = [...atomics, ...storageInstructions, ...arithmetic, ...branches, ...floatingPoint, ...vectors];

/** There is one module, so the argument of `__tls_get_offset` can be the offset itself. */
const relocations: Relocations = {
  got: entryAddress,
  gotent: entryAddress,
  indntpoff: entryAddress,
  plt: unchanged,
  ntpoff: unchanged,
  dtpoff: unchanged,
  tlsgd: unchanged,
  tlsldm: () => 0n,
};

const dump: DumpSyntax = {
  machineCode: () => ({ triple: "s390x", flags: ["--mcpu=arch14"], byteOrder: "big" }),
  formats: /s390/,
  comment: /#/,
  branches: /^(?:j|br[acx]|c\w*j)/,
  addresses: /^(?:l|st|c|ex|pfd)\w*rl /,
  needsRelocation: /^(?:(?:l|st|c)\w*rl|brasl) /,
  relocate(text, { type, target, offset, instruction }) {
    const symbol = (): string => target(instruction.address - offset);
    if (/^(?:PC|PLT)(?:16|32)DBL$/.test(type)) return withLastOperand(text, symbol());
    return type === "GOTENT" ? withLastOperand(text, `(${symbol()})@gotent`) : undefined;
  },
};

const convention: CallingConvention = {
  wordBits: 64,
  arguments: range(2, 6),
  results: [2, 3],
  passesPairsByReference: true,
  signExtends: true,
  floats: {
    argument: (thread, index, bits) => leftmost(firstVector + 2 * index, bits).get(thread),
    result: (thread, value) => {
      leftmost(firstVector, value.width).set(thread, value);
      return true;
    },
  },
  stackPointer,
  stackArguments: 160,
  link,
  threadPointer,
  callerSaved: [...range(0, 5), ...range(firstVector, firstVector + 7), ...range(firstVector + 16, firstCode + 3)],
};

const processors = ["z10", "z196", "zEC12", "z13", "z14", "z15", "z16", "z17"];

function implies(name: string): string[] {
  const level = Number(/^arch(\d+)$/.exec(name)?.[1] ?? processors.indexOf(name) + 8);
  return [
    ...(level >= 9 ? ["interlocked-access1", "fast-serialization"] : []),
    ...(level >= 10 ? ["interlocked-access2"] : []),
  ];
}

export const architecture: Architecture = {
  syntax: { comment: "#", wordBytes: 2, alignsInBytes: true, harmless: /^\.machinemode\s+zarch/i },
  relocations,
  dump,
  calls,
  decode: (text, processor) => decodeWith(families, text, processor),
  registerBits,
  registers: registerFile,
  convention: () => convention,
  helpers: (text) => (text.includes("__tls_get_offset") ? ".weak __tls_get_offset\n__tls_get_offset: br %r14" : ""),
  libraryAccess: (kind, order) =>
    kind === "update"
      ? { read: Annotation.atomic, write: Annotation.atomic }
      : { after: kind !== "load" && order === "seq_cst" ? serialization : undefined },
  memorySystem: () => zOrdering,
  implies,
  featuresOf: (directive) => implies(/^\.machine\s+"?(\w+)/.exec(directive)?.[1] ?? ""),
};
