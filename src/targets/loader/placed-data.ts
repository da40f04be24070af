/**
 * The variables of a linked program. They are laid out as one block in which each keeps its distance from the others
 * and its place in its page, so that the sums by which instructions reach them still hold.
 */
import { addressOf, type Dump, type DumpedSymbol } from "../../syntax/listing/dump.js";
import type { Variable } from "../contract/target.js";
import { holdsVariables } from "./dumped-data.js";
import { asSymbol, type Reassembled, withOffset } from "./dumped-names.js";

const block = ".Lvariables";
const pageSize = 4096;

/** Without a symbol table, a disassembler's comments tell where some variables are: `4018 <queue+0x8>`. */
function symbolsInComments({ instructions }: Dump, sizes: ReadonlyMap<string, number>): DumpedSymbol[] {
  return instructions.flatMap(({ text, span }) => {
    const [, digits, name = "", offset = "0"] = /# (?:0x)?([\da-f]+) <([\w.$]+)(?:\+(\w+))?>/.exec(text) ?? [];
    const size = sizes.get(name) ?? 0;
    return Number(offset) < size
      ? { name, section: ".data", value: addressOf(digits) - Number(offset), size, flags: "g", span }
      : [];
  });
}

/** A library may have a variable of the same name. Only a global one is then known to be the source's. */
function withoutNamesakes(symbols: readonly DumpedSymbol[], sizes: ReadonlyMap<string, number>): DumpedSymbol[] {
  const named = [...sizes.keys()].flatMap((name) => {
    const all = symbols.filter((symbol) => symbol.name === name);
    const global = all.filter(({ flags }) => flags.includes("g"));
    const [first, ...others] = global.length > 0 ? global : all;
    return first && others.every(({ value }) => value === first.value) ? first : [];
  });
  return [...named, ...symbols.filter(({ name, section }) => !sizes.has(name) && /^\.s?bss/.test(section))];
}

export class PlacedData {
  /** Those whose initial values are known: they are zero, or the source program has them. */
  private readonly variables: readonly (DumpedSymbol & { readonly size: number })[];
  private readonly start: number;
  /** The variables whose initial values the source program must give. */
  readonly valueless: string[];

  constructor(dump: Dump, inSource: readonly Variable[]) {
    const sizes = new Map(inSource.map(({ name, size }) => [name, size]));
    const symbols = dump.symbols.length > 0 ? dump.symbols : symbolsInComments(dump, sizes);
    this.variables = withoutNamesakes(
      symbols.filter(({ section }) => holdsVariables(section)),
      sizes,
    )
      .map((symbol) => ({ ...symbol, size: symbol.size ?? sizes.get(symbol.name) ?? 0 }))
      // The dynamic linker copies a library's variable, whose name has a version, into `.bss`.
      .filter(({ name, section, size }) => size > 0 && section !== ".tbss" && !name.includes("@"))
      .sort((a, b) => a.value - b.value);
    const hasValue = ({ section }: DumpedSymbol): boolean => /^\.s?data/.test(section);
    // Code can reach a function's `static` from the variable beside it, and the source has another name for it.
    const isHiddenNeighbour = ({ name, value, size = 0 }: DumpedSymbol): boolean =>
      /^\w+\.\w/.test(name) &&
      this.variables.some(
        (known) => hasValue(known) && value < known.value + known.size + 16 && known.value < value + size + 16,
      );
    this.valueless = [...this.variables, ...symbols.filter(isHiddenNeighbour)].filter(hasValue).map(({ name }) => name);
    const lowest = this.variables[0]?.value ?? 0;
    this.start = lowest - (lowest % pageSize);
  }

  /** An expression for an address, if a variable has that byte. */
  at(address: number): string | undefined {
    const found = this.variables.find(({ value, size }) => value <= address && address < value + size);
    if (!found) return undefined;
    const isUnique = this.variables.every((other) => other === found || other.name !== found.name);
    return isUnique ? withOffset(asSymbol(found.name), address - found.value) : withOffset(block, address - this.start);
  }

  /** An expression for the start of a page, if a variable has a byte of it. */
  page(address: number): string | undefined {
    const isShown = this.variables.some(({ value, size }) => value < address + pageSize && address < value + size);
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
