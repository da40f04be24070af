/** x86-64 and i686 for the code generator, in AT&T syntax. */

import type { Generator } from "../../codegen/builder.js";
import { type Convention, floatRegisters } from "../../codegen/convention.js";
import { type Architecture, alike, numbered } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";
import { addressText } from "../../codegen/steps.js";

function view(register: string, name: string, wordBits: number): string | undefined {
  if (name === "place") return `(${view(register, `${wordBits}`, wordBits)})`;
  if (Number(name) > wordBits) return undefined;
  if (/\d/.test(register)) return `%${register}${{ 8: "b", 16: "w", 32: "d" }[name] ?? ""}`;
  if (name !== "8") return `%${{ 32: "e", 64: "r" }[name] ?? ""}${register}`;
  if (register.endsWith("x")) return `%${register[0]}l`;
  return wordBits === 64 ? `%${register}l` : undefined;
}

const suffixOf = (bits: number): string => (bits === 64 ? "q" : "l");
const fitsImmediate = (value: bigint): boolean => value === BigInt.asIntN(32, value);

const twoAddress = (mnemonic: string): string[] => [
  "mov{size} {left:imm}, {result}",
  `${mnemonic}{size} {right:imm}, {result}`,
];
const shift = (mnemonic: string): string[] => [
  "@registers right=ecx",
  "mov{size} {left:imm}, {result}",
  `${mnemonic}{size} {right:8}, {result}`,
];
const dividend = "@registers left=eax, result=eax, scratch=edx";

const common: Generator["primitives"] = {
  size: spelled({ i8: "b", i16: "w", i32: "l", i64: "q" }),
  place: always("{address:place}"),
  cc: spelled({
    eq: "e",
    ne: "ne",
    ult: "b",
    ule: "be",
    ugt: "a",
    uge: "ae",
    slt: "l",
    sle: "le",
    sgt: "g",
    sge: "ge",
  }),
  read: always("mov{size} {place}, {result}"),
  write: always("mov{size} {value:imm}, {place}"),
  ...alike({ add: "add", sub: "sub", mul: "imul", and: "and", or: "or", xor: "xor" }, twoAddress),
  ...alike({ shl: "shl", lshr: "shr", ashr: "sar" }, shift),
  udiv: always(dividend, "xorl {scratch:32}, {scratch:32}", "div{size} {right}"),
  sdiv: { i32: [dividend, "cltd", "idivl {right}"], i64: [dividend, "cqto", "idivq {right}"] },
  sext: { "i8 i16": ["movs{size}l {value}, {result:32}"], i32: ["movslq {value}, {result:64}"] },
  zext: { "i8 i16": ["movz{size}l {value}, {result:32}"], i32: ["movl {value}, {result}"] },
  flag: always("set{cc} {result:8}", "movzbl {result:8}, {result:32}"),
  compare: always("cmp{size} {right:imm}, {left}", "{flag}"),
  branch: always("cmp{size} {right:imm}, {left}", "j{cc} {target}"),
  select: always(
    "mov{size} {right:imm}, {result}",
    "testl {condition:32}, {condition:32}",
    "cmovne{size} {left}, {result}",
  ),
  jump: always("jmp {target}"),
  call: always("call {symbol}"),
  callIndirect: always("call *{address}"),
  return: always("ret"),
  trap: always("ud2"),
};

function describe(wordBits: number): Omit<Architecture, "callerSaved" | "calleeSaved" | "convention" | "primitives"> {
  const size = suffixOf(wordBits);
  const stack = wordBits === 64 ? "%rsp" : "%esp";
  return {
    wordBits,
    narrowBits: 32,
    views: ["place"],
    view: (register, name) => view(register, name, wordBits),
    inline(word, name) {
      if (word.kind === "symbol" && name === "place") return `${addressText(word)}${wordBits === 64 ? "(%rip)" : ""}`;
      return word.kind === "constant" && name === "imm" && fitsImmediate(word.value) ? `$${word.value}` : undefined;
    },
    constant: (register, value, bits) => [
      `mov${fitsImmediate(value) ? suffixOf(bits) : "absq"} $${value}, ${register}`,
    ],
    copy: (to, from, bits) => [`mov${suffixOf(bits)} ${from}, ${to}`],
    save: (register, offset) => [`mov${size} ${register}, ${offset}(${stack})`],
    restore: (register, offset) => [`mov${size} ${offset}(${stack}), ${register}`],
    moveStack: (bytes) => [`${bytes < 0 ? "sub" : "add"}${size} $${Math.abs(bytes)}, ${stack}`],
  };
}

