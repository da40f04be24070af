/** The usual mapping of C and C++ to x86, and Subzero's. */
import { extend } from "../../codegen/lowering.js";
import { always, spelled } from "../../codegen/rows.js";
import type { Lowering, Rows, Table, Weaker } from "../../contract/lowering.js";

const weaker: Weaker[] = [
  ["^mfence$", ""],
  ["^lock ", ""],
  ["^xchg(\\S+) \\{scratch\\}", "mov$1 {scratch}"],
];

const exchangeAndAdd = (...prepare: string[]): string[] => [
  "mov{size} {value:imm}, {result}",
  ...prepare,
  "lock xadd{size} {result}, {place}",
];

const table: Table = {
  load: always("mov{size} {place}, {result}"),
  store: {
    "unordered monotonic release": ["mov{size} {value:imm}, {place}"],
    seq_cst: ["mov{size} {value:imm}, {scratch}", "xchg{size} {scratch}, {place}"],
  },
  fence: { "acquire release acq_rel": [], seq_cst: ["mfence"], singlethread: [] },
  atomicrmw: {
    xchg: ["mov{size} {value:imm}, {result}", "xchg{size} {result}, {place}"],
    add: exchangeAndAdd(),
    sub: exchangeAndAdd("neg{size} {result}"),
    "and or xor": [
      "@registers result=eax",
      "mov{size} {place}, {result}",
      "{retry}:",
      "mov{size} {result}, {new}",
      "{operator}{size} {value:imm}, {new}",
      "lock cmpxchg{size} {new}, {place}",
      "jne {retry}",
    ],
  },
  cmpxchg: always("@registers expected=eax, result=eax", "lock cmpxchg{size} {value}, {place}"),
  operator: spelled({ add: "add", sub: "sub", and: "and", or: "or", xor: "xor" }),
};

const withoutResult: Rows = { "add sub and or xor unused": ["lock {operator}{size} {value:imm}, {place}"] };
const pairs = "@registers expected=edx:eax, value=ecx:ebx, result=edx:eax";
const loop = ["@cmpxchg-loop"];

const x86_64Base = extend(
  { name: "x86", description: "", target: "x86_64", table, weaker },
  {
    table: {
      load: { i128: loop },
      store: { i128: loop },
      atomicrmw: { i128: loop },
      cmpxchg: { i128: [pairs, "lock cmpxchg16b {place}"] },
    },
  },
);

const store64 = ["{pairToSlot}", "movq {slot}(%esp), %xmm0", "movq %xmm0, {place}"];
const guess64 = ["movl ({address}), {result.lo}", "movl 4({address}), {result.hi}"];
const retry64 = ["lock cmpxchg8b ({address})", "jne {retry}"];

const i686Base = extend(
  { name: "x86", description: "", target: "i686", table, weaker },
  {
    table: {
      load: { i64: ["movq {place}, %xmm0", "movq %xmm0, {slot}(%esp)", "{pairFromSlot}"], i128: ["@call"] },
      store: { i64: store64, "i64 seq_cst": [...store64, "mfence"], i128: ["@call"] },
      atomicrmw: {
        i64: [
          "@registers new=ecx:ebx, result=edx:eax",
          ...guess64,
          "{retry}:",
          "movl {result.lo}, {new.lo}",
          "{operator}l {value.lo:imm}, {new.lo}",
          "movl {result.hi}, {new.hi}",
          "{carrying}l {value.hi:imm}, {new.hi}",
          ...retry64,
        ],
        "i64 xchg": ["@registers value=ecx:ebx, result=edx:eax", ...guess64, "{retry}:", ...retry64],
        i128: ["@call"],
      },
      cmpxchg: { i64: [pairs, "lock cmpxchg8b {place}"], i128: ["@call"] },
      carrying: spelled({ add: "adc", sub: "sbb", "and or xor": "{operator}" }),
    },
  },
);

const standard = (base: Lowering): Lowering =>
  extend(base, {
    name: base.target,
    description: "plain moves, an exchange for a seq_cst store, and locked updates",
    table: { atomicrmw: withoutResult },
  });

/** Subzero validates an order and then ignores it: every operation gets its seq_cst sequence. */
function subzero(base: Lowering): Lowering {
  const isWide = base.target === "x86_64";
  const word = isWide ? "q" : "l";
  const narrow = isWide ? "i8 i16 i32 i64" : "i8 i16 i32";
  const store = ["mov{size} {value:imm}, {place}", "mfence"];
  return extend(base, {
    name: "subzero",
    description: "Subzero's sequences for the llvm.nacl.atomic intrinsics",
    table: {
      store: { "unordered monotonic release": store, seq_cst: store, ...(!isWide && { i64: [...store64, "mfence"] }) },
      fence: { "acquire release acq_rel": ["mfence"] },
      // The copies for phis stand between a cmpxchg and its fused branch, so they must leave the flags alone.
      fused: always("j{cc} {target}"),
      zero: always("mov{size} $0, {result}"),
      folded: {
        [`${narrow} add sub and or xor`]: ["mov{size} {value:imm}, {result}", "{operator}{size} {place}, {result}"],
        [`${narrow} eq ne ult ule ugt uge slt sle sgt sge`]: ["cmp{size} {value:imm}, {place}", "{flag}"],
        "i8 i16 zext": ["movz{size}l {place}, {result:32}"],
        [`i8 i16 ${isWide ? "i32 " : ""}sext`]: [`movs{size}${word} {place}, {result:${isWide ? 64 : 32}}`],
      },
    },
  });
}

const x86_64 = standard(x86_64Base);

const fenceBeforeLoads = extend(x86_64, {
  name: "x86_64-fence-loads",
  description: "the fence goes before a seq_cst load, and a seq_cst store is a plain move",
  table: {
    load: { seq_cst: ["mfence", "mov{size} {place}, {result}"] },
    store: { seq_cst: ["mov{size} {value:imm}, {place}"] },
  },
});

export const x86_64Lowerings: readonly Lowering[] = [x86_64, fenceBeforeLoads, subzero(x86_64Base)];
export const i686Lowerings: readonly Lowering[] = [standard(i686Base), subzero(i686Base)];
