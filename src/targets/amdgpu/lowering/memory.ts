/** How each generation spells its memory instructions, as parts for the tables and the code generator. */

import { always, spelled } from "../../codegen/rows.js";
import type { Rows } from "../../contract/lowering.js";
import type { Chip } from "../processors.js";

const ldsOperators = { add: "add{rtn}_u", sub: "sub{rtn}_u", and: "and{rtn}_b", or: "or{rtn}_b", xor: "xor{rtn}_b" };
const ldsExtremes = { min: "min{rtn}_i", max: "max{rtn}_i", umin: "min{rtn}_u", umax: "max{rtn}_u" };
const ldsWraps = { uinc_wrap: "inc{rtn}_u", udec_wrap: "dec{rtn}_u" };

function spellings(generation: number): Record<string, Rows> {
  const lds = { ...ldsOperators, ...ldsExtremes, ...ldsWraps };
  const typed = spelled({ i8: "u8", i16: "u16", "i32 i64": "b{bits}" });
  if (generation >= 11) {
    const vector = Object.entries(lds).map(([operator, name]) => [operator, `${name.replace("{rtn}", "")}{bits}`]);
    return {
      ldsRead: always("ds_load_{ldsLoadType}"),
      ldsWrite: always("ds_store_b{bits}"),
      ldsLoadType: typed,
      ldsOperator: spelled({ ...lds, xchg: "storexchg_rtn_b" }),
      ldsCompare: always("ds_cmpstore_rtn_b{bits} {result}, {address:32}, {value}, {expected}"),
      loadType: typed,
      storeType: always("b{bits}"),
      operator: spelled({ ...Object.fromEntries(vector), xchg: "swap_b{bits}" }),
      compareSwap: always("cmpswap_b{bits}"),
    };
  }
  const vector = {
    add: "add",
    sub: "sub",
    and: "and",
    or: "or",
    xor: "xor",
    min: "smin",
    max: "smax",
    umin: "umin",
    umax: "umax",
    uinc_wrap: "inc",
    udec_wrap: "dec",
    xchg: "swap",
  };
  return {
    ldsRead: always("ds_read_{ldsLoadType}"),
    ldsWrite: always("ds_write_b{bits}"),
    ldsLoadType: typed,
    ldsOperator: spelled({ ...lds, xchg: "wrxchg_rtn_b" }),
    ldsCompare: always("ds_cmpst_rtn_b{bits} {result}, {address:32}, {expected}, {value}"),
    loadType: spelled({ i8: "ubyte", i16: "ushort", i32: "dword", i64: "dwordx2" }),
    storeType: spelled({ i8: "byte", i16: "short", i32: "dword", i64: "dwordx2" }),
    wide: spelled({ any: "", i64: "_x2" }),
    operator: spelled(
      Object.fromEntries(Object.entries(vector).map(([operator, name]) => [operator, `${name}{wide}`])),
    ),
    compareSwap: always("cmpswap{wide}"),
  };
}

/** The loads and stores of private memory, one word at a time through a buffer. */
function privateAccess({ hasFlatScratch }: Chip): { read: Rows; write: Rows } {
  if (hasFlatScratch) {
    return {
      read: { private: ["scratch_load_{loadType} {result}, {address:32}, off"] },
      write: { private: ["scratch_store_{storeType} {address:32}, {value}, off"] },
    };
  }
  const place = "{address:32}, s[0:3], 0 offen";
  const pair = (verb: string, name: string): string[] => [
    `buffer_${verb}_dword {${name}:lo}, ${place}`,
    `buffer_${verb}_dword {${name}:hi}, ${place} offset:4`,
  ];
  return {
    read: { private: [`buffer_load_{loadType} {result}, ${place}`], "private i64": pair("load", "result") },
    write: { private: [`buffer_store_{storeType} {value}, ${place}`], "private i64": pair("store", "value") },
  };
}

/** The instructions on global and flat memory. `{tuple}` is a compare-and-swap's operands, which `{pack}` fills. */
interface VectorAccess {
  readonly read: string[];
  readonly write: string[];
  readonly used: string[];
  readonly unused: string[];
  readonly exchange: string[];
}

