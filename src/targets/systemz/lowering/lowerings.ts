/** s390x's mappings from C and C++. Only seq_cst needs a barrier, and an interlocked update is one. */
import { extend } from "../../codegen/lowering.js";
import { spelled } from "../../codegen/rows.js";
import type { Lowering, Table } from "../../contract/lowering.js";

const serializedBy = (barrier: string): Pick<Table, "store" | "fence"> => ({
  store: { "unordered monotonic release": ["{write}"], seq_cst: ["{write}", barrier] },
  fence: { any: [], seq_cst: [barrier], singlethread: [] },
});

const s390x: Lowering = {
  name: "s390x",
  description: "plain accesses, bcr after a seq_cst store, and loops of cs and cdsg",
  target: "s390x",
  table: {
    load: { any: ["{read}"] },
    ...serializedBy("bcr 15, 0"),
    atomicrmw: { any: ["@cmpxchg-loop"], "i8 i16": ["@word-loop"] },
    cmpxchg: {
      any: ["lgr {result}, {expected}", "cs{size} {result}, {value}, 0({address})"],
      "i8 i16": ["@word-loop"],
      i128: [
        "@registers result=r2:r3, value=r4:r5",
        "lgr {result.hi}, {expected.hi}",
        "lgr {result.lo}, {expected.lo}",
        "cdsg {result.hi}, {value.hi}, 0({address})",
      ],
    },
    read: { i128: ["@registers result=r2:r3", "lpq {result.hi}, 0({address})"] },
    write: { i128: ["@registers value=r2:r3", "stpq {value.hi}, 0({address})"] },
  },
  weaker: [["^bcr.*", ""]],
};

const interlocked = extend(s390x, {
  name: "s390x-interlocked",
  description: "the z196's load-and-add and its kin, and its faster bcr",
  features: "+interlocked-access1,+fast-serialization",
  table: {
    ...serializedBy("bcr 14, 0"),
    atomicrmw: {
      "i32 i64 add and or xor": ["la{operator}{size} {result}, {value}, 0({address})"],
      "i32 i64 sub": ["lcgr {new}, {value}", "laa{size} {result}, {new}, 0({address})"],
    },
    operator: spelled({ add: "a", and: "n", or: "o", xor: "x" }),
  },
});

export const s390xLowerings: readonly Lowering[] = [
  s390x,
  { ...interlocked, standardWith: ["interlocked-access1", "fast-serialization"] },
];
