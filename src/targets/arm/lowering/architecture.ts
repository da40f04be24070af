/** 32-bit Arm for the code generator, with the AAPCS conventions. */
import { conditions } from "../../codegen/arm-conditions.js";
import type { Convention } from "../../codegen/convention.js";
import { type Architecture, alike, numbered } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";

function constant(register: string, value: bigint): string[] {
  if (value >= -256n && value < 256n)
    return [value < 0n ? `mvn ${register}, #${~value}` : `mov ${register}, #${value}`];
  const high = (value >> 16n) & 0xffffn;
  return [`movw ${register}, #${value & 0xffffn}`, ...(high ? [`movt ${register}, #${high}`] : [])];
}

/** A float takes the first free single register, even one that an earlier double left behind. */
const vfpRegisters: Convention["foreign"] = () => {
  let used = 0;
  return (isFloat, bits) => {
    const count = bits === 64 ? 2 : 1;
    for (let index = 0; isFloat && index < 16; index += count) {
      const mask = (2 * count - 1) << index;
      if (used & mask) continue;
      used |= mask;
      return [count === 2 ? `d${index / 2}` : `s${index}`];
    }
    return undefined;
  };
};

const convention: Convention = {
  arguments: numbered("r", 0, 3),
  results: numbered("r", 0, 3),
  foreign: vfpRegisters,
  alignsPairs: true,
  extendsTo: 32,
};

/** An even register and the next, high half first. The even one has the word at the lower address. */
export const withPairs = (architecture: Architecture, isBigEndian: boolean): Architecture => ({
  ...architecture,
  primitives: {
    firstPair: always(isBigEndian ? "r0:r1" : "r1:r0"),
    secondPair: always(isBigEndian ? "r2:r3" : "r3:r2"),
    ...architecture.primitives,
  },
});

export const armv7Architecture: Architecture = {
  wordBits: 32,
  narrowBits: 32,
  callerSaved: [...numbered("r", 0, 3), "r12"],
  calleeSaved: numbered("r", 4, 11),
  view: (register) => register,
  inline: (word, name) =>
    name === "imm" && word.kind === "constant" && word.value >= 0n && word.value < 256n ? `#${word.value}` : undefined,
  convention: () => convention,
  constant,
  copy: (to, from) => [`mov ${to}, ${from}`],
  save: (register, offset) => [`str ${register}, [sp, #${offset}]`],
  restore: (register, offset) => [`ldr ${register}, [sp, #${offset}]`],
  moveStack: (bytes) =>
    [Math.abs(bytes) & ~0xff, Math.abs(bytes) & 0xff]
      .filter(Boolean)
      .map((part) => `${bytes < 0 ? "sub" : "add"} sp, sp, #${part}`),
  link: { register: "lr" },
  preamble: [".syntax unified", ".arm"],
  primitives: {
    size: spelled({ i8: "b", i16: "h", i32: "" }),
    cc: conditions,
    read: always("ldr{size} {result}, [{address}]"),
    write: always("str{size} {value}, [{address}]"),
    ...alike({ add: "add", sub: "sub", and: "and", or: "orr", xor: "eor" }, (mnemonic) => [
      `${mnemonic} {result}, {left}, {right:imm}`,
    ]),
    ...alike({ mul: "mul", shl: "lsl", lshr: "lsr", ashr: "asr" }, (mnemonic) => [
      `${mnemonic} {result}, {left}, {right}`,
    ]),
    sext: always("sxt{size} {result}, {value}"),
    zext: always("uxt{size} {result}, {value}"),
    compare: always("cmp {left}, {right:imm}", "mov {result}, #0", "mov{cc} {result}, #1"),
    branch: always("cmp {left}, {right:imm}", "b{cc} {target}"),
    select: always("cmp {condition}, #0", "mov {result}, {right:imm}", "movne {result}, {left:imm}"),
    symbolAddress: always("movw {result}, :lower16:({symbol})", "movt {result}, :upper16:({symbol})"),
    frameAddress: always("movw {result}, #{offset}", "add {result}, sp, {result}"),
    threadLocal: always(
      "mrc p15, #0, {scratch}, c13, c0, #3",
      "ldr {result}, {pool}",
      "b {next}",
      "{pool}:",
      ".long {symbol}(TPOFF)",
      "{next}:",
      "add {result}, {scratch}, {result}",
    ),
    toForeign: { any: ["vmov {register}, {value}"], i64: ["vmov {register}, {value.lo}, {value.hi}"] },
    fromForeign: { any: ["vmov {result}, {register}"], i64: ["vmov {result.lo}, {result.hi}, {register}"] },
    jump: always("b {target}"),
    call: always("bl {symbol}"),
    callIndirect: always("blx {address}"),
    return: always("bx lr"),
    trap: always("udf #254"),
  },
};

/** A word that lies among the instructions, and is loaded from there. */
const literal = (text: string, align: string[] = []): string[] => [
  "ldr {result}, {pool}",
  "b {next}",
  ...align,
  "{pool}:",
  `.long ${text}`,
  "{next}:",
];
const bytesOf = (value: bigint): bigint[] => [24n, 16n, 8n, 0n].map((low) => value & (0xffn << low));

