/** ARMv7 in the A32 instruction set for the code generator, with the AAPCS conventions. */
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

export const armArchitecture: Architecture = {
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
