/** Prints IR in the syntax that every LLVM from 14 (with opaque pointers) to 22 reads. */

import { notModelled } from "../diagnostic.js";
import { widenToDouble } from "../float-literal.js";
import { printHeader } from "../header.js";
import type {
  Computation,
  FloatFormat,
  GlobalVariable,
  Instruction,
  IrFunction,
  MemoryOperation,
  Module,
  Operand,
  Operation,
  Parameter,
  Type,
} from "../ir.js";
import { alignOf, alignUp, type DataLayout, defaultLayout, sizeOf, storeSizeOf, workgroupSpace } from "../layout.js";
import type { Program } from "../program.js";
import { resultTypeOf } from "../typing.js";

interface Setting {
  /** Of workgroup memory. */
  readonly pinnedBytes?: number;
  readonly layout: DataLayout;
  readonly functions?: ReadonlyMap<string, IrFunction>;
  /** Old versions insist that numbers run without a gap. Where they do not, they are printed as names. */
  readonly quotesNumbers?: boolean;
}

const hex = (value: bigint | number, digits: number): string => value.toString(16).toUpperCase().padStart(digits, "0");
const escapeByte = (byte: number): string =>
  byte < 32 || byte > 126 || byte === 34 || byte === 92 ? `\\${hex(byte, 2)}` : String.fromCharCode(byte);
const quote = (text: string): string => `"${Array.from(new TextEncoder().encode(text), escapeByte).join("")}"`;
const isNumber = (name: string): boolean => /^\d+$/.test(name);
const spell = (name: string): string => (/^[A-Za-z_.][\w.$-]*$/.test(name) ? name : quote(name));
const label = (name: string, setting: Setting): string =>
  !setting.quotesNumbers && isNumber(name) ? name : spell(name);
const local = (name: string, setting: Setting): string => `%${label(name, setting)}`;
const word = (present: unknown, text: string): string => (present ? ` ${text}` : "");
const braces = (packed: boolean, items: readonly string[]): string =>
  packed ? `<{ ${items.join(", ")} }>` : `{ ${items.join(", ")} }`;

const brackets = (type: Type, text: string): string =>
  type.kind === "array" && type.isVector ? `<${text}>` : `[${text}]`;

export function printType(type: Type): string {
  switch (type.kind) {
    case "void":
      return "void";
    case "int":
      return `i${type.bits}`;
    case "float":
      return type.format;
    case "pointer":
      return type.space === 0 ? "ptr" : `ptr addrspace(${type.space})`;
    case "array":
      return brackets(type, `${type.count} x ${printType(type.element)}`);
    case "struct":
      return braces(type.packed, type.fields.map(printType));
  }
}

function printFloat(bits: bigint, format: FloatFormat): string {
  if (format === "half" || format === "bfloat") return `0x${format === "half" ? "H" : "R"}${hex(bits, 4)}`;
  if (format === "fp128") return `0xL${hex(BigInt.asUintN(64, bits), 16)}${hex(bits >> 64n, 16)}`;
  return `0x${hex(widenToDouble(bits, format), 16)}`;
}

function printConstant(type: Type, bits: bigint): string {
  if (type.kind === "int") return type.bits === 1 ? String(bits === 1n) : String(BigInt.asIntN(type.bits, bits));
  if (type.kind === "float") return printFloat(bits, type.format);
  if (type.kind !== "pointer") return "zeroinitializer";
  return bits === 0n ? "null" : `inttoptr (i64 ${BigInt.asIntN(64, bits)} to ${printType(type)})`;
}

function untyped(operand: Operand, setting: Setting): string {
  switch (operand.kind) {
    case "local":
      return local(operand.name, setting);
    case "global":
      return `@${spell(operand.name)}`;
    case "constant":
      return printConstant(operand.type, operand.bits);
    case "undef":
      return operand.isPoison ? "poison" : "undef";
    case "expression":
      return printComputation(operand.operation, setting, true);
    case "aggregate": {
      const elements = operand.elements.map((element) => typed(element, setting));
      if (operand.type.kind === "struct") return braces(operand.type.packed, elements);
      return elements.length === 0 ? "zeroinitializer" : brackets(operand.type, elements.join(", "));
    }
  }
}

