/** Prints global variables. */

import { notModelled } from "../../syntax/diagnostic.js";
import type { GlobalVariable, Operand, Type } from "../../syntax/ir.js";
import {
  alignOf,
  bitsOf,
  type DataLayout,
  memberOf,
  offsetOf,
  sizeOf,
  storeSizeOf,
  workgroupSpace,
} from "../../syntax/layout.js";
import { addressText, type DataSyntax, type Listing, symbolText } from "./steps.js";

export const elfData: DataSyntax = {
  integers: { 1: ".byte", 2: ".short", 4: ".long", 8: ".quad" },
  section: (kind) => (kind === "data" ? ".data" : kind === "rodata" ? ".section .rodata" : '.section .tdata,"awT"'),
};

/** What the linker can compute: a number, or a symbol plus one. */
function staticValue(operand: Operand, layout: DataLayout): { name?: string; offset: bigint } {
  if (operand.kind === "global") return { name: operand.name, offset: 0n };
  if (operand.kind === "constant") return { offset: BigInt.asIntN(bitsOf(operand.type, layout), operand.bits) };
  const operation = operand.kind === "expression" ? operand.operation : undefined;
  if (operation?.op === "cast" && /^(bitcast|ptrtoint|inttoptr)$/.test(operation.operator)) {
    return staticValue(operation.value, layout);
  }
  if (operation?.op === "getelementptr") {
    let { name, offset } = staticValue(operation.base, layout);
    let type: Type = { kind: "array", count: 0, element: operation.element };
    for (const index of operation.indices.map((each) => Number(staticValue(each, layout).offset))) {
      offset += BigInt(offsetOf(type, index, layout));
      type = memberOf(type, index) ?? type;
    }
    return { name, offset };
  }
  if (operation?.op === "binary" && (operation.operator === "add" || operation.operator === "sub")) {
    const { name, offset } = staticValue(operation.left, layout);
    const right = staticValue(operation.right, layout);
    if (!right.name)
      return { name, offset: operation.operator === "add" ? offset + right.offset : offset - right.offset };
  }
  throw notModelled("this constant expression in a built-in lowering's data");
}

/** A number, the address of a symbol plus a number, or with no value padding. */
interface Datum {
  readonly size: number;
  readonly name?: string;
  readonly value?: bigint;
}

/** An initial value in the order of its addresses, in pieces of 1, 2, 4 or 8 bytes. */
export function dataOf(operand: Operand, layout: DataLayout): Datum[] {
  const { type } = operand;
  const padding = (size: number): Datum[] => (size > 0 ? [{ size }] : []);
  if (operand.kind === "aggregate") {
    return operand.elements.flatMap((element, index) => {
      const end = index + 1 < operand.elements.length ? offsetOf(type, index + 1, layout) : sizeOf(type, layout);
      const gap = end - offsetOf(type, index, layout) - sizeOf(element.type, layout);
      return [...dataOf(element, layout), ...padding(gap)];
    });
  }
  if (operand.kind === "undef" || type.kind === "array" || type.kind === "struct") return padding(sizeOf(type, layout));
  const size = storeSizeOf(type, layout);
  const { name, offset } = staticValue(operand, layout);
  if (name !== undefined) return [{ size, name, value: offset }];
  const piece = [1, 2, 4].includes(size) ? size : size % 8 === 0 ? 8 : 1;
  const bits = BigInt.asUintN(bitsOf(type, layout), offset);
  const pieces: Datum[] = [];
  for (let low = 0; low < size; low += piece)
    pieces.push({ size: piece, value: BigInt.asIntN(8 * piece, bits >> BigInt(8 * low)) });
  return [...(layout.bigEndian ? pieces.reverse() : pieces), ...padding(sizeOf(type, layout) - size)];
}

function directiveFor({ size, name, value }: Datum, { integers }: DataSyntax): string {
  if (value === undefined) return `.skip ${size}`;
  return `${integers[size]} ${name === undefined ? value : addressText({ name, offset: value })}`;
}

export function printData(
  globals: readonly GlobalVariable[],
  syntax: DataSyntax,
  layout: DataLayout,
  listing: Listing,
): void {
  let current = "";
  for (const global of globals) {
    // Workgroup memory has no symbols and no initial values.
    if (!global.initial || global.space === workgroupSpace || global.name.startsWith("llvm.")) continue;
    const name = symbolText(global.name);
    const section = syntax.section(global.threadLocal ? "tdata" : global.constant ? "rodata" : "data", global.name);
    if (section !== current) listing.add(`\t${section}`);
    current = section;
    if (!global.internal) listing.add(`\t.globl ${name}`);
    listing.add(`\t.p2align ${Math.log2(Math.max(global.align ?? 1, alignOf(global.type, layout)))}`);
    listing.add(`${name}:`);
    listing.addIndented(dataOf(global.initial, layout).map((datum) => directiveFor(datum, syntax)));
    listing.add(`\t.size ${name}, ${sizeOf(global.type, layout)}`);
  }
}