const amd64: Convention = {
  arguments: ["rdi", "rsi", "rdx", "rcx", "r8", "r9"],
  results: ["rax", "rdx", "rcx"],
  foreign: floatRegisters((index) => `%xmm${index}`, 0, 7),
  extendsTo: 32,
};

export const x86_64Architecture: Architecture = {
  ...describe(64),
  callerSaved: ["ax", "cx", "dx", "si", "di", ...numbered("r", 8, 11)],
  calleeSaved: ["bx", "bp", ...numbered("r", 12, 15)],
  convention: () => amd64,
  primitives: {
    ...common,
    symbolAddress: always("leaq {symbol}(%rip), {result}"),
    frameAddress: always("leaq {offset}(%rsp), {result}"),
    threadLocal: always("movq %fs:0, {result}", "leaq {symbol}@tpoff({result}), {result}"),
    toForeign: {
      any: ["movd {value:32}, {register}"],
      i64: ["movq {value}, {register}"],
      i128: ["movq {value.lo}, {register}", "movq {value.hi}, %xmm15", "punpcklqdq %xmm15, {register}"],
    },
    fromForeign: {
      any: ["movd {register}, {result:32}"],
      i64: ["movq {register}, {result}"],
      i128: ["movq {register}, {result.lo}", "pshufd $238, {register}, %xmm15", "movq %xmm15, {result.hi}"],
    },
  },
};

const windows64: Convention = {
  ...amd64,
  arguments: ["rcx", "rdx", "r8", "r9"],
  foreign: () => {
    let position = -1;
    return (isFloat) => (++position < 4 && isFloat ? [`%xmm${position}`] : undefined);
  },
  shadows: true,
};

export const windows64Architecture: Architecture = {
  ...x86_64Architecture,
  callerSaved: ["ax", "cx", "dx", ...numbered("r", 8, 11)],
  calleeSaved: ["bx", "bp", "si", "di", ...numbered("r", 12, 15)],
  convention: () => windows64,
};

/** Floats come back on the x87 stack, but for the 16-bit ones, which come back in %xmm0. */
const i386: Convention = {
  arguments: [],
  packsStack: true,
  results: ["eax", "edx", "ecx"],
  foreign: (isResult) => (isFloat) => (isResult && isFloat ? ["%xmm0"] : undefined),
  extendsTo: 32,
};

export const i686Architecture: Architecture = {
  ...describe(32),
  callerSaved: ["ax", "cx", "dx"],
  calleeSaved: ["bx", "si", "di", "bp"],
  convention: () => i386,
  primitives: {
    ...common,
    symbolAddress: always("leal {symbol}, {result}"),
    frameAddress: always("leal {offset}(%esp), {result}"),
    threadLocal: always("movl %gs:0, {result}", "leal {symbol}@ntpoff({result}), {result}"),
    pairToSlot: always("movl {value.lo:imm}, {slot}(%esp)", "movl {value.hi:imm}, {slot}+4(%esp)"),
    pairFromSlot: always("movl {slot}(%esp), {result.lo}", "movl {slot}+4(%esp), {result.hi}"),
    toForeign: {
      i16: ["movd {value:32}, {register}"],
      i32: ["movl {value}, {slot}(%esp)", "flds {slot}(%esp)"],
      i64: ["{pairToSlot}", "fldl {slot}(%esp)"],
    },
    fromForeign: {
      i16: ["movd {register}, {result:32}"],
      i32: ["fstps {slot}(%esp)", "movl {slot}(%esp), {result}"],
      i64: ["fstpl {slot}(%esp)", "{pairFromSlot}"],
    },
  },
};
