/** PTX for the code generator. It has as many registers as a function needs, and passes arguments as parameters. */
import { notModelled } from "../../../syntax/diagnostic.js";
import { bitsOf, defaultLayout } from "../../../syntax/layout.js";
import { widthOf } from "../../codegen/arithmetic.js";
import type { Builder, Generator, SelectedFunction } from "../../codegen/builder.js";
import { asPassed } from "../../codegen/convention.js";
import { alike } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";
import {
  type FramePlace,
  fillTemplate,
  type Listing,
  type Passed,
  type Scalar,
  type Signature,
  type Virtual,
} from "../../codegen/steps.js";
import { printVariables, ptxName } from "./variables.js";

const test = "setp.{cc}{width} %p, {left}, {right};";
const shift = (opcode: string): string[] => [
  "cvt.u32.u{width} %count, {right};",
  `${opcode}{width} {result}, {left}, %count;`,
];

const primitives: Generator["primitives"] = {
  bits: spelled({ i8: "8", i16: "16", i32: "32", i64: "64" }),
  width: spelled({ any: "32", i64: "64" }),
  space: spelled({ any: "", global: ".global", lds: ".shared" }),
  cc: spelled({
    eq: "eq.b",
    ne: "ne.b",
    ult: "lt.u",
    ule: "le.u",
    ugt: "gt.u",
    uge: "ge.u",
    slt: "lt.s",
    sle: "le.s",
    sgt: "gt.s",
    sge: "ge.s",
  }),
  read: always("ld{space}.u{bits} {result}, [{address}];"),
  write: always("st{space}.u{bits} [{address}], {value};"),
  ...alike(
    {
      add: "add.s",
      sub: "sub.s",
      mul: "mul.lo.s",
      udiv: "div.u",
      sdiv: "div.s",
      and: "and.b",
      or: "or.b",
      xor: "xor.b",
      fadd: "add.rn.f",
      fsub: "sub.rn.f",
      fmul: "mul.rn.f",
      fdiv: "div.rn.f",
      fmax: "max.f",
      fmin: "min.f",
    },
    (opcode) => [`${opcode}{width} {result}, {left}, {right};`],
  ),
  ...alike({ shl: "shl.b", lshr: "shr.u", ashr: "shr.s" }, shift),
  sext: { any: ["cvt.s32.s{bits} {result}, {value};"], i32: ["cvt.s64.s32 {result}, {value};"] },
  zext: { any: ["cvt.u32.u{bits} {result}, {value};"], i32: ["cvt.u64.u32 {result}, {value};"] },
  trunc: always("cvt.u32.u64 {result}, {value};"),
  compare: always(test, "selp.b32 {result}, 1, 0, %p;"),
  branch: always(test, "@%p bra {target};"),
  select: always("setp.ne.b32 %p, {condition}, 0;", "selp.b{width} {result}, {left}, {right}, %p;"),
  symbolAddress: always("mov.u64 {result}, {symbol};"),
  frameAddress: always("add.u64 {result}, %frame, {offset};"),
  flatAddress: { lds: ["cvta.shared.u64 {result}, {value};"] },
  ldsAddress: always("cvta.to.shared.u64 {result}, {value};"),
  receive: always("ld.param.u{bits} {result}, [{name}];"),
  send: always("st.param.u{bits} [{name}], {value};"),
  declare: always(" {name}"),
  jump: always("bra.uni {target};"),
  call: always("call.uni {name}{symbol}, ({addend});"),
  callIndirect: always("call {name}{address}, ({addend}), {symbol};"),
  return: always("ret;"),
  trap: always("trap;"),
  ...alike({ "nvvm.barrier0": "bar", "nvvm.barrier.cta.sync.aligned.all": "bar" }, () => ["bar.sync 0;"]),
};

/** An integer takes at least 32 bits. */
function passedBits({ type }: Passed): number {
  const bits = bitsOf(type, defaultLayout);
  return type.kind === "float" ? bits : bits <= 32 ? 32 : 64 * Math.ceil(bits / 64);
}

function parameter(passed: Passed, name: string): string {
  const bits = passedBits(passed);
  return bits === 32 || bits === 64 ? `.param .b${bits} ${name}` : `.param .align ${bits / 8} .b8 ${name}[${bits / 8}]`;
}

function headOf(name: string, { parameters, results }: Signature): string {
  if (results.length > 1) throw notModelled("an aggregate result in the built-in lowering");
  const result = results.map((passed) => `(${parameter(passed, "result")}) `).join("");
  return `${result}${name}(${parameters.map((passed, i) => parameter(passed, `argument${i}`)).join(", ")})`;
}

const wordAt = (name: string, word: number): string => (word > 0 ? `${name}+${8 * word}` : name);

function send(b: Builder, passed: Passed, given: Scalar, name: string): void {
  const { words } = asPassed(b, given, passed, 32, 32);
  const bits = Math.min(64, passedBits(passed));
  for (const [i, word] of words.entries())
    b.perform("send", bits, { name: wordAt(name, i), value: { bits, words: [word] } });
}

function receive(b: Builder, passed: Passed, name: string): Scalar {
  const [value, bits] = [b.fresh(widthOf(b, passed.type)), Math.min(64, passedBits(passed))];
  for (const [i, word] of value.words.entries())
    b.fill(b.template("receive", `i${bits}`), bits, { name: wordAt(name, i) }, { bits, words: [word] });
  return value;
}

