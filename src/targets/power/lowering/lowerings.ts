/** The two published mappings of C and C++ to POWER. They differ in which side of a seq_cst access has the `sync`. */
import { linkedLoops, mergeWith } from "../../codegen/linked-loops.js";
import { extend } from "../../codegen/lowering.js";
import { always, delegated, spelled } from "../../codegen/rows.js";
import type { Lowering, Rows } from "../../contract/lowering.js";

const updateRows = (loop: string): Rows => ({
  "unordered monotonic": [loop],
  acquire: [loop, "isync"],
  release: ["lwsync", loop],
  acq_rel: ["lwsync", loop, "isync"],
  seq_cst: ["sync", loop, "isync"],
});

const repeat = ["bne- 0, {retry}", "{done}:"];

const leadingSync = (target: string): Lowering => ({
  name: "power-leading-sync",
  description: "a sync before each seq_cst access",
  target,
  table: {
    load: {
      "unordered monotonic": ["{read}"],
      acquire: ["{read}", "{branchOnResult}", "isync"],
      seq_cst: ["sync", "{read}", "{branchOnResult}", "isync"],
    },
    store: { "unordered monotonic": ["{write}"], release: ["lwsync", "{write}"], seq_cst: ["sync", "{write}"] },
    fence: { acquire: ["lwsync"], release: ["lwsync"], acq_rel: ["lwsync"], seq_cst: ["sync"], singlethread: [] },
    atomicrmw: updateRows("{updateLoop}"),
    cmpxchg: updateRows("{compareLoop}"),
    branchOnResult: always("cmp{whole} {loaded}, {loaded}", "bne- 0, {next}", "{next}:"),
    loaded: spelled({ any: "{result}", i128: "{result.lo}" }),
    updateLoop: always(
      "{retry}:",
      "l{size}arx {result}, 0, {address}",
      "{operate}",
      "st{size}cx. {new}, 0, {address}",
      ...repeat,
    ),
    compareLoop: always(
      "{retry}:",
      "l{size}arx {result}, 0, {address}",
      "cmp{whole} {result}, {expected:zext}",
      "bne- 0, {done}",
      "st{size}cx. {value}, 0, {address}",
      ...repeat,
    ),
    operator: spelled({ add: "add", sub: "sub", and: "and", nand: "nand", or: "or", xor: "xor" }),
    extendOld: { any: ["exts{size} {new}, {result}"], i64: ["mr {new}, {result}"] },
    // Sign extension keeps the unsigned order too.
    keepsOld: spelled({ "min umin": "0", "max umax": "1" }),
    operate: {
      xchg: ["mr {new}, {value}"],
      "add sub and nand or xor": ["{operator} {new}, {result}, {value}"],
      "max min umax umin": [
        "{extendOld}",
        "cmp{logical}d {new}, {value:sext}",
        "isel {new}, {new}, {value:sext}, {keepsOld}",
      ],
    },
  },
  weaker: [
    ["^sync$", "lwsync", ""],
    ["^(lwsync|isync|\\{branchOnResult\\})$", ""],
  ],
});

/** POWER8 has reservations of every size. A quadword is in an even register and the next. */
const power8 = extend(leadingSync("ppc64le"), {
  table: {
    read: { i128: ["@registers result=10:11", "lq {result.hi}, 0({address})"] },
    write: { i128: ["@registers value=10:11", "stq {value.hi}, 0({address})"] },
    updateLoop: {
      i128: [
        "@registers result=10:11, new=8:9",
        "{retry}:",
        "lqarx {result.hi}, 0, {address}",
        "{operatePair}",
        "stqcx. {new.hi}, 0, {address}",
        ...repeat,
      ],
    },
    compareLoop: {
      i128: [
        "@registers result=10:11, value=8:9",
        "{retry}:",
        "lqarx {result.hi}, 0, {address}",
        "cmpd {result.lo}, {expected.lo}",
        "bne- 0, {done}",
        "cmpd {result.hi}, {expected.hi}",
        "bne- 0, {done}",
        "stqcx. {value.hi}, 0, {address}",
        ...repeat,
      ],
    },
    operatePair: {
      xchg: ["mr {new.lo}, {value.lo}", "mr {new.hi}, {value.hi}"],
      add: ["addc {new.lo}, {result.lo}, {value.lo}", "adde {new.hi}, {result.hi}, {value.hi}"],
      sub: ["subfc {new.lo}, {value.lo}, {result.lo}", "subfe {new.hi}, {value.hi}, {result.hi}"],
      "and nand or xor": [
        "{operator} {new.lo}, {result.lo}, {value.lo}",
        "{operator} {new.hi}, {result.hi}, {value.hi}",
      ],
    },
  },
});

const { maskedUpdate, maskedCompareExchange } = linkedLoops({
  loadLinked: (to, address) => `lwarx ${to}, 0, ${address}`,
  storeConditional: (address) => [`stwcx. {new}, 0, ${address}`, "bne- 0, {retry}"],
  leaveUnlessEqual: (a, b) => [`cmp{whole} ${a}, ${b}`, "bne- 0, {done}"],
  copy: (to, from) => `mr ${to}, ${from}`,
  shiftRight: (to, from, count) => `srw ${to}, ${from}, ${count}`,
});

/** Before POWER8 a processor is big-endian, and reserves nothing narrower than a word or wider than a register. */
function withMaskedLoops(target: string, tooWide: string): Lowering {
  const byLibrary = delegated(tooWide, "@call");
  return extend(leadingSync(target), {
    table: {
      load: byLibrary,
      store: byLibrary,
      atomicrmw: byLibrary,
      cmpxchg: byLibrary,
      updateLoop: { "i8 i16": maskedUpdate },
      compareLoop: { "i8 i16": maskedCompareExchange },
      signExtend: always("{extendOld}"),
      compared: always("{expected:sext}"),
      locate: always(
        "clrr{whole}i {word}, {address}, 2",
        "rlwinm {shift}, {address}, 3, 27, 28",
        "xori {shift}, {shift}, {firstShift}",
        "li {mask}, -1",
        "clrl{whole}i {mask}, {mask}, {unusedBits}",
        "slw {mask}, {mask}, {shift}",
      ),
      firstShift: spelled({ i8: "24", i16: "16" }),
      merge: mergeWith("slw"),
    },
  });
}

const power32 = extend(withMaskedLoops("ppc32", "i64 i128"), {
  table: {
    extendOld: { i32: ["mr {new}, {result}"] },
    operate: {
      "max min umax umin": [
        "{extendOld}",
        "cmp{logical}w {new}, {value:sext}",
        "bt {keepsOld}, {keep}",
        "mr {new}, {value:sext}",
        "{keep}:",
      ],
    },
  },
});

function bothMappings(base: Lowering): Lowering[] {
  const { name, description } = leadingSync(base.target);
  const trailing = extend(base, {
    name: "power-trailing-sync",
    description: "a sync after each seq_cst access",
    table: {
      load: { seq_cst: ["{read}", "sync"] },
      store: { seq_cst: ["lwsync", "{write}", "sync"] },
      atomicrmw: { seq_cst: ["lwsync", "{updateLoop}", "sync"] },
      cmpxchg: { seq_cst: ["lwsync", "{compareLoop}", "sync"] },
    },
  });
  return [{ ...base, name, description }, trailing];
}

export const ppc64leLowerings: readonly Lowering[] = bothMappings(power8);
export const ppc64Lowerings: readonly Lowering[] = bothMappings(withMaskedLoops("ppc64", "i128"));
export const ppc32Lowerings: readonly Lowering[] = bothMappings(power32);