const typed = (operand: Operand, setting: Setting): string => `${printType(operand.type)} ${untyped(operand, setting)}`;

/** Flags that LLVM 14 lacks only add poison, so leaving them out is safe. */
function printFlags({ op, flags }: Computation): string {
  if (!flags || op === "cast" || op === "icmp") return "";
  const isOld = (flag: string): boolean => (op === "getelementptr" ? flag === "inbounds" : flag !== "disjoint");
  return flags.map((flag) => word(isOld(flag), flag)).join("");
}

function printOperands(computation: Computation, setting: Setting, isConstant: boolean): string {
  const list = (...operands: Operand[]): string => operands.map((operand) => typed(operand, setting)).join(", ");
  switch (computation.op) {
    case "binary":
    case "icmp":
    case "fcmp":
      return `${list(computation.left)}, ${(isConstant ? typed : untyped)(computation.right, setting)}`;
    case "fneg":
    case "freeze":
      return list(computation.value);
    case "cast":
      return `${list(computation.value)} to ${printType(computation.to)}`;
    case "select":
      return list(computation.condition, computation.ifTrue, computation.ifFalse);
    case "extractvalue":
      return `${list(computation.aggregate)}, ${computation.indices.join(", ")}`;
    case "insertvalue":
      return `${list(computation.aggregate, computation.value)}, ${computation.indices.join(", ")}`;
    case "getelementptr":
      return `${printType(computation.element)}, ${list(computation.base, ...computation.indices)}`;
  }
}

function printComputation(computation: Computation, setting: Setting, isConstant: boolean): string {
  const opcode = "operator" in computation ? computation.operator : computation.op;
  const predicate = "predicate" in computation ? ` ${computation.predicate}` : "";
  const operands = printOperands(computation, setting, isConstant);
  return `${opcode}${printFlags(computation)}${predicate} ${isConstant ? `(${operands})` : operands}`;
}

function printMemoryOperation(operation: MemoryOperation, setting: Setting): string {
  const scope = operation.scope ? ` syncscope(${quote(operation.scope)})` : "";
  const order = operation.order ? `${scope} ${operation.order}` : "";
  if (operation.op === "fence") return `fence${order}`;
  const type = operation.op === "load" ? operation.type : operation.value.type;
  const align = `, align ${operation.align ?? (operation.order ? storeSizeOf : alignOf)(type, setting.layout)}`;
  const volatile = word(operation.volatile, "volatile");
  const address = typed(operation.address, setting);
  if (operation.op === "load")
    return `load${word(order, "atomic")}${volatile} ${printType(type)}, ${address}${order}${align}`;
  const value = typed(operation.value, setting);
  switch (operation.op) {
    case "store":
      return `store${word(order, "atomic")}${volatile} ${value}, ${address}${order}${align}`;
    case "atomicrmw":
      return `atomicrmw${volatile} ${operation.operator} ${address}, ${value}${order}${align}`;
    case "cmpxchg": {
      const operands = `${address}, ${typed(operation.expected, setting)}, ${value}`;
      return `cmpxchg${word(operation.weak, "weak")}${volatile} ${operands}${order} ${operation.failureOrder}${align}`;
    }
  }
}

function parameterType(type: Type, parameter: Parameter | undefined): string {
  const byval = parameter?.byval ? ` byval(${printType(parameter.byval)})` : "";
  const align = parameter?.align ? ` align ${parameter.align}` : "";
  return `${printType(type)}${word(parameter?.extension, `${parameter?.extension}`)}${word(parameter?.isInRegister, "inreg")}${byval}${align}`;
}

const leadingAttributes = (callee: IrFunction | undefined): string =>
  [callee?.convention, callee?.returnExtension].map((attribute) => word(attribute, `${attribute}`)).join("");

