/** Prints a program as C that GCC and clang compile, with the same functions, global names and layout. */
import { InputError, notModelled } from "../diagnostic.js";
import { printHeader } from "../header.js";
import type { Block, Extension, GlobalVariable, Instruction, IrFunction, Operation, Type } from "../ir.js";
import { alignOf, type DataLayout, sizeOf } from "../layout.js";
import type { Program } from "../program.js";
import { resultTypeOf } from "../typing.js";
import { printMemoryOperation } from "./printing/atomics.js";
import { notInC, Spelling } from "./printing/spelling.js";

const isIntrinsic = (name: string): boolean => name.startsWith("llvm.");

function printCall(spelling: Spelling, { callee, type, arguments: given }: Operation & { op: "call" }): string {
  const values = given.map((value) => spelling.value(value));
  if (callee.kind !== "global") {
    const parameters = given.map((value) => spelling.type(value.type)).join(", ") || "void";
    return `((${spelling.type(type)} (*)(${parameters}))${spelling.value(callee)})(${values.join(", ")})`;
  }
  if (!isIntrinsic(callee.name)) return `${spelling.symbol(callee.name).identifier}(${values.join(", ")})`;
  const family = callee.name.split(".")[1];
  if (family === "lifetime") return "(void)0";
  if (/^mem(?:cpy|move|set)$/.test(family)) return `__builtin_${family}(${values.slice(0, 3).join(", ")})`;
  throw notInC(`the intrinsic ${callee.name}`);
}

/** `goTo` gives the statement that takes an edge. */
function printStatement(spelling: Spelling, instruction: Instruction, goTo: (label: string) => string): string {
  const result = instruction.result === undefined ? undefined : spelling.local(instruction.result);
  const give = (text: string): string => (result ? `${result} = ${text};` : `${text};`);
  switch (instruction.op) {
    case "load":
    case "store":
    case "atomicrmw":
    case "cmpxchg":
    case "fence":
      return printMemoryOperation(spelling, instruction, result);
    case "jump":
      return goTo(instruction.target);
    case "br":
      return `if (${spelling.value(instruction.condition)}) ${goTo(instruction.ifTrue)} else ${goTo(instruction.ifFalse)}`;
    case "switch": {
      const { value, cases, otherwise } = instruction;
      const arms = cases.map(
        ({ bits, target }) => `case ${spelling.value({ kind: "constant", type: value.type, bits })}: ${goTo(target)} `,
      );
      return `switch (${spelling.value(value)}) { ${arms.join("")}default: ${goTo(otherwise)} }`;
    }
    case "ret":
      return instruction.value ? `return ${spelling.value(instruction.value)};` : "return;";
    case "unreachable":
      return "__builtin_trap();";
    case "alloca":
      return give(`${result}_slot`);
    case "phi":
      return give(`${result}_next`);
    case "call":
      return give(printCall(spelling, instruction));
    case "asm":
      if (result || instruction.arguments.length > 0 || !/^[\w ]*$/.test(instruction.template))
        throw notInC("this inline assembly");
      return `__asm__ __volatile__("${instruction.template}" ::: "memory");`;
    case "unmodelled":
      throw notModelled(instruction.what);
    default:
      return give(spelling.computation(instruction));
  }
}

function printVariables(spelling: Spelling, instruction: Instruction): string[] {
  if (instruction.result === undefined || instruction.op === "unmodelled") return [];
  const name = spelling.local(instruction.result);
  const type = spelling.type(resultTypeOf(instruction));
  const variables = [`${type} ${name};`];
  if (instruction.op === "phi") variables.push(`${type} ${name}_next;`);
  if (instruction.op === "alloca") {
    const { count, align = alignOf(instruction.type, spelling.layout) } = instruction;
    if (count && count.kind !== "constant") throw notInC("an alloca of variable size");
    variables.push(
      `_Alignas(${align}) char ${name}_slot[${sizeOf(instruction.type, spelling.layout) * Number(count?.bits ?? 1)}];`,
    );
  }
  return variables;
}

