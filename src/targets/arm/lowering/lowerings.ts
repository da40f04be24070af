/** The published mapping of C and C++ to ARMv7, with the barrier after a seq_cst access, and to 32-bit Armv8. */
import { extend } from "../../codegen/lowering.js";
import { byOrder, delegated, spelled } from "../../codegen/rows.js";
import type { Lowering, Rows, Sequence, Table } from "../../contract/lowering.js";

const byLibrary = delegated("i128", "@call");
/** The five operations, where `dmb` is the machine's barrier. */
function withBarrier(dmb: Sequence, byLibrary: Rows): Table {
  const updateRows = (loop: string): Rows => ({
    ...byOrder((acquire, release) => [...(release ? dmb : []), loop, ...(acquire ? dmb : [])]),
    ...byLibrary,
  });
  return {
    load: { "unordered monotonic": ["{read}"], acquire: ["{read}", ...dmb], seq_cst: ["{read}", ...dmb], ...byLibrary },
    store: {
      "unordered monotonic": ["{write}"],
      release: [...dmb, "{write}"],
      seq_cst: [...dmb, "{write}", ...dmb],
      ...byLibrary,
    },
    fence: { acquire: dmb, release: dmb, acq_rel: dmb, seq_cst: dmb, singlethread: [] },
    atomicrmw: updateRows("{updateLoop}"),
    cmpxchg: updateRows("{compareLoop}"),
  };
}

const repeat = ["cmp {status}, #0", "bne {retry}", "{done}:"];

/** The parts that use exclusives, by their mnemonics. A doubleword is in an even register and the next. */
function exclusives(load: string, store: string): Record<string, Rows> {
  const loadPair = `${load}d {result.first}, {result.second}, [{address}]`;
  const storePair = (name: string): string => `${store}d {status}, {${name}.first}, {${name}.second}, [{address}]`;
  return {
    read: { i64: ["@registers result={firstPair}", loadPair, "clrex"] },
    write: {
      i64: [
        "@registers old={firstPair}, value={secondPair}",
        "{retry}:",
        `${load}d {old.first}, {old.second}, [{address}]`,
        storePair("value"),
        ...repeat,
      ],
    },
    updateLoop: {
      any: [
        "{retry}:",
        `${load}{size} {result}, [{address}]`,
        "{operate}",
        `${store}{size} {status}, {new}, [{address}]`,
        ...repeat,
      ],
      i64: [
        "@registers result={firstPair}, new={secondPair}",
        "{retry}:",
        loadPair,
        "{operatePair}",
        storePair("new"),
        ...repeat,
      ],
    },
    compareLoop: {
      any: [
        "{retry}:",
        `${load}{size} {result}, [{address}]`,
        "cmp {result}, {expected:zext:imm}",
        "bne {done}",
        `${store}{size} {status}, {value}, [{address}]`,
        ...repeat,
      ],
      i64: [
        "@registers result={firstPair}, value={secondPair}",
        "{retry}:",
        loadPair,
        "eor {scratch}, {result.lo}, {expected.lo:imm}",
        "eor {status}, {result.hi}, {expected.hi:imm}",
        "orrs {scratch}, {scratch}, {status}",
        "bne {done}",
        storePair("value"),
        ...repeat,
      ],
    },
  };
}

/** The lines for the low half of a doubleword, then for the high one, where `*` stands. */
const eachHalf = (...lines: string[]): string[] =>
  ["lo", "hi"].flatMap((half) => lines.map((line) => line.replaceAll("*", half)));

const subtractPair = ["subs {new.lo}, {result.lo}, {value.lo:imm}", "sbcs {new.hi}, {result.hi}, {value.hi:imm}"];
const comparePair = (name: string): string[] => [
  `cmp {${name}.lo}, {value.lo:imm}`,
  `sbcs {status}, {${name}.hi}, {value.hi:imm}`,
];

