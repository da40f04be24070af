/** The mappings of Arm's C/C++ atomics ABI: exclusive loops, LSE, and RCpc loads. */
import { extend } from "../../codegen/lowering.js";
import { always, byOrder, delegated, only, spelled } from "../../codegen/rows.js";
import type { Lowering, Rows } from "../../contract/lowering.js";

/** Rows for each order, from the `a` of an acquiring load and the `l` of a releasing store. */
const annotated = (sequence: (a: string, l: string) => string[]): Rows =>
  byOrder((acquire, release) => sequence(acquire ? "a" : "", release ? "l" : ""));

/** A pair is read atomically only if the store-exclusive succeeds, so even a load writes back what it read. */
const pairLoop = (a: string, l: string, read: string, operate: string[], written: string): string[] => [
  "{retry}:",
  `ld${a}xp {${read}.first}, {${read}.second}, [{address}]`,
  ...operate,
  `st${l}xp {status:32}, {${written}.first}, {${written}.second}, [{address}]`,
  "{repeat}",
];

const aarch64: Lowering = {
  name: "aarch64",
  description: "ldar and stlr, and loops of exclusives",
  target: "aarch64",
  table: {
    load: {
      "unordered monotonic": ["ldr{size} {result}, [{address}]"],
      acquire: ["ldar{size} {result}, [{address}]"],
      seq_cst: ["ldar{size} {result}, [{address}]"],
      "i128 unordered monotonic": pairLoop("", "", "result", [], "result"),
      "i128 acquire": pairLoop("a", "", "result", [], "result"),
      "i128 seq_cst": pairLoop("a", "l", "result", [], "result"),
    },
    store: {
      "unordered monotonic": ["str{size} {value}, [{address}]"],
      release: ["stlr{size} {value}, [{address}]"],
      seq_cst: ["stlr{size} {value}, [{address}]"],
      "i128 unordered monotonic": pairLoop("", "", "old", [], "value"),
      "i128 release": pairLoop("", "l", "old", [], "value"),
      "i128 seq_cst": pairLoop("a", "l", "old", [], "value"),
    },
    fence: {
      acquire: ["dmb ishld"],
      release: ["dmb ish"],
      acq_rel: ["dmb ish"],
      seq_cst: ["dmb ish"],
      singlethread: [],
    },
    atomicrmw: {
      ...annotated((a, l) => [
        "{retry}:",
        `ld${a}xr{size} {result}, [{address}]`,
        "{operate}",
        `st${l}xr{size} {status:32}, {stored}, [{address}]`,
        "{repeat}",
      ]),
      ...only(
        "i128",
        annotated((a, l) => pairLoop(a, l, "result", ["{operatePair}"], "new")),
      ),
    },
    cmpxchg: {
      ...annotated((a, l) => [
        "{retry}:",
        `ld${a}xr{size} {result}, [{address}]`,
        "cmp {result}, {expected:zext}",
        "b.ne {done}",
        `st${l}xr{size} {status:32}, {value}, [{address}]`,
        "{repeat}",
        "{done}:",
      ]),
      ...only(
        "i128",
        annotated((a, l) => pairLoop(a, l, "result", ["{comparePair}"], "new")),
      ),
    },
    repeat: always("cbnz {status:32}, {retry}"),
    stored: spelled({ any: "{new}", xchg: "{value}" }),
    operator: spelled({ add: "add", sub: "sub", "and nand": "and", or: "orr", xor: "eor" }),
    keepsOld: spelled({ max: "gt", min: "lt", umax: "hi", umin: "lo" }),
    operate: {
      xchg: [],
      "add sub and or xor": ["{operator} {new}, {result}, {value}"],
      nand: ["and {new}, {result}, {value}", "mvn {new}, {new}"],
      "max min umax umin": ["cmp {result}, {value:zext}", "csel {new}, {result}, {value:zext}, {keepsOld}"],
      "i8 i16 max min": [
        "sxt{size} {new}, {result}",
        "cmp {new}, {value:sext}",
        "csel {new}, {new}, {value:sext}, {keepsOld}",
      ],
    },
    operatePair: {
      xchg: ["mov {new.lo}, {value.lo}", "mov {new.hi}, {value.hi}"],
      add: ["adds {new.lo}, {result.lo}, {value.lo}", "adc {new.hi}, {result.hi}, {value.hi}"],
      sub: ["subs {new.lo}, {result.lo}, {value.lo}", "sbc {new.hi}, {result.hi}, {value.hi}"],
      "and or xor": ["{operator} {new.lo}, {result.lo}, {value.lo}", "{operator} {new.hi}, {result.hi}, {value.hi}"],
    },
    comparePair: always(
      "cmp {result.lo}, {expected.lo}",
      "ccmp {result.hi}, {expected.hi}, #0, eq",
      "csel {new.lo}, {value.lo}, {result.lo}, eq",
      "csel {new.hi}, {value.hi}, {result.hi}, eq",
    ),
  },
  weaker: [
    ["^dmb ish$", "", "dmb ishld", "dmb ishst"],
    ["^dmb ish(ld|st)$", ""],
    ["^ldap?r", "ldr"],
    ["^ldax", "ldx"],
    ["^stl(r|x)", "st$1"],
    ["^(\\{instruction\\}|casp?|swp)a", "$1"],
    ["^((?:\\{instruction\\}|casp?|swp)a?)l", "$1"],
  ],
};

const pairsByCompareAndSwap = delegated("i128", "@cmpxchg-loop");

const lse = extend(aarch64, {
  name: "aarch64-lse",
  description: "ldar and stlr, and the atomic instructions of LSE",
  features: "+lse",
  table: {
    load: pairsByCompareAndSwap,
    store: pairsByCompareAndSwap,
    atomicrmw: {
      ...annotated((a, l) => ["{prepare}", `{instruction}${a}${l}{size} {operand}, {result}, [{address}]`]),
      ...pairsByCompareAndSwap,
    },
    cmpxchg: {
      ...annotated((a, l) => ["mov {result}, {expected:imm}", `cas${a}${l}{size} {result}, {value}, [{address}]`]),
      ...only(
        "i128",
        annotated((a, l) => [
          "mov x12, {expected.first:imm}",
          "mov x13, {expected.second:imm}",
          "mov x14, {value.first:imm}",
          "mov x15, {value.second:imm}",
          `casp${a}${l} x12, x13, x14, x15, [{address}]`,
          "mov {result.first}, x12",
          "mov {result.second}, x13",
        ]),
      ),
    },
    instruction: spelled({
      xchg: "swp",
      "add sub": "ldadd",
      and: "ldclr",
      or: "ldset",
      xor: "ldeor",
      max: "ldsmax",
      min: "ldsmin",
      umax: "ldumax",
      umin: "ldumin",
    }),
    prepare: { any: [], sub: ["neg {new}, {value}"], and: ["mvn {new}, {value}"] },
    operand: spelled({ any: "{value}", "sub and": "{new}" }),
  },
});

const rcpc = extend(lse, {
  name: "aarch64-rcpc",
  description: "LSE, with ldapr for an acquire load",
  features: "+rcpc",
  table: { load: { acquire: ["ldapr{size} {result}, [{address}]"] } },
});

export const aarch64Lowerings: readonly Lowering[] = [aarch64, lse, rcpc];
