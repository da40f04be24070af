/** WebAssembly's code generator. Each virtual register is a local, and a placeholder alone on a line pushes it. */
import { notModelled } from "../../../syntax/diagnostic.js";
import { pointerType } from "../../../syntax/ir.js";
import { alignUp, bitsOf, defaultLayout } from "../../../syntax/layout.js";
import { widthOf } from "../../codegen/arithmetic.js";
import type { Builder, Generator, SelectedFunction } from "../../codegen/builder.js";
import { asPassed } from "../../codegen/convention.js";
import { plainStore } from "../../codegen/plain-access.js";
import { alike } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";
import {
  addressText,
  type FramePlace,
  fillTemplate,
  type Listing,
  type Passed,
  type Scalar,
  type Signature,
  symbolText,
  type Virtual,
} from "../../codegen/steps.js";
import { type Construct, constructsOf } from "./structure.js";

const set = "{result:set}";
const toFloat = "f{bits}.reinterpret_{type}";
const fromFloat = "{type}.reinterpret_f{bits}";
const test = ["{left}", "{right}", "{type}.{cc}"];

const primitives: Generator["primitives"] = {
  bits: spelled({ any: "32", i64: "64" }),
  type: always("i{bits}"),
  narrow: spelled({ any: "", i8: "8", i16: "16" }),
  unsigned: spelled({ any: "", "i8 i16": "_u" }),
  cc: spelled({
    eq: "eq",
    ne: "ne",
    ult: "lt_u",
    ule: "le_u",
    ugt: "gt_u",
    uge: "ge_u",
    slt: "lt_s",
    sle: "le_s",
    sgt: "gt_s",
    sge: "ge_s",
  }),
  read: always("{pointer}", "{type}.load{narrow}{unsigned} {immediate}", set),
  write: always("{pointer}", "{value}", "{type}.store{narrow} {immediate}"),
  ...alike(
    {
      add: "add",
      sub: "sub",
      mul: "mul",
      udiv: "div_u",
      sdiv: "div_s",
      and: "and",
      or: "or",
      xor: "xor",
      shl: "shl",
      lshr: "shr_u",
      ashr: "shr_s",
    },
    (mnemonic) => ["{left}", "{right}", `{type}.${mnemonic}`, set],
  ),
  ...alike({ fadd: "add", fsub: "sub", fmul: "mul", fdiv: "div" }, (mnemonic) => [
    "{left}",
    toFloat,
    "{right}",
    toFloat,
    `f{bits}.${mnemonic}`,
    fromFloat,
    set,
  ]),
  sext: {
    any: ["{value}", "{unusedBits}", "i32.shl", "{unusedBits}", "i32.shr_s", set],
    i32: ["{value}", "i64.extend_i32_s", set],
  },
  zext: { any: ["{value}", "i32.const {ones}", "i32.and", set], i32: ["{value}", "i64.extend_i32_u", set] },
  unusedBits: spelled({ i8: "i32.const 24", i16: "i32.const 16" }),
  ones: spelled({ i8: "255", i16: "65535" }),
  trunc: always("{value}", "i32.wrap_i64", set),
  compare: always(...test, set),
  branch: always(...test, "br_if {target}"),
  select: always("{left}", "{right}", "{condition}", "{type}.select", set),
  symbolAddress: always("i32.const {symbol}", set),
  frameAddress: always("global.get __stack_pointer", "i32.const {offset}", "i32.add", set),
  threadLocal: always("global.get __tls_base", "i32.const {symbol}@TLSREL", "i32.add", set),
  parameter: always("local.get {register}"),
  push: always("{value}"),
  pop: always(set),
  pushFloat: always("{value}", toFloat),
  popFloat: always(fromFloat, set),
  jump: always("br {target}"),
  call: always("call {symbol}"),
  callIndirect: always("{address}", "call_indirect {symbol}"),
  return: always("return"),
  trap: always("unreachable"),
};

const layout = { ...defaultLayout, pointerBytes: 4 };
const isFloat = ({ type }: Passed): boolean => type.kind === "float" && bitsOf(type, layout) >= 32;

function typesOf(list: readonly Passed[]): string[] {
  return list.flatMap((passed) => {
    const bits = bitsOf(passed.type, layout);
    return Array(Math.ceil(bits / 64)).fill(`${isFloat(passed) ? "f" : "i"}${bits > 32 ? 64 : 32}`);
  });
}

const typeText = ({ parameters, results }: Signature): string =>
  `(${typesOf(parameters).join(", ")}) -> (${typesOf(results).join(", ")})`;

function push(b: Builder, list: readonly Passed[], values: readonly Scalar[]): void {
  for (const [index, passed] of list.entries()) {
    const value = asPassed(b, values[index], passed, 32, 32);
    const bits = b.containerOf(value.bits);
    for (const word of value.words)
      b.perform(isFloat(passed) ? "pushFloat" : "push", bits, { value: { bits, words: [word] } });
  }
}

/** `fetch` puts each word on the stack in turn, unless a call has left them all there. */
function pop(b: Builder, list: readonly Passed[], fetch?: (index: number) => void): Scalar[] {
  const values = list.map(({ type }) => b.fresh(widthOf(b, type)));
  const words = values.flatMap((value, index) => value.words.map((word) => ({ word, passed: list[index] })));
  for (const [index, { word, passed }] of [...words.entries()].reverse()) {
    fetch?.(index);
    const { bits } = word;
    b.fill(b.template(isFloat(passed) ? "popFloat" : "pop", `i${bits}`), bits, {}, { bits, words: [word] });
  }
  return values;
}