const armv7: Lowering = {
  name: "armv7",
  description: "dmb round plain accesses and loops of exclusives",
  target: "armv7",
  table: {
    ...withBarrier(["dmb ish"], byLibrary),
    ...exclusives("ldrex", "strex"),
    operator: spelled({ add: "add", sub: "sub", and: "and", or: "orr", xor: "eor" }),
    extendOld: { any: ["sxt{size} {new}, {result}"], i32: ["mov {new}, {result}"] },
    // Sign extension keeps the unsigned order too.
    takesNew: spelled({ max: "lt", min: "gt", umax: "lo", umin: "hi" }),
    operate: {
      xchg: ["mov {new}, {value:imm}"],
      "add sub and or xor": ["{operator} {new}, {result}, {value:imm}"],
      nand: ["and {new}, {result}, {value:imm}", "mvn {new}, {new}"],
      "max min umax umin": ["{extendOld}", "cmp {new}, {value:sext:imm}", "mov{takesNew} {new}, {value:sext:imm}"],
      usub_sat: ["{extendOld}", "subs {new}, {new}, {value:sext:imm}", "movlo {new}, #0"],
      usub_cond: ["{extendOld}", "subs {new}, {new}, {value:sext:imm}", "movlo {new}, {result}"],
      uinc_wrap: ["{extendOld}", "cmp {new}, {value:sext:imm}", "add {new}, {new}, #1", "movhs {new}, #0"],
      udec_wrap: [
        "{extendOld}",
        "sub {new}, {new}, #1",
        "cmp {new}, {value:sext:imm}",
        "movhs {new}, {value:sext:imm}",
      ],
    },
    // After sbcs, Z tells of the high halves alone, so these conditions do without it.
    pairTakesNew: spelled({ max: "lt", min: "ge", umax: "lo", umin: "hs" }),
    operatePair: {
      xchg: ["mov {new.lo}, {value.lo:imm}", "mov {new.hi}, {value.hi:imm}"],
      add: ["adds {new.lo}, {result.lo}, {value.lo:imm}", "adc {new.hi}, {result.hi}, {value.hi:imm}"],
      sub: ["subs {new.lo}, {result.lo}, {value.lo:imm}", "sbc {new.hi}, {result.hi}, {value.hi:imm}"],
      "and or xor": [
        "{operator} {new.lo}, {result.lo}, {value.lo:imm}",
        "{operator} {new.hi}, {result.hi}, {value.hi:imm}",
      ],
      nand: eachHalf("and {new.*}, {result.*}, {value.*:imm}", "mvn {new.*}, {new.*}"),
      "max min umax umin": [
        ...subtractPair,
        ...eachHalf("mov {new.*}, {result.*}", "mov{pairTakesNew} {new.*}, {value.*:imm}"),
      ],
      usub_sat: [...subtractPair, ...eachHalf("movlo {new.*}, #0")],
      usub_cond: [...subtractPair, ...eachHalf("movlo {new.*}, {result.*}")],
      uinc_wrap: [
        "adds {new.lo}, {result.lo}, #1",
        "adc {new.hi}, {result.hi}, #0",
        ...comparePair("result"),
        ...eachHalf("movhs {new.*}, #0"),
      ],
      udec_wrap: [
        "subs {new.lo}, {result.lo}, #1",
        "sbc {new.hi}, {result.hi}, #0",
        ...comparePair("new"),
        ...eachHalf("movhs {new.*}, {value.*:imm}"),
      ],
    },
  },
  weaker: [
    ["^dmb ish$", "", "dmb ishst"],
    ["^isb$", ""],
  ],
};

const orderedStore = { release: ["stl{size} {value}, [{address}]"], seq_cst: ["stl{size} {value}, [{address}]"] };
const orderedLoad = { acquire: ["lda{size} {result}, [{address}]"], seq_cst: ["lda{size} {result}, [{address}]"] };

/** It does not mix with `armv7`, whose seq_cst load can pass an `stl`. */
const armv8: Lowering = {
  ...extend(armv7, {
    name: "armv8",
    description: "lda and stl, and loops of ldaex and stlex",
    features: "+acquire-release",
    table: {
      load: { ...orderedLoad, i64: ["{read}"] },
      store: { ...orderedStore, i64: ["{write}"] },
      atomicrmw: byOrder(() => ["{updateLoop}"]),
      cmpxchg: byOrder(() => ["{compareLoop}"]),
      loadExclusive: byOrder((acquire) => [acquire ? "ldaex" : "ldrex"]),
      storeExclusive: byOrder((_, release) => [release ? "stlex" : "strex"]),
      ...exclusives("{loadExclusive}", "{storeExclusive}"),
    },
  }),
  weaker: [...armv7.weaker, ["^lda", "ldr"], ["^stl", "str"]],
};

export const armv7Lowerings: readonly Lowering[] = [armv7, armv8];
export const armebLowerings: readonly Lowering[] = armv7Lowerings.map((lowering) => ({ ...lowering, target: "armeb" }));

/** The register should hold zero. */
const systemBarrier = ["mov r12, #0", "mcr p15, #0, r12, c7, c10, #5"];

export const armv6Lowerings: readonly Lowering[] = [
  {
    name: "armv6",
    description: "ARMv6K's exclusives, with its barrier through mcr",
    target: "armv6",
    table: { ...armv7.table, ...withBarrier(systemBarrier, byLibrary) },
    weaker: [["^mcr .*", ""]],
  },
];

const everyWidth = delegated("i8 i16 i32 i64 i128", "@call");

export const armv6mLowerings: readonly Lowering[] = [
  {
    name: "armv6m",
    description: "dmb round plain accesses, and the library for every update, since there are no exclusives",
    target: "armv6m",
    table: { ...withBarrier(["dmb sy"], delegated("i64 i128", "@call")), atomicrmw: everyWidth, cmpxchg: everyWidth },
    weaker: [["^dmb sy$", ""]],
  },
];
