/** The data of a dump. Its variables lie as they do in the object, so a whole word meets a byte's real neighbours. */
import { kindOfSection } from "../../syntax/assembly/assembler.js";
import {
  type Dump,
  type DumpedRelocation,
  type DumpedSection,
  type DumpedSymbol,
  numberIn,
} from "../../syntax/listing/dump.js";
import { asSymbol, isMappingSymbol, type Reassembled } from "./dumped-names.js";

export const holdsVariables = (section: string): boolean => /^\.(?:[st]?bss|s?data(?!\.rel\.ro))/.test(section);

const pointerBytes = (type: string): number | undefined =>
  /^(?:(?:ABS|ADDR)?64|TOC)$/.test(type) ? 8 : /^(?:ABS|ADDR)?32$/.test(type) ? 4 : undefined;

/** Where a dump shows no contents, its symbols tell how large the sections of variables are. */
function sectionsOfSymbols(symbols: readonly DumpedSymbol[]): DumpedSection[] {
  const sections = new Map<string, DumpedSection>();
  for (const { section: name, value, size = 16, span } of symbols.filter(({ section }) => holdsVariables(section)))
    sections.set(name, {
      name,
      address: 0,
      size: Math.max(sections.get(name)?.size ?? 0, value + size),
      bytes: [],
      span,
    });
  return [...sections.values()];
}

/** The sections of data that can be read, and why each of the others cannot. */
export function dataSectionsOf(
  { sections, symbols, relocations }: Dump,
  codeSections: ReadonlySet<string>,
): { readable: DumpedSection[]; obstacles: Map<string, string> } {
  const obstacles = new Map<string, string>();
  if (!sections) return { readable: sectionsOfSymbols(symbols), obstacles };
  const isKept = (name: string): boolean => !codeSections.has(name) && kindOfSection(name, "") !== "ignored";
  const used = new Set([
    ...symbols.flatMap(({ name, section }) => (name === section || isMappingSymbol(name) ? [] : section)),
    ...relocations.flatMap(({ section, symbol }) => (section.startsWith(".debug") ? [] : symbol)),
  ]);
  for (const { section, type } of relocations)
    if (!pointerBytes(type)) obstacles.set(section, `its relocation ${type}, as in a jump table, is not modelled`);
  const names = new Set<string>();
  for (const { name } of sections) {
    if (names.has(name)) obstacles.set(name, "several sections have that name");
    names.add(name);
  }
  const isWanted = (name: string): boolean => used.has(name) || /^\.(?:(?:pre)?init_array|ctors|CRT\$XC)/.test(name);
  return { readable: sections.filter(({ name }) => isKept(name) && isWanted(name) && !obstacles.has(name)), obstacles };
}

/** `target` gives a relocation's symbol, with its addend and more, as an expression. */
export function addSection(
  out: Reassembled,
  { name, size, bytes, span }: DumpedSection,
  { symbols, relocations, sections }: Dump,
  bigEndian: boolean,
  target: (relocation: DumpedRelocation, more: number) => string,
): void {
  const own = symbols.filter((symbol) => symbol.section === name && symbol.name !== name);
  const pointers = sections ? relocations.filter(({ section }) => section === name) : [];
  let offset = 0;
  const fillTo = (end: number): void => {
    if (end <= offset) return;
    const shown = bytes.slice(offset, end);
    out.add(span, shown.some(Boolean) ? `.byte ${shown.join()}` : `.zero ${end - offset}`);
    offset = end;
  };
  out.add(span, `.section ${asSymbol(name)}`, ".balign 64");
  out.define(span, name);
  out.add(span, `.size ${asSymbol(name)}, 0`);
  const offsetOf = (item: DumpedSymbol | DumpedRelocation): number => ("value" in item ? item.value : item.offset);
  for (const item of [...own, ...pointers].sort((a, b) => offsetOf(a) - offsetOf(b))) {
    fillTo(offsetOf(item));
    if ("type" in item) {
      const width = pointerBytes(item.type) ?? 0;
      const inField = numberIn(bytes.slice(offset, offset + width), bigEndian);
      out.add(span, `.${width}byte ${item.type === "TOC" ? ".TOC." : target(item, inField)}`);
      offset += width;
    } else if (!isMappingSymbol(item.name) && out.define(item.span, item.name)) {
      if (item.size) out.add(item.span, `.size ${asSymbol(item.name)}, ${item.size}`);
      out.declare(item);
    }
  }
  fillTo(size);
}

/** A common symbol has no section yet. Its value and its size are, in either order, its size and its alignment. */
export function addCommons(out: Reassembled, symbols: readonly DumpedSymbol[]): void {
  for (const { name, value, size = 0, span } of symbols.filter(({ section }) => section === "*COM*"))
    out.add(span, `.comm ${asSymbol(name)}, ${Math.max(value, size)}`);
}

/** The variables whose initial values the dump does not show. */
export const variablesWithoutValues = (symbols: readonly DumpedSymbol[]): string[] =>
  symbols
    .filter(
      ({ section, size, flags }) =>
        /^\.s?data/.test(section) && holdsVariables(section) && size !== 0 && !flags.includes("d"),
    )
    .map(({ name }) => name);
