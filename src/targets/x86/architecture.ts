/** x86 as the shared loader sees it: its syntax, its relocations and its calling conventions. */
import { Annotation, Pair } from "../../semantics/program/event.js";
import { isWindows } from "../../syntax/c/platform.js";
import type { Architecture } from "../loader/architecture.js";
import { type CallingConvention, floatsIn, range } from "../loader/convention.js";
import { entryAddress, entryOffset, fromTable, type Relocations, unchanged } from "../loader/link.js";
import { decode } from "./decode.js";
import { dump } from "./dump.js";
import { tso } from "./ordering.js";
import {
  ax,
  cx,
  di,
  dx,
  Flag,
  firstExtended,
  firstMask,
  firstXmm,
  registerBits,
  registerFile,
  si,
  sp,
  threadPointer,
} from "./registers.js";
import { pushFloat } from "./x87.js";

/** An operand relative to rip is given as its address. */
const commonRelocations: Relocations = {
  plt: unchanged,
  tpoff: unchanged,
  ntpoff: unchanged,
  dtpoff: unchanged,
  got: entryOffset,
  gotoff: fromTable,
};
const relocations64: Relocations = {
  ...commonRelocations,
  gotpcrel: entryAddress,
  gottpoff: entryAddress,
  tlsgd: entryAddress,
  tlsld: (_, { entry }) => entry(0n),
};
const relocations32: Relocations = {
  ...commonRelocations,
  indntpoff: entryAddress,
  gotntpoff: entryOffset,
  tlsgd: entryOffset,
  tlsldm: (_, context) => entryOffset(0n, context),
};

const clobbered = [ax, cx, dx, ...range(firstXmm, firstXmm + 15), ...Object.values(Flag)];

const systemV64: CallingConvention = {
  wordBits: 64,
  arguments: [di, si, dx, cx, 8, 9],
  results: [ax, dx],
  floats: floatsIn(range(firstXmm, firstXmm + 7), 128),
  quads: "float",
  stackPointer: sp,
  threadPointer,
  callerSaved: [...clobbered, si, di, ...range(8, 11), ...range(firstExtended, firstMask + 7)],
};

const windows64: CallingConvention = {
  ...systemV64,
  arguments: [cx, dx, 8, 9],
  floats: { ...floatsIn(range(firstXmm, firstXmm + 3), 128), skipsInteger: true },
  passesPairsInMemory: true,
  stackArguments: 32,
  callerSaved: [ax, cx, dx, ...range(8, 11), ...range(firstXmm, firstXmm + 5), ...Object.values(Flag)],
};

const systemV32: CallingConvention = {
  wordBits: 32,
  arguments: [],
  results: [ax, dx],
  floats: {
    argument: () => undefined,
    result: (thread, value) => {
      // A half comes back in xmm0 with SSE2 and in ax without, and the library may be built either way.
      if (value.width === 16) floatsIn([firstXmm], 128).result(thread, value);
      else pushFloat(thread, value);
      return value.width !== 16;
    },
  },
  stackPointer: sp,
  threadPointer,
  callerSaved: clobbered,
};

const processorsWithAvx =
  /^(?:x86-64-v[34]|(?:sandy|ivy)bridge|core(?:i7)?-avx|haswell|broadwell|skx|kn[lm]|\w+lake|\w+rapids|sierraforest|grandridge|clearwaterforest|gracemont|btver2|bdver|znver|avx.|fma|f16c|xop)/;

function implies(name: string): readonly string[] {
  if (processorsWithAvx.test(name)) return ["avx", "cx16"];
  return /^(?:x86-64-v2|core2|corei7|nocona|penryn|nehalem|westmere|atom|(?:silver|gold|tre)mont|btver1|amdfam10)/.test(
    name,
  )
    ? ["cx16"]
    : [];
}

/** A file with no syntax directive is in Intel syntax if it has no `%` register, and has brackets or bare registers. */
function initialMode(text: string): string {
  if (/%(?:[re]?(?:[a-d]x|[sd]i|[sbi]p)|[a-d][lh]|r\d|[xy]mm|[fg]s)/i.test(text)) return "";
  return /^[^#"\n]*(?:\[|\b[re](?:[a-d]x|[sd]i|[sb]p)\b)/im.test(text) ? "intel" : "";
}

export const architecture64: Architecture = {
  syntax: {
    comment: "#",
    wordBytes: 2,
    alignsInBytes: true,
    harmless: /^\.(?:code(?:32|64)|nops)\b/i,
    // GCC pads the call of __tls_get_addr with operand-size prefixes.
    instructions: /^\.(?:byte|value)\s+0x(?:66)+$/i,
    prefixes: /^(?:(?:lock|rep[ez]?|rex64|data16|notrack|cs|xacquire|xrelease)(?: |$)){1,4}$/i,
    modes: [
      [/^\.intel_syntax\b/i, "intel"],
      [/^\.att_syntax\b/i, ""],
    ],
  },
  initialMode,
  relocations: relocations64,
  dump,
  calls: /^call/i,
  decode,
  registerBits,
  registers: registerFile,
  convention: (processor) => (isWindows(processor) ? windows64 : systemV64),
  libraryAccess: (kind, order) => {
    if (kind === "update") return { read: Annotation.atomic, write: Annotation.atomic };
    return order === "seq_cst" && kind !== "load" ? { after: { name: "mfence", orders: Pair.all } } : {};
  },
  memorySystem: () => tso,
  implies,
};

export const architecture32: Architecture = {
  ...architecture64,
  relocations: relocations32,
  convention: (_, callee) => (callee === "___tls_get_addr" ? { ...systemV32, arguments: [ax] } : systemV32),
};
