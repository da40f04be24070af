/** LoongArch's mappings from C and C++: barriers round plain accesses, and updates that carry their own. */
import { loopParts, mergeWith } from "../../codegen/linked-loops.js";
import { extend } from "../../codegen/lowering.js";
import { always, delegated, only, spelled } from "../../codegen/rows.js";
import type { Lowering, Rows } from "../../contract/lowering.js";

const [acquire, release, full, sameAddress] = ["dbar 20", "dbar 18", "dbar 16", "dbar 0x700"];
const byLibrary = delegated("i128", "@call");

/** Rows for each order, from the infix of an instruction that has a form with a barrier. */
const withBarrier = (sequence: (infix: string) => string[]): Rows => ({
  "unordered monotonic": sequence(""),
  "acquire release acq_rel seq_cst": sequence("_db"),
});

const amo = withBarrier((db) => ["{prepare}", `am{instruction}${db}.{size}{unsigned} {result}, {operand}, {address}`]);

const loongarch64: Lowering = {
  name: "loongarch64",
  description: "dbar round plain accesses, am*_db, and loops of ll and sc",
  target: "loongarch64",
  table: {
    load: {
      unordered: ["{read}"],
      monotonic: ["{read}", sameAddress],
      "acquire seq_cst": ["{read}", acquire],
      ...byLibrary,
    },
    store: {
      "unordered monotonic": ["{write}"],
      release: [release, "{write}"],
      seq_cst: [release, "{write}", full],
      ...byLibrary,
    },
    fence: { acquire: [acquire], release: [release], "acq_rel seq_cst": [full], singlethread: [] },
    atomicrmw: { ...amo, nand: ["{updateLoop}"], "i8 i16": ["{updateLoop}"], ...byLibrary },
    // One that fails leaves the loop before the sc, and so has no barrier after it.
    cmpxchg: { any: ["{compareLoop}", acquire], "failure=monotonic": ["{compareLoop}", sameAddress], ...byLibrary },
    ...loopParts({
      loadLinked: (to, address, isWord) => `ll.${isWord ? "w" : "{size}"} ${to}, ${address}, 0`,
      storeConditional: (address, isWord) => [
        `sc.${isWord ? "w" : "{size}"} {new}, ${address}, 0`,
        "beqz {new}, {retry}",
      ],
      leaveUnlessEqual: (a, b) => [`bne ${a}, ${b}, {done}`],
      copy: (to, from) => `move ${to}, ${from}`,
      shiftRight: (to, from, count) => `srl.w ${to}, ${from}, ${count}`,
    }),
    instruction: spelled({
      xchg: "swap",
      "add sub": "add",
      and: "and",
      or: "or",
      xor: "xor",
      "max umax": "max",
      "min umin": "min",
    }),
    prepare: { any: [], sub: ["sub.d {new}, $zero, {value}"] },
    operand: spelled({ any: "{value}", sub: "{new}" }),
    compared: always("{expected:sext}"),
    locate: always(
      "move {word}, {address}",
      "bstrins.d {word}, $zero, 1, 0",
      "slli.d {shift}, {address}, 3",
      "li.d {mask}, {ones}",
      "sll.w {mask}, {mask}, {shift}",
    ),
    ones: spelled({ i8: "255", i16: "65535" }),
    merge: mergeWith("sll.w"),
    signExtend: always("ext.w.{size} {new}, {result}"),
    operator: spelled({ add: "add.d", sub: "sub.d", and: "and", or: "or", xor: "xor" }),
    // Sign extension keeps the unsigned order too.
    keepsOld: spelled({ "max umax": "bge", "min umin": "ble" }),
    operate: {
      xchg: ["move {new}, {value}"],
      "add sub and or xor": ["{operator} {new}, {result}, {value}"],
      nand: ["and {new}, {result}, {value}", "nor {new}, {new}, $zero"],
      "max min umax umin": [
        "{signExtend}",
        "{keepsOld}{unsigned} {new}, {value:sext}, {keep}",
        "move {new}, {value:sext}",
        "{keep}:",
      ],
    },
  },
  weaker: [
    ["^dbar .*", ""],
    ["^dbar 16", acquire, release],
    ["^dbar 20", "dbar 21", "dbar 22"],
    ["^dbar 18", "dbar 22", "dbar 26"],
    ["_db\\.", "."],
  ],
};

/** Even one that fails stores, since only a successful `sc.q` shows that the halves belong together. */
const quadwordLoop = [
  "{retry}:",
  "ll.d {result.lo}, {address}, 0",
  "dbar 21",
  "ld.d {result.hi}, {address}, 8",
  "move {new.lo}, {result.lo}",
  "move {new.hi}, {result.hi}",
  "bne {result.lo}, {expected.lo}, {keep}",
  "bne {result.hi}, {expected.hi}, {keep}",
  "move {new.lo}, {value.lo}",
  "move {new.hi}, {value.hi}",
  "{keep}:",
  "sc.q {new.lo}, {new.hi}, {address}",
  "beqz {new.lo}, {retry}",
];
const byLoop = delegated("i128", "@cmpxchg-loop");
const amcas = withBarrier((db) => ["move {result}, {expected}", `amcas${db}.{size} {result}, {value}, {address}`]);

const version11 = extend(loongarch64, {
  name: "loongarch64-v1.1",
  description: "version 1.1: amcas, byte and halfword atomics, sc.q, and loads of one address in order",
  features: "+lam-bh,+lamcas,+ld-seq-sa,+scq",
  table: {
    load: { monotonic: ["{read}"], ...byLoop },
    store: byLoop,
    atomicrmw: { ...only("i8 i16 xchg add sub", amo), ...byLoop },
  },
});

export const loongArchLowerings: readonly Lowering[] = [
  loongarch64,
  {
    ...version11,
    standardWith: ["lam-bh", "lamcas", "ld-seq-sa", "scq"],
    table: { ...version11.table, cmpxchg: { ...amcas, i128: quadwordLoop } },
  },
];