/** A variadic function gets a pointer to the arguments that it does not declare. */
function withArgumentBuffer(
  b: Builder,
  signature: Signature,
  values: readonly Scalar[],
): [Signature, readonly Scalar[]] {
  const { parameters, results, declared } = signature;
  if (declared === undefined) return [signature, values];
  const places = values.slice(declared).map((value, index) => {
    const size = alignUp(value.bits, 32) / 8;
    const address = { bits: 32, words: [b.allocate(size, index === 0 ? 16 : size)] };
    plainStore(b, { address, space: "flat" }, value);
    return address;
  });
  const fixed = { parameters: [...parameters.slice(0, declared), { type: pointerType }], results };
  return [fixed, [...values.slice(0, declared), places[0] ?? b.constant(32, 0)]];
}

function refuseWideResults(b: Builder, { results }: Signature): void {
  if (results.some(({ type }) => widthOf(b, type) > 64))
    throw notModelled("a result of over 64 bits in the built-in lowering");
}

function printFunction({ source, signature, builder }: SelectedFunction, listing: Listing): void {
  const name = symbolText(source.name);
  const steps = builder.liveSteps();
  const locals: string[] = [];
  const parameters = typesOf(signature.parameters).length;
  for (const { writes } of steps) {
    for (const virtual of writes)
      if (virtual.register < 0) virtual.register = parameters + locals.push(`i${virtual.bits}`) - 1;
  }
  const print = (filling: Virtual | FramePlace, view: string): string =>
    filling.kind === "frame" ? `${filling.offset}` : `local.${view || "get"} ${filling.register}`;
  const size = alignUp(builder.localSize, 16);
  const moveStack = (how: string): string[] =>
    size > 0 ? ["global.get __stack_pointer", `i32.const ${size}`, `i32.${how}`, "global.set __stack_pointer"] : [];

  listing.addIndented([
    `.section ${symbolText(`.text.${source.name}`)},"",@`,
    ...(source.internal ? [] : [`.globl ${name}`]),
  ]);
  listing.add(`${name}:`);
  listing.addIndented([
    `.functype ${name} ${typeText(signature)}`,
    ...(locals.length > 0 ? [`.local ${locals.join(", ")}`] : []),
    ...moveStack("sub"),
  ]);
  const waiting = constructsOf(steps).reverse();
  const open: Construct[] = [];
  for (const [index, step] of steps.entries()) {
    const { kind, origin, label, reads, writes } = step;
    while (waiting.at(-1)?.start === index) {
      open.unshift(...waiting.splice(-1));
      listing.addIndented([open[0].kind]);
    }
    if (kind === "return") listing.addIndented(moveStack("add"), origin);
    if (kind === "constant" || kind === "copy") {
      listing.addIndented(
        [kind === "copy" ? print(reads[0], "") : `i${step.bits}.const ${step.constant}`, print(writes[0], "set")],
        origin,
      );
    } else if (kind !== "label") {
      const depth = `${open.findIndex((construct) => construct.label === label)}`;
      const fillings = step.fillings.map((filling) => (filling === label ? depth : filling));
      fillTemplate(label ? { ...step, fillings } : step, print, (line) => listing.add(line, origin));
    }
    while (open[0]?.end === index + 1) listing.addIndented([`end_${open.shift()?.kind}`]);
  }
  listing.addIndented([...(steps.at(-1)?.kind === "return" ? [] : ["unreachable"]), "end_function"]);
}

export const wasmGenerator: Generator = {
  wordBits: 64,
  narrowBits: 32,
  primitives,
  views: ["set"],
  registerNamed: () => undefined,
  inline(word, _, bits) {
    if (word.kind === "constant") return `i${bits}.const ${word.value}`;
    return word.kind === "symbol" ? `i32.const ${addressText(word)}` : undefined;
  },
  data: {
    integers: { 1: ".int8", 2: ".int16", 4: ".int32", 8: ".int64" },
    section: (kind, name) => `.section ${symbolText(`.${kind}.${name}`)},"${kind === "tdata" ? "T" : ""}",@`,
  },
  enter: (b, { parameters }) => pop(b, parameters, (index) => b.perform("parameter", 32, { register: `${index}` })),
  call(b, callee, given, operands) {
    const [signature, values] = withArgumentBuffer(b, given, operands);
    refuseWideResults(b, signature);
    const [word] = callee.words;
    push(b, signature.parameters, values);
    if (word.kind === "symbol") {
      b.callees.set(addressText(word), signature);
      b.perform("call", 32, { symbol: addressText(word) });
    } else b.perform("callIndirect", 32, { address: callee, symbol: typeText(signature) });
    return pop(b, signature.results);
  },
  leave(b, signature, values) {
    refuseWideResults(b, signature);
    push(b, signature.results, values);
    b.perform("return", 32, {}, "", { kind: "return" });
  },
  print(functions, listing) {
    const declared = new Map(functions.flatMap(({ builder }) => [...builder.callees]));
    for (const { source, signature } of functions) declared.set(symbolText(source.name), signature);
    const uses = (global: string): boolean =>
      functions.some(({ builder }) =>
        builder.steps.some(({ template }) => template?.lines[0]?.includes(`\tglobal.get ${global}`)),
      );
    if (functions.some(({ builder }) => builder.localSize > 0)) listing.add("\t.globaltype __stack_pointer, i32");
    if (uses("__tls_base")) listing.add("\t.globaltype __tls_base, i32");
    for (const [name, signature] of declared) listing.add(`\t.functype ${name} ${typeText(signature)}`);
    for (const selected of functions) printFunction(selected, listing);
  },
};
