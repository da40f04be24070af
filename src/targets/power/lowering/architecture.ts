/** POWER for the code generator, with the ELF conventions. Addresses are absolute, so it needs no TOC. */

import { type Convention, floatRegisters } from "../../codegen/convention.js";
import { selectByMask } from "../../codegen/linked-loops.js";
import { type Architecture, alike, numbered } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";

function constant(register: string, value: bigint): string[] {
  if (value === BigInt.asIntN(16, value)) return [`li ${register}, ${value}`];
  const insert = (mnemonic: string, part: bigint): string[] =>
    part & 0xffffn ? [`${mnemonic} ${register}, ${register}, ${part & 0xffffn}`] : [];
  if (value === BigInt.asIntN(32, value)) return [`lis ${register}, ${value >> 16n}`, ...insert("ori", value)];
  const high = [...constant(register, value >> 32n), `sldi ${register}, ${register}, 32`];
  return [...high, ...insert("oris", value >> 16n), ...insert("ori", value)];
}

/** A `half` is passed as an integer. */
const floatsUpTo =
  (last: number): Convention["foreign"] =>
  (isResult) => {
    const next = floatRegisters((index) => `${index}`, 1, last)(isResult);
    return (isFloat, bits) => next(isFloat && bits > 16, bits);
  };

const threeRegisters = (mnemonic: string): string[] => [`${mnemonic} {result}, {left}, {right}`];

const conventionOf = (linkage: number): Convention => ({
  arguments: numbered("", 3, 10),
  results: numbered("", 3, 6),
  foreign: floatsUpTo(13),
  splitsPairs: true,
  packsStack: true,
  shadows: true,
  linkage,
  extendsTo: 64,
});

const mnemonics = {
  add: "add",
  sub: "sub",
  mul: "mulld",
  udiv: "divdu",
  sdiv: "divd",
  and: "and",
  or: "or",
  xor: "xor",
};

export const power64Architecture: Architecture = {
  wordBits: 64,
  narrowBits: 64,
  callerSaved: numbered("", 3, 12),
  calleeSaved: numbered("", 14, 30),
  view: (register) => register,
  inline: () => undefined,
  convention: ({ layout }) => conventionOf(layout.bigEndian ? 48 : 32),
  constant,
  copy: (to, from) => [`mr ${to}, ${from}`],
  save: (register, offset) => [`std ${register}, ${offset}(1)`],
  restore: (register, offset) => [`ld ${register}, ${offset}(1)`],
  moveStack: (bytes) => [`addi 1, 1, ${bytes}`],
  link: { register: "0", fetch: ["mflr 0"], putBack: ["mtlr 0"] },
  primitives: {
    size: spelled({ i8: "b", i16: "h", i32: "w", i64: "d" }),
    whole: always("d"),
    loadSize: spelled({ any: "{size}z", i64: "d" }),
    unusedBits: spelled({ i8: "56", i16: "48", i32: "32" }),
    logical: spelled({ any: "", "ult ule ugt uge umax umin": "l" }),
    cc: spelled({ eq: "eq", ne: "ne", "ult slt": "lt", "ule sle": "le", "ugt sgt": "gt", "uge sge": "ge" }),
    conditionBit: spelled({ "ult slt uge sge": "0", "ugt sgt ule sle": "1", "eq ne": "2" }),
    // As the second operand of isel, 0 is the number and not the register.
    outcomes: spelled({ any: "{scratch}, {result}", "ne uge sge ule sle": "0, {scratch}" }),
    read: always("l{loadSize} {result}, 0({address})"),
    write: always("st{size} {value}, 0({address})"),
    ...alike({ ...mnemonics, shl: "sld", lshr: "srd", ashr: "srad" }, threeRegisters),
    sext: always("exts{size} {result}, {value}"),
    zext: always("clrl{whole}i {result}, {value}, {unusedBits}"),
    compare: always(
      "cmp{logical}d {left}, {right}",
      "li {result}, 0",
      "li {scratch}, 1",
      "isel {result}, {outcomes}, {conditionBit}",
    ),
    branch: always("cmp{logical}{whole} {left}, {right}", "b{cc} 0, {target}"),
    select: always("cmpdi {condition}, 0", "isel {result}, {right}, {left}, 2"),
    symbolAddress: always("lis {result}, {symbol}@ha", "addi {result}, {result}, {symbol}@l"),
    frameAddress: always("addi {result}, 1, {offset}"),
    threadLocal: always("addis {result}, 13, {symbol}@tprel@ha", "addi {result}, {result}, {symbol}@tprel@l"),
    precision: spelled({ i32: "s", i64: "d" }),
    toForeign: always("st{size} {value}, {slot}(1)", "lf{precision} {register}, {slot}(1)"),
    fromForeign: always("stf{precision} {register}, {slot}(1)", "l{loadSize} {result}, {slot}(1)"),
    jump: always("b {target}"),
    call: always("bl {symbol}", "nop"),
    callIndirect: always("@registers address=12", "mtctr {address}", "bctrl"),
    return: always("blr"),
    trap: always("trap"),
  },
};

const systemV: Convention = {
  arguments: numbered("", 3, 10),
  results: numbered("", 3, 6),
  foreign: floatsUpTo(8),
  alignsPairs: true,
  linkage: 8,
  extendsTo: 32,
};

/** The first processors have no `isel`. */
export const power32Architecture: Architecture = {
  ...power64Architecture,
  wordBits: 32,
  narrowBits: 32,
  convention: () => systemV,
  save: (register, offset) => [`stw ${register}, ${offset}(1)`],
  restore: (register, offset) => [`lwz ${register}, ${offset}(1)`],
  primitives: {
    ...power64Architecture.primitives,
    whole: always("w"),
    ...alike({ mul: "mullw", udiv: "divwu", sdiv: "divw", shl: "slw", lshr: "srw", ashr: "sraw" }, threeRegisters),
    unusedBits: spelled({ i8: "24", i16: "16" }),
    inverts: spelled({ any: "0", "ne uge sge ule sle": "1" }),
    compare: always(
      "cmp{logical}w {left}, {right}",
      "mfcr {result}",
      "rlwinm {result}, {result}, {conditionBit}+1, 31, 31",
      "xori {result}, {result}, {inverts}",
    ),
    select: selectByMask("neg {mask}, {condition}"),
    threadLocal: always("addis {result}, 2, {symbol}@tprel@ha", "addi {result}, {result}, {symbol}@tprel@l"),
    toForeign: {
      ...power64Architecture.primitives.toForeign,
      i64: ["stw {value.hi}, {slot}(1)", "stw {value.lo}, {slot}+4(1)", "lfd {register}, {slot}(1)"],
    },
    fromForeign: {
      ...power64Architecture.primitives.fromForeign,
      i64: ["stfd {register}, {slot}(1)", "lwz {result.hi}, {slot}(1)", "lwz {result.lo}, {slot}+4(1)"],
    },
  },
};