/** ARMv6 has no `movw` or `movt`. */
export const armv6Architecture: Architecture = {
  ...armv7Architecture,
  constant(register, value) {
    if (value >= -256n && value < 256n) return constant(register, value);
    return bytesOf(value)
      .filter(Boolean)
      .map((byte, i) => (i === 0 ? `mov ${register}, #${byte}` : `orr ${register}, ${register}, #${byte}`));
  },
  primitives: {
    ...armv7Architecture.primitives,
    symbolAddress: always(...literal("{symbol}")),
    frameAddress: always(...literal("{offset}"), "add {result}, sp, {result}"),
  },
};

const thumbLiteral = (text: string): string[] => literal(text, [".p2align 2"]);

/** Only the low registers can be loaded and stored, so lr goes by way of one. */
const throughLow = (...lines: string[]): string[] => ["mov r12, r4", ...lines, "mov r4, r12"];

/** ARMv6-M has only Thumb-1: eight registers, two operands, no conditional execution, and short conditional branches. */
export const thumb1Architecture: Architecture = {
  ...armv7Architecture,
  callerSaved: numbered("r", 0, 3),
  calleeSaved: numbered("r", 4, 7),
  constant(register, value) {
    if (value < 0n && value >= -256n) return [`movs ${register}, #${~value}`, `mvns ${register}, ${register}`];
    const bytes = [24n, 16n, 8n, 0n].map((low) => (value >> low) & 0xffn);
    const [first = 0n, ...rest] = bytes.slice(bytes.findIndex(Boolean));
    return [
      `movs ${register}, #${first}`,
      ...rest.flatMap((byte) => [`lsls ${register}, ${register}, #8`, ...(byte ? [`adds ${register}, #${byte}`] : [])]),
    ];
  },
  save: (register, offset) =>
    register === "lr" ? throughLow("mov r4, lr", `str r4, [sp, #${offset}]`) : [`str ${register}, [sp, #${offset}]`],
  restore: (register, offset) =>
    register === "lr" ? throughLow(`ldr r4, [sp, #${offset}]`, "mov lr, r4") : [`ldr ${register}, [sp, #${offset}]`],
  moveStack: (bytes) =>
    Array.from(
      { length: Math.ceil(Math.abs(bytes) / 496) },
      (_, i) => `${bytes < 0 ? "sub" : "add"} sp, #${Math.min(496, Math.abs(bytes) - 496 * i)}`,
    ),
  preamble: [".syntax unified", ".thumb"],
  primitives: {
    ...armv7Architecture.primitives,
    ...alike(
      { add: "adds", sub: "subs", and: "ands", or: "orrs", xor: "eors", shl: "lsls", lshr: "lsrs", ashr: "asrs" },
      (mnemonic) => ["mov {result}, {left}", `${mnemonic} {result}, {result}, {right}`],
    ),
    mul: always("mov {result}, {left}", "muls {result}, {right}, {result}"),
    // The carry is set for "unsigned higher or same". Flipping the sign bits makes a signed test of that.
    flip: {
      any: ["mov {result}, {left}", "mov {scratch}, {right}"],
      "slt sle sgt sge": [
        "movs {scratch}, #1",
        "lsls {scratch}, {scratch}, #31",
        "adds {result}, {left}, {scratch}",
        "adds {scratch}, {right}, {scratch}",
      ],
    },
    setCarry: {
      "eq ne": ["eors {result}, {scratch}", "cmp {result}, #1"],
      "ult uge slt sge": ["cmp {result}, {scratch}"],
      "ugt ule sgt sle": ["cmp {scratch}, {result}"],
    },
    fromCarry: { any: ["adds {result}, #1"], "eq ult ugt slt sgt": ["rsbs {result}, {result}, #0"] },
    compare: always("{flip}", "{setCarry}", "sbcs {result}, {result}", "{fromCarry}"),
    opposite: spelled({
      eq: "ne",
      ne: "eq",
      ult: "hs",
      ule: "hi",
      ugt: "ls",
      uge: "lo",
      slt: "ge",
      sle: "gt",
      sgt: "le",
      sge: "lt",
    }),
    branch: always("cmp {left}, {right:imm}", "b{opposite} {next}", "b {target}", "{next}:"),
    select: always(
      "rsbs {mask}, {condition}, #0",
      "mov {result}, {left}",
      "eors {result}, {right}",
      "ands {result}, {mask}",
      "eors {result}, {right}",
    ),
    symbolAddress: always(...thumbLiteral("{symbol}")),
    frameAddress: always(...thumbLiteral("{offset}"), "add {result}, sp"),
    threadLocal: always(
      "mov r12, lr",
      "mov {scratch}, r12",
      "bl __aeabi_read_tp",
      "mov lr, {scratch}",
      ...thumbLiteral("{symbol}(TPOFF)"),
      "adds {result}, {result}, r0",
    ),
  },
};
