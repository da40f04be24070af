/** What the addresses and relocations of a listing stand for. */
import { quoted } from "../../syntax/assembly/statements.js";
import { InputError } from "../../syntax/diagnostic.js";
import type { Dump, DumpedInstruction, DumpedRelocation, DumpedSymbol } from "../../syntax/listing/dump.js";
import type { Variable } from "../contract/target.js";
import { addCommons, addSection, dataSectionsOf, variablesWithoutValues } from "./dumped-data.js";
import { asSymbol, type Reassembled, withOffset } from "./dumped-names.js";
import { PlacedData } from "./placed-data.js";

export const labelOf = (section: string, address: number): string =>
  `.L${section.replace(/\W/g, "_")}_${address.toString(16)}`;

function groupedBy<Item>(items: readonly Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

/** A program that is linked at a fixed address has its code above the first of these, and its data within the second. */
const [lowestFixedAddress, largestProgram] = [0x1_0000, 0x100_0000];
const giveAssembly = "give the object file, or the assembly, which -S writes";

export class DumpedAddresses {
  private readonly byName: ReadonlyMap<string, DumpedSymbol[]>;
  private readonly byPlace: ReadonlyMap<string, DumpedSymbol[]>;
  private readonly localEntries: ReadonlyMap<string, DumpedSymbol[]>;
  private readonly instructions: ReadonlyMap<string, DumpedInstruction>;
  private readonly codeSections: ReadonlySet<string>;
  private readonly data: ReturnType<typeof dataSectionsOf>;
  private readonly placed: PlacedData | undefined;
  /** The addresses of code that something names, by their labels. */
  private readonly labelled = new Map<string, number>();

  constructor(
    private readonly dump: Dump,
    variables: readonly Variable[],
  ) {
    const { symbols, instructions } = dump;
    this.byName = groupedBy(symbols, ({ name }) => name);
    this.byPlace = groupedBy(symbols, ({ section, value }) => labelOf(section, value));
    this.localEntries = groupedBy(
      symbols.filter(({ localEntry }) => localEntry),
      ({ section, value, localEntry = 0 }) => labelOf(section, value + localEntry),
    );
    this.instructions = new Map(instructions.map((line) => [labelOf(line.section, line.address), line]));
    this.codeSections = new Set(instructions.map(({ section }) => section));
    this.placed = dump.kind === "placed" ? new PlacedData(dump, variables) : undefined;
    this.data = this.placed ? { readable: [], obstacles: new Map() } : dataSectionsOf(dump, this.codeSections);
  }

  get valueless(): string[] {
    return this.placed?.valueless ?? (this.dump.sections ? [] : variablesWithoutValues(this.dump.symbols));
  }

  instructionAt(section: string, address: number): DumpedInstruction | undefined {
    return this.instructions.get(labelOf(section, address));
  }

  symbolsAt(section: string, address: number): readonly DumpedSymbol[] {
    return this.byPlace.get(labelOf(section, address)) ?? [];
  }

  localEntryAt(section: string, address: number): string | undefined {
    return this.localEntries.get(labelOf(section, address))?.[0].name;
  }

  standingOf(name: string): { isListed: boolean; isGlobal: boolean } {
    const symbols = this.byName.get(name) ?? [];
    const isGlobal = symbols.some(({ flags, section }) => /[gw]/.test(flags) || section[0] === "*");
    return { isListed: symbols.length === 1, isGlobal };
  }

  label(section: string, address: number): string {
    const label = labelOf(section, address);
    this.labelled.set(label, address);
    return label;
  }

  isLabelled(section: string, address: number): boolean {
    return this.labelled.has(labelOf(section, address));
  }

  /** The labels that have been asked for and that no instruction has. */
  unshown(): [label: string, address: number][] {
    return [...this.labelled].filter(([label]) => !this.instructions.has(label));
  }

  /** Code cannot be read as data, so in placed code an address counts only if it is a function's or a literal's. */
  place(section: string, address: number): string {
    const line = this.instructionAt(section, address);
    if (!this.placed || (line && (line.names.length > 0 || line.text[0] === "."))) return this.label(section, address);
    return this.placed.at(address) ?? this.noVariable(address);
  }

  page(address: number): string {
    return this.placed?.page(address) ?? this.noVariable(address);
  }

  private noVariable(address: number): never {
    throw new InputError(undefined, `the listing does not show what is at 0x${address.toString(16)}`, {
      help: this.dump.symbols.length > 0 ? giveAssembly : `add objdump's -t, for the symbol table; or ${giveAssembly}`,
    });
  }

  mayBeAddress(value: number): boolean {
    const first = this.dump.instructions[0].address;
    const isFixed = this.placed !== undefined && first >= lowestFixedAddress && first < 2 ** 32;
    return isFixed && value > first - lowestFixedAddress && value > 0 && value < first + largestProgram;
  }

  target({ symbol: name, addend }: DumpedRelocation, more: number): string {
    const [symbol, twin]: (DumpedSymbol | undefined)[] = this.byName.get(name) ?? [];
    const section = symbol?.section ?? name;
    const offset = addend + more;
    if (twin && symbol && (twin.section !== section || twin.value !== symbol.value)) {
      throw new InputError(
        undefined,
        `the dump has several symbols named ${quoted(name)}, and does not say which is meant`,
        {
          help: giveAssembly,
        },
      );
    }
    if (this.codeSections.has(section) && (offset !== 0 || /^[.$]/.test(name)))
      return this.label(section, (symbol?.value ?? 0) + offset);
    const isShown = this.codeSections.has(section) || this.data.readable.some((found) => found.name === section);
    if (section[0] !== "." || name === ".TOC." || isShown) return withOffset(asSymbol(name), offset);
    const obstacle = this.data.obstacles.get(section);
    const cause = obstacle
      ? `this needs the contents of ${section}, but ${obstacle}`
      : symbol || /^\.(?:l?rodata|toc|data\.rel)/.test(name)
        ? `a dump does not show the contents of ${section}, which this instruction needs`
        : `the dump's symbol table lacks ${quoted(name)}`;
    throw new InputError(undefined, cause, { help: obstacle ? "give the assembly, which -S writes" : giveAssembly });
  }

  addData(out: Reassembled, bigEndian: boolean): void {
    this.placed?.addTo(out);
    addCommons(out, this.dump.symbols);
    for (const section of this.data.readable)
      addSection(out, section, this.dump, bigEndian, (relocation, more) => this.target(relocation, more));
  }
}
