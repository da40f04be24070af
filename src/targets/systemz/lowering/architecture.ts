/** s390x for the code generator, with the instructions of the z10. */
import { type Convention, floatRegisters } from "../../codegen/convention.js";
import { type Architecture, alike, numbered } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";

const convention: Convention = {
  arguments: numbered("r", 2, 6),
  results: numbered("r", 2, 5),
  foreign: floatRegisters((index) => `%f${2 * index}`, 0, 3),
  linkage: 160,
  extendsTo: 64,
};

function constant(register: string, value: bigint): string[] {
  if (value === BigInt.asIntN(32, value)) return [`lgfi ${register}, ${value}`];
  return [`llihf ${register}, ${BigInt.asUintN(32, value >> 32n)}`, `oilf ${register}, ${BigInt.asUintN(32, value)}`];
}

/** `ipm` puts the condition code in bits 28 and 29. */
const codeBit = (rotation: number, ...rest: string[]): string[] => [
  `risbg {result}, {result}, 63, 191, ${rotation}`,
  ...rest,
];
const isEqual = (...rest: string[]): string[] => ["afi {result}, -268435456", ...codeBit(33, ...rest)];
const invert = "xilf {result}, 1";

export const zArchitecture: Architecture = {
  wordBits: 64,
  narrowBits: 64,
  // r0 cannot be a base.
  callerSaved: numbered("r", 1, 5),
  calleeSaved: numbered("r", 6, 13),
  view: (register) => `%${register}`,
  inline: () => undefined,
  convention: () => convention,
  passesPairsByReference: true,
  constant,
  copy: (to, from) => [`lgr ${to}, ${from}`],
  save: (register, offset) => [`stg ${register}, ${offset}(%r15)`],
  restore: (register, offset) => [`lg ${register}, ${offset}(%r15)`],
  moveStack: (bytes) => [`lay %r15, ${bytes}(%r15)`],
  link: { register: "%r14" },
  primitives: {
    loadSize: spelled({ i8: "llgc", i16: "llgh", i32: "llgf", i64: "lg" }),
    size: spelled({ i8: "c", i16: "h", i32: "", i64: "g" }),
    signedSize: spelled({ i8: "b", i16: "h", i32: "f" }),
    unusedBits: spelled({ i16: "48", i32: "32", i64: "0" }),
    logical: spelled({ any: "", "ult ule ugt uge": "l" }),
    cc: spelled({ eq: "e", ne: "lh", "ult slt": "l", "ule sle": "le", "ugt sgt": "h", "uge sge": "he" }),
    read: always("{loadSize} {result}, 0({address})"),
    write: always("st{size} {value}, 0({address})"),
    ...alike({ add: "agr", sub: "sgr", mul: "msgr", and: "ngr", or: "ogr", xor: "xgr" }, (mnemonic) => [
      "lgr {result}, {left}",
      `${mnemonic} {result}, {right}`,
    ]),
    ...alike({ udiv: "dlgr", sdiv: "dsgr" }, (mnemonic) => [
      "lghi %r0, 0",
      "lgr %r1, {left}",
      `${mnemonic} %r0, {right}`,
      "lgr {result}, %r1",
    ]),
    ...alike({ shl: "sllg", lshr: "srlg", ashr: "srag" }, (mnemonic) => [`${mnemonic} {result}, {left}, 0({right})`]),
    sext: always("lg{signedSize}r {result}, {value}"),
    zext: always("{loadSize}r {result}, {value}"),
    fromCode: {
      eq: isEqual(),
      ne: isEqual(invert),
      "ult slt": codeBit(36),
      "uge sge": codeBit(36, invert),
      "ugt sgt": codeBit(35),
      "ule sle": codeBit(35, invert),
    },
    compare: always("lghi {result}, 0", "c{logical}gr {left}, {right}", "ipm {result}", "{fromCode}"),
    branch: always("c{logical}gr {left}, {right}", "jg{cc} {target}"),
    select: always(
      "lcgr {mask}, {condition}",
      "lgr {result}, {left}",
      "xgr {result}, {right}",
      "ngr {result}, {mask}",
      "xgr {result}, {right}",
    ),
    // larl reaches only even addresses.
    symbolAddress: always("lgrl {result}, {name}@GOTENT", "agfi {result}, 0{addend}"),
    frameAddress: always("lay {result}, {offset}(%r15)"),
    threadLocal: always(
      "ear {scratch}, %a0",
      "sllg {scratch}, {scratch}, 32",
      "ear {scratch}, %a1",
      "larl {result}, {symbol}@INDNTPOFF",
      "lg {result}, 0({result})",
      "agr {result}, {scratch}",
    ),
    toForeign: always("sllg %r0, {value}, {unusedBits}", "ldgr {register}, %r0"),
    fromForeign: always("lgdr {result}, {register}", "srlg {result}, {result}, {unusedBits}"),
    jump: always("jg {target}"),
    call: always("brasl %r14, {symbol}"),
    callIndirect: always("basr %r14, {address}"),
    return: always("br %r14"),
    trap: always("j .+2"),
  },
};