function call(b: Builder, callee: Scalar, signature: Signature, values: readonly Scalar[]): Scalar[] {
  const { parameters, results, declared } = signature;
  if (declared !== undefined) throw notModelled("a variadic call on a GPU");
  const declare = (name: string): void => b.perform("declare", 32, { name });
  const [word] = callee.words;
  declare("{");
  for (const [i, passed] of parameters.entries()) {
    declare(`${parameter(passed, `param${i}`)};`);
    send(b, passed, values[i], `param${i}`);
  }
  for (const passed of results) declare(`${parameter(passed, "returned")};`);
  const lists = {
    name: results.length > 0 ? "(returned), " : "",
    addend: parameters.map((_, i) => `param${i}`).join(", "),
  };
  if (word.kind === "symbol") {
    b.callees.set(word.name, signature);
    b.perform("call", 32, { ...lists, symbol: ptxName(word.name) });
  } else {
    declare(`prototype: .callprototype ${headOf("_ ", signature).replace(/\b(?:result|argument\d+)\b/g, "_")};`);
    b.perform("callIndirect", 32, { ...lists, address: callee, symbol: "prototype" });
  }
  const returned = results.map((passed) => receive(b, passed, "returned"));
  declare("}");
  return returned;
}

function printFunction({ source, signature, builder }: SelectedFunction, listing: Listing): void {
  const steps = builder.liveSteps();
  const counts: Record<number, number> = { 32: 0, 64: 0 };
  for (const { writes } of steps)
    for (const virtual of writes) if (virtual.register < 0) virtual.register = counts[virtual.bits]++;
  const print = (filling: Virtual | FramePlace): string =>
    filling.kind === "frame" ? `${filling.offset}` : `%r${filling.bits === 64 ? "d" : ""}${filling.register}`;
  const body: [string, (typeof steps)[number]["origin"]][] = [];
  for (const step of steps) {
    const { kind, origin, reads, writes } = step;
    // A label and a symbol have no dot in PTX.
    const add = (line: string): number => body.push([line.replace(/(?<=^| )\.L/, "$L").replace(/^\t /, "\t"), origin]);
    if (kind === "label") add(`${step.label}:`);
    else if (kind === "constant") add(`\tmov.b${step.bits} ${print(writes[0])}, ${step.constant};`);
    else if (kind === "copy") add(`\tmov.b${step.bits} ${print(writes[0])}, ${print(reads[0])};`);
    else
      fillTemplate(step, print, (line) =>
        add(line.startsWith("\tmov.u64") ? line.replace(/(?<=, ).*/, ptxName) : line),
      );
  }
  const own = Object.entries(scratch).filter(([name]) => body.some(([line]) => line.includes(name)));
  listing.add(`${source.internal ? "" : ".visible "}.func ${headOf(ptxName(source.name), signature)}`);
  listing.add("{");
  listing.addIndented([
    ...(counts[32] > 0 ? [`.reg .b32 %r<${counts[32]}>;`] : []),
    ...(counts[64] > 0 ? [`.reg .b64 %rd<${counts[64]}>;`] : []),
    ...own.map(([, declaration]) => declaration),
    ...(builder.localSize > 0
      ? [`.local .align 16 .b8 depot[${builder.localSize}];`, "cvta.local.u64 %frame, depot;"]
      : []),
  ]);
  for (const [line, origin] of body) listing.add(line, origin);
  listing.add("}");
}

/** The registers that rows name outright. */
const scratch: Readonly<Record<string, string>> = {
  "%p": ".reg .pred %p;",
  "%count": ".reg .b32 %count;",
  "%q": ".reg .b128 %q<3>;",
  "%frame": ".reg .b64 %frame;",
};

export const ptxGenerator: Generator = {
  wordBits: 64,
  narrowBits: 32,
  primitives,
  views: [],
  registerNamed: () => undefined,
  inline: () => undefined,
  enter: (b, { parameters }) => parameters.map((passed, i) => receive(b, passed, `argument${i}`)),
  call,
  leave(b, { results }, values) {
    for (const [i, passed] of results.entries()) send(b, passed, values[i], "result");
    b.perform("return", 32, {}, "", { kind: "return" });
  },
  print(functions, listing, { globals, hardware: { cpu = "sm_75", layout } }) {
    for (const line of [".version 8.7", `.target ${cpu}`, ".address_size 64"]) listing.add(line);
    const defined = new Map(functions.map((selected) => [selected.source.name, selected]));
    // A function is declared before anything names it, which only a thread is sure not to be.
    const declared = new Map(functions.flatMap(({ builder }) => [...builder.callees]));
    for (const [name, { signature }] of defined) if (!/^P\d+$/.test(name)) declared.set(name, signature);
    for (const [name, signature] of declared) {
      const linkage = !defined.has(name) ? ".extern " : defined.get(name)?.source.internal ? "" : ".visible ";
      listing.add(`${linkage}.func ${headOf(ptxName(name), signature)};`);
    }
    printVariables(globals, layout, listing);
    for (const selected of functions) printFunction(selected, listing);
  },
};
