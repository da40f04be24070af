/** RV32 and RV64 for the code generator, with the psABI's conventions. */

import { type Convention, floatRegisters } from "../../codegen/convention.js";
import { selectByMask } from "../../codegen/linked-loops.js";
import { type Architecture, alike, numbered } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";

const floatsInRegisters = floatRegisters((index) => `fa${index}`, 0, 7);

/** Unless it is told otherwise, llc passes floats in their own registers only on a machine with D. */
const conventionOf = (xlen: number): Convention => ({
  arguments: numbered("a", 0, 7),
  results: ["a0", "a1"],
  foreign: floatsInRegisters,
  splitsPairs: true,
  extendsTo: xlen,
});

export function riscvArchitecture(xlen: 32 | 64): Architecture {
  const word = xlen === 64 ? "d" : "w";
  const extension = (shift: string): string[] => [
    "slli {result}, {value}, {unusedBits}",
    `${shift} {result}, {result}, {unusedBits}`,
  ];
  const isLess = "slt{unsigned} {result}, {left}, {right}";
  const isGreater = "slt{unsigned} {result}, {right}, {left}";
  const difference = "xor {result}, {left}, {right:imm}";
  const invert = "xori {result}, {result}, 1";
  return {
    wordBits: xlen,
    narrowBits: xlen,
    callerSaved: [...numbered("a", 0, 7), ...numbered("t", 0, 5)],
    calleeSaved: numbered("s", 0, 11),
    view: (register) => register,
    inline: (operand, name) =>
      name === "imm" && operand.kind === "constant" && operand.value === 0n ? "zero" : undefined,
    convention: () => conventionOf(xlen),
    constant: (register, value) => [`li ${register}, ${value}`],
    copy: (to, from) => [`mv ${to}, ${from}`],
    save: (register, offset) => [`s${word} ${register}, ${offset}(sp)`],
    restore: (register, offset) => [`l${word} ${register}, ${offset}(sp)`],
    moveStack: (bytes) => (Math.abs(bytes) < 2048 ? [`addi sp, sp, ${bytes}`] : [`li t6, ${bytes}`, "add sp, sp, t6"]),
    link: { register: "ra" },
    primitives: {
      size: spelled({ i8: "b", i16: "h", i32: "w", i64: "d" }),
      unusedBits: spelled({ i8: `${xlen - 8}`, i16: `${xlen - 16}`, i32: `${xlen - 32}` }),
      unsigned: spelled({ any: "", "ult ule ugt uge": "u" }),
      cc: spelled({ eq: "eq", ne: "ne", "ult slt": "lt", "ule sle": "le", "ugt sgt": "gt", "uge sge": "ge" }),
      read: always("l{size} {result}, 0({address})"),
      write: always("s{size} {value:imm}, 0({address})"),
      ...alike(
        {
          add: "add",
          sub: "sub",
          mul: "mul",
          udiv: "divu",
          sdiv: "div",
          and: "and",
          or: "or",
          xor: "xor",
          shl: "sll",
          lshr: "srl",
          ashr: "sra",
        },
        (mnemonic) => [`${mnemonic} {result}, {left}, {right}`],
      ),
      sext: { any: extension("srai"), i32: ["sext.w {result}, {value}"] },
      zext: { any: extension("srli"), i8: ["andi {result}, {value}, 255"] },
      compare: {
        eq: [difference, "seqz {result}, {result}"],
        ne: [difference, "snez {result}, {result}"],
        "ult slt": [isLess],
        "uge sge": [isLess, invert],
        "ugt sgt": [isGreater],
        "ule sle": [isGreater, invert],
      },
      branch: always("b{cc}{unsigned} {left}, {right:imm}, {target}"),
      select: selectByMask("neg {mask}, {condition}"),
      symbolAddress: always("lla {result}, {symbol}"),
      frameAddress: always("li {result}, {offset}", "add {result}, sp, {result}"),
      threadLocal: always(
        "lui {result}, %tprel_hi({symbol})",
        "add {result}, {result}, tp, %tprel_add({symbol})",
        "addi {result}, {result}, %tprel_lo({symbol})",
      ),
      toForeign: {
        any: ["fmv.w.x {register}, {value}"],
        i64:
          xlen === 64
            ? ["fmv.d.x {register}, {value}"]
            : ["sw {value.lo}, {slot}(sp)", "sw {value.hi}, {slot}+4(sp)", "fld {register}, {slot}(sp)"],
      },
      fromForeign: {
        any: ["fmv.x.w {result}, {register}"],
        i64:
          xlen === 64
            ? ["fmv.x.d {result}, {register}"]
            : ["fsd {register}, {slot}(sp)", "lw {result.lo}, {slot}(sp)", "lw {result.hi}, {slot}+4(sp)"],
      },
      jump: always("j {target}"),
      call: always("call {symbol}"),
      callIndirect: always("jalr {address}"),
      return: always("ret"),
      trap: always("unimp"),
    },
  };
}
