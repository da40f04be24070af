/** MIPS's mappings from C and C++: `sync` round plain accesses, and round loops of `ll` and `sc`. */
import { loopParts, mergeWith } from "../../codegen/linked-loops.js";
import { extend } from "../../codegen/lowering.js";
import { always, delegated, spelled } from "../../codegen/rows.js";
import type { Lowering, Table } from "../../contract/lowering.js";

/** A seq_cst operation that stores is followed by a full barrier, so a seq_cst load needs none before it. */
function ordered(acquire: string, release: string, full: string, tooWide: string): Table {
  const byLibrary = delegated(tooWide, "@call");
  const update = (loop: string): Table["atomicrmw"] => ({
    "unordered monotonic": [loop],
    acquire: [loop, acquire],
    release: [release, loop],
    acq_rel: [release, loop, acquire],
    seq_cst: [release, loop, full],
    ...byLibrary,
  });
  return {
    load: { "unordered monotonic": ["{read}"], "acquire seq_cst": ["{read}", acquire], ...byLibrary },
    store: {
      "unordered monotonic": ["{write}"],
      release: [release, "{write}"],
      seq_cst: [release, "{write}", full],
      ...byLibrary,
    },
    fence: {
      acquire: [acquire],
      release: [release],
      acq_rel: [...new Set([acquire, release])],
      seq_cst: [full],
      singlethread: [],
    },
    atomicrmw: update("{updateLoop}"),
    cmpxchg: update("{compareLoop}"),
  };
}

export function mipsLowerings(target: string, bits: number, isBigEndian: boolean): Lowering[] {
  const [d, tooWide] = bits === 64 ? ["d", "i128"] : ["", "i64 i128"];
  const standard: Lowering = {
    name: "mips",
    description: "sync round plain accesses and loops of ll and sc",
    target,
    table: {
      ...ordered("sync", "sync", "sync", tooWide),
      ...loopParts({
        loadLinked: (to, address) => `ll{double} ${to}, 0(${address})`,
        storeConditional: (address) => [`sc{double} {new}, 0(${address})`, "beqz {new}, {retry}"],
        leaveUnlessEqual: (a, b) => [`bne ${a}, ${b}, {done}`],
        copy: (to, from) => `move ${to}, ${from}`,
        shiftRight: (to, from, count) => `srlv ${to}, ${from}, ${count}`,
      }),
      double: spelled({ any: "", i64: "d" }),
      compared: always("{expected:sext}"),
      locate: always(
        "andi {shift}, {address}, 3",
        "xor {word}, {address}, {shift}",
        ...(isBigEndian ? ["xori {shift}, {shift}, {lastOffset}"] : []),
        "sll {shift}, {shift}, 3",
        "li {mask}, {ones}",
        "sllv {mask}, {mask}, {shift}",
      ),
      lastOffset: spelled({ i8: "3", i16: "2" }),
      ones: spelled({ i8: "255", i16: "65535" }),
      merge: mergeWith(`${d}sllv`),
      signExtend: { any: ["move {new}, {result}"], "i8 i16": ["se{size} {new}, {result}"] },
      operator: spelled({ add: `${d}addu`, sub: `${d}subu`, and: "and", or: "or", xor: "xor" }),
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
      ["^sync.*", ""],
      ["^sync 16", "sync 17", "sync 18"],
      ["^sync 17", "sync 19"],
      ["^sync 18", "sync 4"],
    ],
  };
  const lightweight = extend(standard, {
    name: "mips-lightweight",
    description: "the same, with sync's kinds for acquire, release and ordering",
    table: ordered("sync 17", "sync 18", "sync 16", tooWide),
  });
  return [standard, lightweight];
}
