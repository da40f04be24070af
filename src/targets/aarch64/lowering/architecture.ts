/** AArch64 for the code generator, with the AAPCS64 convention. */
import { conditions } from "../../codegen/arm-conditions.js";
import { type Convention, floatRegisters } from "../../codegen/convention.js";
import { type Architecture, alike, numbered } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";

function constant(register: string, value: bigint, bits: number): string[] {
  if (value >= -0x10000n && value < 0x10000n) return [`mov ${register}, #${value}`];
  const lines = [`mov ${register}, #${value & 0xffffn}`];
  for (let shift = 16; shift < bits; shift += 16) {
    const part = (value >> BigInt(shift)) & 0xffffn;
    if (part !== 0n) lines.push(`movk ${register}, #${part}, lsl #${shift}`);
  }
  return lines;
}

const convention: Convention = {
  arguments: numbered("x", 0, 7),
  results: numbered("x", 0, 7),
  foreign: floatRegisters((index, bits) => `${bits > 64 ? "v" : bits === 64 ? "d" : "s"}${index}`, 0, 7),
  alignsPairs: true,
  extendsTo: 32,
};

const threeAddress = (mnemonic: string): string[] => [`${mnemonic} {result}, {left}, {right}`];

export const aarch64Architecture: Architecture = {
  wordBits: 64,
  narrowBits: 32,
  callerSaved: numbered("", 0, 17),
  calleeSaved: numbered("", 19, 28),
  view: (register, name) => `${name === "64" ? "x" : "w"}${register}`,
  inline: (word, name) =>
    name === "imm" && word.kind === "constant" && word.value >= 0n && word.value < 4096n ? `#${word.value}` : undefined,
  convention: () => convention,
  constant,
  copy: (to, from) => [`mov ${to}, ${from}`],
  save: (register, offset) => [`str ${register}, [sp, #${offset}]`],
  restore: (register, offset) => [`ldr ${register}, [sp, #${offset}]`],
  moveStack: (bytes) =>
    [Math.abs(bytes) & ~0xfff, Math.abs(bytes) & 0xfff]
      .filter(Boolean)
      .map((part) => `${bytes < 0 ? "sub" : "add"} sp, sp, #${part}`),
  link: { register: "x30" },
  primitives: {
    size: spelled({ i8: "b", i16: "h", "i32 i64": "" }),
    cc: conditions,
    read: always("ldr{size} {result}, [{address}]"),
    write: always("str{size} {value}, [{address}]"),
    ...alike({ add: "add", sub: "sub" }, (mnemonic) => [`${mnemonic} {result}, {left}, {right:imm}`]),
    ...alike({ mul: "mul", udiv: "udiv", sdiv: "sdiv", and: "and", or: "orr", xor: "eor" }, threeAddress),
    ...alike({ shl: "lsl", lshr: "lsr", ashr: "asr" }, threeAddress),
    sext: { "i8 i16": ["sxt{size} {result}, {value}"], i32: ["sxtw {result:64}, {value}"] },
    zext: { "i8 i16": ["uxt{size} {result}, {value}"], i32: ["mov {result}, {value}"] },
    compare: always("cmp {left}, {right:imm}", "cset {result:32}, {cc}"),
    branch: always("cmp {left}, {right:imm}", "b.{cc} {target}"),
    select: always("cmp {condition:32}, #0", "csel {result}, {left}, {right}, ne"),
    symbolAddress: always("adrp {result}, {symbol}", "add {result}, {result}, :lo12:{symbol}"),
    frameAddress: always("mov {result}, #{offset}", "add {result}, sp, {result}"),
    threadLocal: always(
      "mrs {result}, TPIDR_EL0",
      "add {result}, {result}, :tprel_hi12:{symbol}",
      "add {result}, {result}, :tprel_lo12_nc:{symbol}",
    ),
    toForeign: {
      any: ["fmov {register}, {value}"],
      i128: ["mov {register}.d[0], {value.lo}", "mov {register}.d[1], {value.hi}"],
    },
    fromForeign: {
      any: ["fmov {result}, {register}"],
      i128: ["mov {result.lo}, {register}.d[0]", "mov {result.hi}, {register}.d[1]"],
    },
    jump: always("b {target}"),
    call: always("bl {symbol}"),
    callIndirect: always("blr {address}"),
    return: always("ret"),
    trap: always("brk #1"),
  },
};
