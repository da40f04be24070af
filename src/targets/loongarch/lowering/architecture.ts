/** LA64 for the code generator, with the LP64D convention. */
import { type Convention, floatRegisters } from "../../codegen/convention.js";
import { selectByMask } from "../../codegen/linked-loops.js";
import { type Architecture, alike, numbered } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";

const convention: Convention = {
  arguments: numbered("a", 0, 7),
  results: ["a0", "a1"],
  foreign: floatRegisters((index) => `$fa${index}`, 0, 7),
  splitsPairs: true,
  extendsTo: 64,
};

const isLess = "slt{unsigned} {result}, {left}, {right}";
const isGreater = "slt{unsigned} {result}, {right}, {left}";
const difference = "xor {result}, {left}, {right:imm}";
const invert = "xori {result}, {result}, 1";

export const loongArchitecture: Architecture = {
  wordBits: 64,
  narrowBits: 64,
  callerSaved: [...numbered("a", 0, 7), ...numbered("t", 0, 7)],
  calleeSaved: numbered("s", 0, 8),
  view: (register) => `$${register}`,
  inline: (word, name) => (name === "imm" && word.kind === "constant" && word.value === 0n ? "$zero" : undefined),
  convention: () => convention,
  constant: (register, value) => [`li.d ${register}, ${value}`],
  copy: (to, from) => [`move ${to}, ${from}`],
  save: (register, offset) => [`st.d ${register}, $sp, ${offset}`],
  restore: (register, offset) => [`ld.d ${register}, $sp, ${offset}`],
  moveStack: (bytes) =>
    Math.abs(bytes) < 2048 ? [`addi.d $sp, $sp, ${bytes}`] : [`li.d $t8, ${bytes}`, "add.d $sp, $sp, $t8"],
  link: { register: "$ra" },
  primitives: {
    size: spelled({ i8: "b", i16: "h", i32: "w", i64: "d" }),
    topBit: spelled({ i8: "7", i16: "15", i32: "31" }),
    unsigned: spelled({ any: "", "ult ule ugt uge umax umin": "u" }),
    cc: spelled({ eq: "eq", ne: "ne", "ult slt": "lt", "ule sle": "le", "ugt sgt": "gt", "uge sge": "ge" }),
    read: always("ld.{size} {result}, {address}, 0"),
    write: always("st.{size} {value:imm}, {address}, 0"),
    ...alike(
      {
        add: "add.d",
        sub: "sub.d",
        mul: "mul.d",
        udiv: "div.du",
        sdiv: "div.d",
        and: "and",
        or: "or",
        xor: "xor",
        shl: "sll.d",
        lshr: "srl.d",
        ashr: "sra.d",
      },
      (mnemonic) => [`${mnemonic} {result}, {left}, {right}`],
    ),
    sext: { any: ["ext.w.{size} {result}, {value}"], i32: ["addi.w {result}, {value}, 0"] },
    zext: always("bstrpick.d {result}, {value}, {topBit}, 0"),
    compare: {
      eq: [difference, "sltui {result}, {result}, 1"],
      ne: [difference, "sltu {result}, $zero, {result}"],
      "ult slt": [isLess],
      "uge sge": [isLess, invert],
      "ugt sgt": [isGreater],
      "ule sle": [isGreater, invert],
    },
    branch: always("b{cc}{unsigned} {left}, {right:imm}, {target}"),
    select: selectByMask("sub.d {mask}, $zero, {condition}"),
    symbolAddress: always("pcalau12i {result}, %pc_hi20({symbol})", "addi.d {result}, {result}, %pc_lo12({symbol})"),
    frameAddress: always("li.d {result}, {offset}", "add.d {result}, $sp, {result}"),
    threadLocal: always("la.tls.le {result}, {symbol}", "add.d {result}, {result}, $tp"),
    toForeign: { any: ["movgr2fr.w {register}, {value}"], i64: ["movgr2fr.d {register}, {value}"] },
    fromForeign: { any: ["movfr2gr.s {result}, {register}"], i64: ["movfr2gr.d {result}, {register}"] },
    jump: always("b {target}"),
    call: always("bl {symbol}"),
    callIndirect: always("jirl $ra, {address}, 0"),
    return: always("ret"),
    trap: always("break 0"),
  },
};