function printCall(call: Operation & { op: "call" | "asm" }, setting: Setting): string {
  const callee =
    call.op === "call" && call.callee.kind === "global" ? setting.functions?.get(call.callee.name) : undefined;
  const values = call.arguments.map(
    (value, index) => `${parameterType(value.type, callee?.parameters[index])} ${untyped(value, setting)}`,
  );
  const signature = callee?.variadic
    ? ` (${[...callee.parameters.map(({ type }) => printType(type)), "..."].join(", ")})`
    : "";
  const target =
    call.op === "call"
      ? untyped(call.callee, setting)
      : `asm sideeffect ${quote(call.template)}, ${quote(call.constraints)}`;
  return `call${leadingAttributes(callee)} ${printType(call.type)}${signature} ${target}(${values.join(", ")})`;
}

function printOperation(operation: Operation, setting: Setting): string {
  const block = (name: string): string => `label ${local(name, setting)}`;
  switch (operation.op) {
    case "load":
    case "store":
    case "atomicrmw":
    case "cmpxchg":
    case "fence":
      return printMemoryOperation(operation, setting);
    case "call":
    case "asm":
      return printCall(operation, setting);
    case "jump":
      return `br ${block(operation.target)}`;
    case "br":
      return `br ${typed(operation.condition, setting)}, ${block(operation.ifTrue)}, ${block(operation.ifFalse)}`;
    case "switch": {
      const { value, otherwise, cases } = operation;
      const arms = cases.map(
        ({ bits, target }) => `${typed({ kind: "constant", type: value.type, bits }, setting)}, ${block(target)} `,
      );
      return `switch ${typed(value, setting)}, ${block(otherwise)} [ ${arms.join("")}]`;
    }
    case "ret":
      return operation.value ? `ret ${typed(operation.value, setting)}` : "ret void";
    case "unreachable":
      return "unreachable";
    case "unmodelled":
      return `; ${operation.what}`;
    case "alloca": {
      const { type, count, align, space } = operation;
      const parts = [
        printType(type),
        count && typed(count, setting),
        align && `align ${align}`,
        space && `addrspace(${space})`,
      ];
      return `alloca ${parts.filter(Boolean).join(", ")}`;
    }
    case "phi": {
      const arms = operation.incoming.map((arm) => `[ ${untyped(arm.value, setting)}, ${local(arm.block, setting)} ]`);
      return `phi ${printType(operation.type)} ${arms.join(", ")}`;
    }
    default:
      return printComputation(operation, setting, false);
  }
}

function printStatement(instruction: Instruction, setting: Setting): string {
  const text = printOperation(instruction, setting);
  return instruction.result === undefined ? text : `${local(instruction.result, setting)} = ${text}`;
}

/** The layout gives the alignment of an access that states none. */
export const printInstruction = (instruction: Instruction, layout: DataLayout = defaultLayout): string =>
  printStatement(instruction, { layout });

function numbersHaveGaps({ parameters, blocks }: IrFunction): boolean {
  let next = 0;
  const skips = (name: string): boolean => isNumber(name) && Number(name) !== next++;
  const resultSkips = (instruction: Instruction): boolean =>
    resultTypeOf(instruction).kind !== "void" && skips(instruction.result ?? String(next));
  return (
    parameters.some(({ name }) => skips(name)) ||
    blocks.some((block) => skips(block.label) || block.instructions.some(resultSkips))
  );
}

function printFunction(definition: IrFunction, outer: Setting): string {
  const { name, blocks } = definition;
  const setting = { ...outer, quotesNumbers: numbersHaveGaps(definition) };
  const parameters = definition.parameters.map(
    (parameter) => parameterType(parameter.type, parameter) + word(blocks.length, local(parameter.name, setting)),
  );
  if (definition.variadic) parameters.push("...");
  let text = blocks.length === 0 ? "declare" : `define ${definition.internal ? "internal" : "dso_local"}`;
  text += `${leadingAttributes(definition)} ${printType(definition.returns)} @${spell(name)}(${parameters.join(", ")})`;
  for (const [key, value] of definition.attributes ?? []) text += ` ${quote(key)}${value ? `=${quote(value)}` : ""}`;
  if (blocks.length === 0) return `${text}\n`;
  // llc holds a kernel's pinned variables to the size that its attribute gives.
  if (definition.convention === "amdgpu_kernel" && setting.pinnedBytes)
    text += ` "amdgpu-lds-size"="${setting.pinnedBytes}"`;
  text += " {\n";
  for (const block of blocks) {
    text += `${label(block.label, setting)}:\n`;
    for (const instruction of block.instructions) {
      if (instruction.op === "unmodelled") throw notModelled(instruction.what, instruction.span);
      text += `  ${printStatement(instruction, setting)}\n`;
    }
  }
  return `${text}}\n`;
}