const byPointer: VectorAccess = {
  read: ["{segment}_load_{loadType} {result}, {address}{off}{policy}"],
  write: ["{segment}_store_{storeType} {address}, {value}{off}{storePolicy}"],
  used: ["{segment}_atomic_{operator} {result}, {address}, {value}{off}{returning}{updatePolicy}"],
  unused: ["{segment}_atomic_{operator} {address}, {value}{off}{updatePolicy}"],
  exchange: ["{pack}", "{segment}_atomic_{compareSwap} {result}, {address}, {tuple}{off}{returning}{updatePolicy}"],
};

const descriptor = ["s_mov_b64 s[4:5], 0", "s_mov_b32 s6, 0", "s_mov_b32 s7, 0xf000"];
const inBuffer = "{address}, s[4:7], 0 addr64";

/** GFX6 has no flat instructions. It uses a buffer whose base is zero, and an atomic returns in its operand. */
const byBuffer: VectorAccess = {
  read: [...descriptor, `buffer_load_{loadType} {result}, ${inBuffer}{policy}`],
  write: [...descriptor, `buffer_store_{storeType} {value}, ${inBuffer}`],
  used: [...descriptor, "{valueToResult}", `buffer_atomic_{operator} {result}, ${inBuffer} glc`],
  unused: [...descriptor, `buffer_atomic_{operator} {value}, ${inBuffer}`],
  exchange: [...descriptor, "{pack}", `buffer_atomic_{compareSwap} {tuple}, ${inBuffer} glc`, "{tupleToResult}"],
};

/** Rows that copy a value of one word or of two. */
const moves = (narrow: string[], wide: string[]): Rows => ({
  i32: narrow.map((operands) => `v_mov_b32 ${operands}`),
  i64: wide.map((operands) => `v_mov_b32 ${operands}`),
});

export function memoryParts(chip: Chip): Record<string, Rows> {
  const { generation, design } = chip;
  const own = privateAccess(chip);
  const vector = generation === 6 ? byBuffer : byPointer;
  return {
    ...spellings(generation),
    bits: spelled({ i8: "8", i16: "16", i32: "32", i64: "64" }),
    rtn: spelled({ used: "_rtn", unused: "" }),
    segment: spelled({ flat: "flat", global: generation >= 9 ? "global" : "flat" }),
    off: spelled({ flat: "", global: generation >= 9 ? ", off" : "" }),
    policy: always(""),
    storePolicy: always(""),
    updatePolicy: always(""),
    returning: always(design === "gfx12" ? " th:TH_ATOMIC_RETURN" : design === "gfx942" ? " sc0" : " glc"),
    limitLds: generation < 9 ? always("s_mov_b32 m0, -1") : always(),
    read: { "flat global": vector.read, lds: ["{limitLds}", "{ldsRead} {result}, {address:32}"], ...own.read },
    write: { "flat global": vector.write, lds: ["{limitLds}", "{ldsWrite} {address:32}, {value}"], ...own.write },
    update: {
      "flat global used": vector.used,
      "flat global unused": vector.unused,
      "lds unused": ["{limitLds}", "ds_{ldsOperator}{bits} {address:32}, {value}"],
      "lds used": ["{ldsReturning}"],
      "lds xchg": ["{ldsReturning}"],
    },
    ldsReturning: always("{limitLds}", "ds_{ldsOperator}{bits} {result}, {address:32}, {value}"),
    exchange: { "flat global": vector.exchange, lds: ["{limitLds}", "{ldsCompare}"] },
    tuple: spelled({ i32: "v[0:1]", i64: "v[0:3]" }),
    pack: moves(
      ["v0, {value}", "v1, {expected}"],
      ["v0, {value:lo}", "v1, {value:hi}", "v2, {expected:lo}", "v3, {expected:hi}"],
    ),
    valueToResult: moves(["{result}, {value}"], ["{result:lo}, {value:lo}", "{result:hi}, {value:hi}"]),
    tupleToResult: moves(["{result}, v0"], ["{result:lo}, v0", "{result:hi}, v1"]),
  };
}
