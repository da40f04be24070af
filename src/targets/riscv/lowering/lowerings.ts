/** The RISC-V manual's mappings from C and C++, tables A.6 and A.7, and the psABI's for Ztso. */
import { type LinkedLoops, linkedLoops, mergeWith } from "../../codegen/linked-loops.js";
import { extend } from "../../codegen/lowering.js";
import { always, byOrder, delegated, only, spelled } from "../../codegen/rows.js";
import type { Lowering, Rows, Sequence, Table } from "../../contract/lowering.js";

const load = "l{size} {result}, 0({address})";
const store = "s{size} {value}, 0({address})";

/** Rows for each order, from the suffixes of an AMO, of `lr` and of `sc`. */
type Annotations = (sequence: (amo: string, lr: string, sc: string) => Sequence) => Rows;

const annotations =
  (seqCstReserve: string): Annotations =>
  (sequence) => ({
    "unordered monotonic": sequence("", "", ""),
    acquire: sequence(".aq", ".aq", ""),
    release: sequence(".rl", "", ".rl"),
    acq_rel: sequence(".aqrl", ".aq", ".rl"),
    seq_cst: sequence(".aqrl", seqCstReserve, ".rl"),
  });

const loopsWith = (lr: string, sc: string): LinkedLoops =>
  linkedLoops({
    loadLinked: (to, address, isWord) => `lr.${isWord ? "w" : "{size}"}${lr} ${to}, (${address})`,
    storeConditional: (address, isWord) => [
      `sc.${isWord ? "w" : "{size}"}${sc} {status}, {new}, (${address})`,
      "bnez {status}, {retry}",
    ],
    leaveUnlessEqual: (a, b) => [`bne ${a}, ${b}, {done}`],
    copy: (to, from) => `mv ${to}, ${from}`,
    shiftRight: (to, from, count) => `srl ${to}, ${from}, ${count}`,
  });

function updates(annotated: Annotations): Pick<Table, "atomicrmw" | "cmpxchg"> {
  const loop = (name: keyof LinkedLoops): Rows => annotated((_, lr, sc) => loopsWith(lr, sc)[name]);
  return {
    atomicrmw: {
      ...annotated((amo) => ["{prepare}", `{instruction}.{size}${amo} {result}, {operand}, ({address})`]),
      ...only("nand", loop("update")),
      ...only("i8 i16", loop("maskedUpdate")),
    },
    cmpxchg: { ...loop("compareExchange"), ...only("i8 i16", loop("maskedCompareExchange")) },
  };
}

function tableA6(target: string, tooWide: string): Lowering {
  const byLibrary = delegated(tooWide, "@call");
  const { atomicrmw, cmpxchg } = updates(annotations(".aqrl"));
  return {
    name: "riscv-a6",
    description: "table A.6 of the RISC-V manual: fences round plain loads and stores",
    target,
    table: {
      load: {
        "unordered monotonic": [load],
        acquire: [load, "fence r, rw"],
        seq_cst: ["fence rw, rw", load, "fence r, rw"],
        ...byLibrary,
      },
      store: {
        "unordered monotonic": [store],
        release: ["fence rw, w", store],
        seq_cst: ["fence rw, w", store],
        ...byLibrary,
      },
      fence: {
        acquire: ["fence r, rw"],
        release: ["fence rw, w"],
        acq_rel: ["fence.tso"],
        seq_cst: ["fence rw, rw"],
        singlethread: [],
      },
      atomicrmw: { ...atomicrmw, ...byLibrary },
      cmpxchg: { ...cmpxchg, ...byLibrary },
      instruction: spelled({
        xchg: "amoswap",
        "add sub": "amoadd",
        and: "amoand",
        or: "amoor",
        xor: "amoxor",
        max: "amomax",
        min: "amomin",
        umax: "amomaxu",
        umin: "amominu",
      }),
      prepare: { any: [], sub: ["neg {new}, {value}"] },
      operand: spelled({ any: "{value}", sub: "{new}" }),
      compared: always("{expected:sext}"),
      locate: always(
        "andi {word}, {address}, -4",
        "andi {shift}, {address}, 3",
        "slli {shift}, {shift}, 3",
        "li {mask}, {ones}",
        "sll {mask}, {mask}, {shift}",
      ),
      ones: spelled({ i8: "255", i16: "65535" }),
      merge: mergeWith("sll"),
      signExtend: always("slli {new}, {result}, {unusedBits}", "srai {new}, {new}, {unusedBits}"),
      operator: spelled({ add: "add", sub: "sub", and: "and", or: "or", xor: "xor" }),
      // Sign extension keeps the unsigned order too.
      keepsOld: spelled({ max: "bge", min: "ble", umax: "bgeu", umin: "bleu" }),
      operate: {
        xchg: ["mv {new}, {value}"],
        "add sub and or xor": ["{operator} {new}, {result}, {value}"],
        nand: ["and {new}, {result}, {value}", "not {new}, {new}"],
        "max min umax umin": [
          "{signExtend}",
          "{keepsOld} {new}, {value:sext}, {keep}",
          "mv {new}, {value:sext}",
          "{keep}:",
        ],
      },
    },
    weaker: [
      ["^fence[ .].*", ""],
      ["^fence rw,", "fence r,", "fence w,"],
      ["^(fence \\w+), rw", "$1, r", "$1, w"],
      ["\\.aqrl ", ".aq ", ".rl "],
      ["^([ls]\\{size\\})\\.(aq|rl) ", "$1 "],
      ["^((?:lr|sc|amo|\\{instruction)\\S*)\\.(aq|rl) ", "$1 "],
    ],
  };
}

function loweringsFor(target: string, tooWide: string): Lowering[] {
  const a6 = tableA6(target, tooWide);
  const trailing = extend(a6, {
    name: "riscv-a6-trailing",
    description: "table A.6 with a fence after a seq_cst store, which makes it safe beside table A.7",
    table: { store: { seq_cst: [...a6.table.store.seq_cst, "fence rw, rw"] } },
  });
  const loadAcquire = ["l{size}.aq {result}, ({address})"];
  const storeRelease = ["s{size}.rl {value}, ({address})"];
  const a7 = extend(a6, {
    name: "riscv-a7",
    description: "table A.7 of the RISC-V manual: the load-acquire and store-release of Zalasr",
    features: "+zalasr",
    table: {
      load: { acquire: loadAcquire, seq_cst: loadAcquire },
      store: { release: storeRelease, seq_cst: storeRelease },
      ...updates(annotations(".aq")),
    },
  });
  const ztso = extend(a6, {
    name: "riscv-ztso",
    description: "the psABI's mapping for Ztso, where only seq_cst needs anything",
    features: "+ztso",
    table: {
      load: { acquire: [load], seq_cst: ["fence rw, rw", load] },
      store: { release: [store], seq_cst: [store, "fence rw, rw"] },
      fence: { acquire: [], release: [], acq_rel: [] },
      ...updates((sequence) => ({ ...byOrder(() => sequence("", "", "")), seq_cst: sequence("", ".aqrl", ".rl") })),
    },
  });
  return [a6, trailing, a7, ztso];
}

export const riscv64Lowerings: readonly Lowering[] = loweringsFor("riscv64", "i128");
export const riscv32Lowerings: readonly Lowering[] = loweringsFor("riscv32", "i64 i128");