/** Older versions align an `i128` less than its atomics need, so the alignment is always stated. */
const alignmentOf = (global: GlobalVariable, layout: DataLayout): number =>
  global.align ?? alignOf(global.type, { ...layout, doubleWordAlign: 8, quadWordAlign: 16 });

/** Plain functions agree on where a workgroup global lies only if it is pinned. A kernel lays workgroup memory out by itself. */
function pinnedAddresses({ globals, functions }: Module, layout: DataLayout): Map<GlobalVariable, number> {
  const pinned = new Map<GlobalVariable, number>();
  let free = 0;
  for (const global of globals) {
    if (global.pinnedAt === undefined) continue;
    pinned.set(global, global.pinnedAt);
    free = Math.max(free, global.pinnedAt + sizeOf(global.type, layout));
  }
  if (functions.some(({ convention }) => convention === "amdgpu_kernel")) return pinned;
  for (const global of globals) {
    if (global.space !== workgroupSpace || pinned.has(global)) continue;
    const address = alignUp(free, alignmentOf(global, layout));
    pinned.set(global, address);
    free = address + sizeOf(global.type, layout);
  }
  return pinned;
}

function printGlobal(global: GlobalVariable, setting: Setting): string {
  const { initial, space } = global;
  const linkage = !initial ? "external" : global.internal ? "internal" : space ? "protected" : "dso_local";
  const storage = word(global.threadLocal, "thread_local") + word(space, `addrspace(${space})`);
  // Workgroup memory takes no initialiser, and starts at zero in the models.
  const isBlank = space === workgroupSpace && initial?.kind === "constant" && initial.bits === 0n;
  const value = initial ? ` ${isBlank ? "undef" : untyped(initial, setting)}` : "";
  const definition = `${global.constant ? "constant" : "global"} ${printType(global.type)}${value}`;
  return `@${spell(global.name)} = ${linkage}${storage} ${definition}, align ${alignmentOf(global, setting.layout)}`;
}

/** Refuses a module that holds an `unmodelled` instruction, whose text is lost. */
export function printModule(module: Module, layout: DataLayout = defaultLayout): string {
  const pinned = pinnedAddresses(module, layout);
  const pinnedBytes = Math.max(0, ...[...pinned].map(([{ type }, address]) => address + sizeOf(type, layout)));
  const setting: Setting = {
    layout,
    pinnedBytes,
    functions: new Map(module.functions.map((found) => [found.name, found])),
  };
  let target = module.dataLayout ? `target datalayout = ${quote(module.dataLayout)}\n` : "";
  if (module.triple) target += `target triple = ${quote(module.triple)}\n`;
  const ranges: string[] = [];
  const offsetType = `i${8 * (layout.spacePointerBytes?.[workgroupSpace] ?? layout.pointerBytes)}`;
  const globals = module.globals.map((global) => {
    const address = pinned.get(global);
    if (address === undefined) return `${printGlobal(global, setting)}\n`;
    ranges.push(`!${ranges.length} = !{${offsetType} ${address}, ${offsetType} ${address + 1}}\n`);
    return `${printGlobal(global, setting)}, !absolute_symbol !${ranges.length - 1}\n`;
  });
  const functions = module.functions.map((definition) => printFunction(definition, setting));
  return [target, globals.join(""), ...functions, ranges.join("")].filter(Boolean).join("\n");
}

export function printProgram(program: Program, layout: DataLayout = defaultLayout): string {
  const header = printHeader(program, ";");
  return `${header}${header && "\n"}${printModule(program.module, layout)}`;
}