function printBody(spelling: Spelling, blocks: readonly Block[]): string {
  const indexOf = new Map(blocks.map(({ label }, index) => [label, index]));
  const edge = (from: string, to: string): string => {
    const index = indexOf.get(to) ?? 0;
    const copies = blocks[index].instructions.flatMap((phi) => {
      const arm = phi.op === "phi" ? phi.incoming.find(({ block }) => block === from) : undefined;
      return arm && phi.result !== undefined
        ? [`${spelling.local(phi.result)}_next = ${spelling.value(arm.value)}; `]
        : [];
    });
    return copies.length > 0 ? `{ ${copies.join("")}goto block_${index}; }` : `goto block_${index};`;
  };
  const variables: string[] = [];
  const code = blocks.map(({ label, instructions }, index) => {
    const statements = instructions.map((instruction) => {
      try {
        variables.push(...printVariables(spelling, instruction));
        return `  ${printStatement(spelling, instruction, (to) => edge(label, to))}\n`;
      } catch (error) {
        throw error instanceof InputError ? error.at(instruction.span) : error;
      }
    });
    return (index > 0 ? `block_${index}:\n` : "") + statements.join("");
  });
  return `{\n${variables.map((variable) => `  ${variable}\n`).join("")}${code.join("")}}`;
}

function printSignature(spelling: Spelling, definition: IrFunction): string {
  const typeOf = (type: Type, extension: Extension | undefined): string =>
    extension === "signext" ? spelling.type(type).replace("unsigned", "signed") : spelling.type(type);
  if (definition.parameters.some(({ byval }) => byval)) throw notInC("a byval parameter");
  const parameters = definition.parameters.map(({ name, type }) => `${spelling.type(type)} ${spelling.local(name)}`);
  if (definition.variadic) parameters.push("...");
  const returns =
    definition.name === "main" && definition.returns.kind === "int"
      ? "int"
      : typeOf(definition.returns, definition.returnExtension);
  return `${definition.internal ? "static " : ""}${returns} ${spelling.symbol(definition.name).identifier}(${parameters.join(", ") || "void"})`;
}

/** Every global is visible from outside, so that the compiler neither splits nor deletes it. */
function printGlobal(spelling: Spelling, global: GlobalVariable): { declaration: string; definition: string } {
  if (global.space) throw notInC(`the address space ${global.space}`);
  const { identifier, label } = spelling.symbol(global.name);
  const align = Math.max(
    global.align ?? 1,
    alignOf(global.type, { ...spelling.layout, doubleWordAlign: 8, quadWordAlign: 16 }),
  );
  const text = `${global.threadLocal ? "_Thread_local " : ""}_Alignas(${align}) ${spelling.type(global.type)} ${global.constant ? "const " : ""}${identifier}`;
  return {
    declaration: `extern ${text}${label};`,
    definition: global.initial ? `${text} = ${spelling.initialiser(global.initial)};` : "",
  };
}

export function printC(program: Program, layout: DataLayout): string {
  const spelling = new Spelling(layout);
  const functions = program.module.functions.filter(({ name }) => !isIntrinsic(name));
  const globals = program.module.globals.map((global) => printGlobal(spelling, global));
  const prototypes = functions.map(
    (found) => `${printSignature(spelling, found)}${spelling.symbol(found.name).label};`,
  );
  const bodies = functions.map((found) =>
    found.blocks.length > 0 ? `\n${printSignature(spelling, found)} ${printBody(spelling, found.blocks)}` : "",
  );
  const parts = [
    ...globals.map(({ declaration }) => declaration),
    ...prototypes,
    ...globals.map(({ definition }) => definition),
    ...bodies,
  ];
  return `${printHeader(program, "//")}${[...spelling.declarations(), ...parts].filter(Boolean).join("\n")}\n`;
}
