/** MIPS32 and MIPS64 for the code generator. It uses what releases 2 and 6 share, and the assembler fills the slots. */
import type { Convention } from "../../codegen/convention.js";
import { selectByMask } from "../../codegen/linked-loops.js";
import { type Architecture, alike, numbered } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";

const isPassedAsFloat = (isFloat: boolean, bits: number): boolean => isFloat && bits > 16;

/** o32 has registers for two floats, if nothing else comes before them. */
const o32Floats: Convention["foreign"] = (isResult) => {
  let next = isResult ? 0 : 12;
  return (isFloat, bits) => {
    next = isPassedAsFloat(isFloat, bits) ? next + 2 : Number.POSITIVE_INFINITY;
    return next <= 16 ? [`$f${next - 2}`] : undefined;
  };
};

/** In n64 an argument's place in the list chooses its register, of either kind. */
const n64Floats: Convention["foreign"] = (isResult) => {
  let next = 0;
  return (isFloat, bits) => {
    const index = next;
    next += Math.ceil(bits / 64);
    return isPassedAsFloat(isFloat, bits) && index < 8 ? [`$f${isResult ? 2 * index : 12 + index}`] : undefined;
  };
};

const noFloats: Convention["foreign"] = () => () => undefined;

const o32: Convention = {
  arguments: numbered("", 4, 7),
  results: numbered("", 2, 5),
  foreign: o32Floats,
  alignsPairs: true,
  shadows: true,
  extendsTo: 32,
};
const n64: Convention = {
  arguments: numbered("", 4, 11),
  results: ["2", "3"],
  foreign: n64Floats,
  splitsPairs: true,
  packsStack: true,
  skipsIntegers: true,
  extendsTo: 64,
};

export function mipsArchitecture(bits: 32 | 64): Architecture {
  const [d, word] = bits === 64 ? ["d", "d"] : ["", "w"];
  const isLess = "slt{unsigned} {result}, {left}, {right}";
  const isGreater = "slt{unsigned} {result}, {right}, {left}";
  const difference = "xor {result}, {left}, {right:imm}";
  const invert = "xori {result}, {result}, 1";
  const addressInto = (to: string): string[] => [`lui ${to}, %hi({symbol})`, `${d}addiu ${to}, ${to}, %lo({symbol})`];
  const convention = bits === 64 ? n64 : o32;
  return {
    wordBits: bits,
    narrowBits: bits,
    callerSaved: [...numbered("", 2, 15), "24"],
    calleeSaved: numbered("", 16, 23),
    view: (register) => `$${register}`,
    inline: (operand, name) =>
      name === "imm" && operand.kind === "constant" && operand.value === 0n ? "$zero" : undefined,
    convention: ({ features }) => (features.has("soft-float") ? { ...convention, foreign: noFloats } : convention),
    constant: (register, value) => [`${d}li ${register}, ${value}`],
    copy: (to, from) => [`move ${to}, ${from}`],
    save: (register, offset) => [`s${word} ${register}, ${offset}($sp)`],
    restore: (register, offset) => [`l${word} ${register}, ${offset}($sp)`],
    moveStack: (bytes) => [`${d}addiu $sp, $sp, ${bytes}`],
    link: { register: "$ra" },
    primitives: {
      size: spelled({ i8: "b", i16: "h", i32: "w", i64: "d" }),
      unsigned: spelled({ any: "", "ult ule ugt uge umax umin": "u" }),
      cc: spelled({ eq: "eq", ne: "ne", "ult slt": "lt", "ule sle": "le", "ugt sgt": "gt", "uge sge": "ge" }),
      read: always("l{size} {result}, 0({address})"),
      write: always("s{size} {value:imm}, 0({address})"),
      ...alike(
        {
          add: `${d}addu`,
          sub: `${d}subu`,
          mul: `${d}mul`,
          udiv: `${d}divu`,
          sdiv: `${d}div`,
          and: "and",
          or: "or",
          xor: "xor",
          shl: `${d}sllv`,
          lshr: `${d}srlv`,
          ashr: `${d}srav`,
        },
        (mnemonic) => [`${mnemonic} {result}, {left}, {right}`],
      ),
      // An instruction on words is unpredictable unless its operand is a sign-extended word, which sll makes.
      sext: { any: ["sll {result}, {value}, 0", "se{size} {result}, {result}"], i32: ["sll {result}, {value}, 0"] },
      zext: {
        i8: ["andi {result}, {value}, 255"],
        i16: ["andi {result}, {value}, 65535"],
        i32: ["dext {result}, {value}, 0, 32"],
      },
      compare: {
        eq: [difference, "sltiu {result}, {result}, 1"],
        ne: [difference, "sltu {result}, $zero, {result}"],
        "ult slt": [isLess],
        "uge sge": [isLess, invert],
        "ugt sgt": [isGreater],
        "ule sle": [isGreater, invert],
      },
      branch: always("b{cc}{unsigned} {left}, {right:imm}, {target}"),
      select: selectByMask(`${d}negu {mask}, {condition}`),
      symbolAddress: always(...addressInto("{result}")),
      frameAddress: always(`${d}addiu {result}, $sp, {offset}`),
      threadLocal: always(
        "rdhwr $3, $29",
        "lui {result}, %tprel_hi({symbol})",
        `${d}addiu {result}, {result}, %tprel_lo({symbol})`,
        `${d}addu {result}, {result}, $3`,
      ),
      toForeign: {
        any: ["mtc1 {value}, {register}"],
        i64: d ? ["dmtc1 {value}, {register}"] : ["mtc1 {value.lo}, {register}", "mthc1 {value.hi}, {register}"],
      },
      fromForeign: {
        any: ["mfc1 {result}, {register}"],
        i64: d ? ["dmfc1 {result}, {register}"] : ["mfc1 {result.lo}, {register}", "mfhc1 {result.hi}, {register}"],
      },
      jump: always("b {target}"),
      // Position-independent code finds its global pointer from its own address, in $25.
      call: always(...addressInto("$25"), "jalr $25"),
      callIndirect: always("move $25, {address}", "jalr $25"),
      return: always("jr $ra"),
      trap: always("break"),
    },
  };
}
