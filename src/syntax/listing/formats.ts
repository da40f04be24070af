/** Says in ELF's terms what the dump of a Mach-O or COFF object says. Both keep an addend in the relocated field. */
import { bytesOf, type Dump, type DumpedInstruction, type DumpedRelocation, numberIn } from "./dump.js";

const types: Readonly<Record<string, string>> = {
  X86_64_RELOC_UNSIGNED: "64",
  X86_64_RELOC_SIGNED: "PC32",
  X86_64_RELOC_SIGNED_1: "PC32",
  X86_64_RELOC_SIGNED_2: "PC32",
  X86_64_RELOC_SIGNED_4: "PC32",
  X86_64_RELOC_BRANCH: "PC32",
  X86_64_RELOC_GOT: "GOTPCREL",
  X86_64_RELOC_GOT_LOAD: "GOTPCREL",
  ARM64_RELOC_UNSIGNED: "ABS64",
  ARM64_RELOC_BRANCH26: "CALL26",
  ARM64_RELOC_PAGE21: "ADR_PREL_PG_HI21",
  ARM64_RELOC_PAGEOFF12: "ADD_ABS_LO12_NC",
  ARM64_RELOC_GOT_LOAD_PAGE21: "ADR_GOT_PAGE",
  ARM64_RELOC_GOT_LOAD_PAGEOFF12: "LD64_GOT_LO12_NC",
  IMAGE_REL_AMD64_ADDR64: "64",
  IMAGE_REL_AMD64_REL32: "PC32",
  IMAGE_REL_AMD64_REL32_1: "PC32",
  IMAGE_REL_AMD64_REL32_2: "PC32",
  IMAGE_REL_AMD64_REL32_4: "PC32",
  IMAGE_REL_I386_DIR32: "32",
  IMAGE_REL_I386_REL32: "PC32",
  IMAGE_REL_ARM64_ADDR64: "ABS64",
  IMAGE_REL_ARM64_BRANCH26: "CALL26",
  IMAGE_REL_ARM64_PAGEBASE_REL21: "ADR_PREL_PG_HI21",
  IMAGE_REL_ARM64_PAGEOFFSET_12A: "ADD_ABS_LO12_NC",
  IMAGE_REL_ARM64_PAGEOFFSET_12L: "ADD_ABS_LO12_NC",
};

const sectionNames: readonly (readonly [RegExp, string])[] = [
  [/^__(?:text|data|bss)$/, "."],
  [/^__common$/, ".bss."],
  [/^__(?:const|cstring|literal\d+)$/, ".rodata."],
  [/^__mod_init_func$/, ".init_array."],
  [/^__(?:compact_unwind|eh_frame|debug_\w+|apple_\w+)$/, ".debug."],
];

const elfSection = (name: string): string =>
  name.replace(/^__/, sectionNames.find(([pattern]) => pattern.test(name))?.[1] ?? ".");

/** What the relocated field of an instruction adds to the symbol. */
function addendIn({ bytes, address, text }: DumpedInstruction, { type, offset }: DumpedRelocation): number {
  if (type === "IMAGE_REL_ARM64_PAGEBASE_REL21")
    return Number(BigInt.asIntN(64, BigInt(/0x\w+/.exec(text)?.[0] ?? 0)) >> 12n) - (address >> 12);
  if (type.startsWith("IMAGE_REL_ARM64_PAGEOFFSET")) return Number(/#(\w+)/.exec(text)?.[1] ?? 0);
  if (types[type] !== "PC32" && types[type] !== "GOTPCREL") return 0;
  const bytesAfter = Number(/REL32_(\d)$/.exec(type)?.[1] ?? 0);
  return numberIn(bytesOf(bytes).slice(offset - address, offset - address + 4)) - 4 - bytesAfter;
}

export function inElfTerms(dump: Dump): Dump {
  const { format = "" } = dump;
  const isMachO = format.startsWith("mach-o");
  if (!isMachO && !/^(?:coff|pei?)-/.test(format)) return dump;
  const starts = new Map(dump.sections?.map(({ name, address }) => [name, isMachO ? address : 0]));
  const sectionOf = (name: string): string => (isMachO ? elfSection(name) : name);
  const nameOf = (name: string): string => {
    if (starts.has(name)) return sectionOf(name);
    return isMachO || format.endsWith("i386") ? name.replace(/^_|^(?=ltmp)/, (sign) => (sign ? "" : ".L")) : name;
  };
  const translated = (relocation: DumpedRelocation, more: number): DumpedRelocation => {
    const { type, section, offset, addend } = relocation;
    // objdump repeats after the name what the field holds.
    const symbol = /SIGNED_\d$/.test(type) ? relocation.symbol.replace(/-\d$/, "") : relocation.symbol;
    // Mach-O's field holds the address itself where the relocation names a section.
    const start = starts.get(symbol) ?? 0;
    const place = isMachO && starts.has(symbol) && types[type] === "PC32" ? offset + 4 : 0;
    return {
      section: sectionOf(section),
      type: types[type] ?? type,
      offset,
      symbol: nameOf(symbol),
      addend: addend + more + place - start,
    };
  };
  const instructions = dump.instructions.map((instruction) => {
    const isAddend = ({ type }: DumpedRelocation): boolean => type === "ARM64_RELOC_ADDEND";
    const given = (Number(instruction.relocations.find(isAddend)?.symbol ?? 0) << 8) >> 8;
    return {
      ...instruction,
      section: sectionOf(instruction.section),
      names: instruction.names.map(nameOf),
      relocations: instruction.relocations
        .filter((relocation) => !isAddend(relocation))
        .map((relocation) => translated(relocation, given + addendIn(instruction, relocation))),
    };
  });
  return {
    ...dump,
    instructions,
    relocations: dump.relocations.map((relocation) => translated(relocation, 0)),
    sections: dump.sections?.map((section) => ({ ...section, name: sectionOf(section.name) })),
    symbols: dump.symbols.map((symbol) => ({
      ...symbol,
      name: nameOf(symbol.name),
      section: sectionOf(symbol.section),
      value: symbol.value - (starts.get(symbol.section) ?? 0),
    })),
  };
}
