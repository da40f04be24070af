/**
 * The variables of a linked program. They are laid out as one block in which each keeps its distance from the others
 * and its place in its page, so that the sums by which instructions reach them still hold.
 */
import { addressOf, type Dump, type DumpedSymbol } from "../../syntax/listing/dump.js";
import type { Variable } from "../contract/target.js";
import { holdsVariables } from "./dumped-data.js";
import { asSymbol, type Reassembled, withOffset } from "./dumped-names.js";

const block = ".Lvariables";
export const pageSize = 4096;

/** Without a symbol table, a disassembler's comments tell where some variables are: `4018 <queue+0x8>`. */
function symbolsInComments({ instructions }: Dump, sizes: ReadonlyMap<string, number>): DumpedSymbol[] {
  const found = new Map<string, DumpedSymbol>();
  for (const { text, span } of instructions) {
    const [, digits, name = "", offset = "0"] = /\b(?:0x)?([\da-f]+) <([\w.$]+)(?:\+(\w+))?>/.exec(text) ?? [];
    const size = sizes.get(name);
    if (size !== undefined)
      found.set(name, { name, section: ".data", value: addressOf(digits) - Number(offset), size, flags: "g", span });
  }
  return [...found.values()];
}

export class PlacedData {
  /** Those whose initial values are known: they are zero, or the source program has them. */
  private readonly variables: readonly (DumpedSymbol & { readonly size: number })[];
  private readonly start: number;

  constructor(dump: Dump, inSource: readonly Variable[]) {
    const sizes = new Map(inSource.map(({ name, size }) => [name, size]));
    const symbols = dump.symbols.length > 0 ? dump.symbols : symbolsInComments(dump, sizes);
    this.variables = symbols
      .filter(({ name, section }) => holdsVariables(section) && (sizes.has(name) || /^\.s?bss/.test(section)))
      .map((symbol) => ({ ...symbol, size: symbol.size ?? sizes.get(symbol.name) ?? 0 }))
      // The dynamic linker copies a library's variable, whose name has a version, into `.bss`.
      .filter(({ name, section, size }) => size > 0 && section !== ".tbss" && !name.includes("@"))
      .sort((a, b) => a.value - b.value);
    const lowest = this.variables[0]?.value ?? 0;
    this.start = lowest - (lowest % pageSize);
  }

  get valueless(): string[] {
    return this.variables.filter(({ section }) => section.includes("data")).map(({ name }) => name);
  }

  /** An expression for an address, if a variable has one of the `length` bytes there, or ends just before them. */
  at(address: number, length = 1): string | undefined {
    const isShown = this.variables.some(({ value, size }) => value < address + length && address <= value + size);
    return isShown ? withOffset(block, address - this.start) : undefined;
  }

  addTo(out: Reassembled): void {
    const [first] = this.variables;
    if (!first) return;
    out.add(first.span, ".data", `.balign ${pageSize}`);
    out.define(first.span, block);
    let offset = this.start;
    let end = offset;
    for (const variable of this.variables) {
      const { name, value, size, span } = variable;
      out.add(span, `.zero ${value - offset}`);
      offset = value;
      end = Math.max(end, value + size);
      if (!out.define(span, name)) continue;
      out.add(span, `.size ${asSymbol(name)}, ${size}`);
      out.declare(variable);
    }
    out.add(first.span, `.zero ${end - offset}`);
  }
}
