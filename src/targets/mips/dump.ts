/** MIPS's relocations in a disassembly. o32 keeps an addend in the field, and n64 leaves the field zero. */
import type { DumpedInstruction } from "../../syntax/listing/dump.js";
import { entryOf } from "../loader/decoder.js";
import { type DumpSyntax, type Relocated, withDisplacement, withLastOperand } from "../loader/dump-syntax.js";

const operators: Readonly<Record<string, string>> = {
  HI16: "hi",
  LO16: "lo",
  HIGHER: "higher",
  HIGHEST: "highest",
  GPREL16: "gp_rel",
  GOT16: "got_disp",
  GOT_DISP: "got_disp",
  GOT_PAGE: "got_page",
  GOT_OFST: "got_ofst",
  CALL16: "call16",
  TLS_GOTTPREL: "gottprel",
  TLS_TPREL_HI16: "tprel_hi",
  TLS_TPREL_LO16: "tprel_lo",
};

function fieldOf(instruction: DumpedInstruction | undefined): number {
  const [, sign, digits = "0"] = /[\s,](-?)(0x[\da-f]+|\d+)(?:\(.*\))?\s*(?:<.*)?$/.exec(instruction?.text ?? "") ?? [];
  return sign ? -Number(digits) : Number(digits);
}

const lowHalf = (value: number): number => (value << 16) >> 16;

/** The low half of an upper half's addend is in the field of the next `LO16` of the same symbol. */
function wholeAddend({ dump, section, symbol, offset, instruction, at }: Relocated): number {
  const own = dump.relocations.filter((found) => found.section === section && found.symbol === symbol);
  const low = own.slice(own.findIndex((found) => found.offset === offset)).find(({ type }) => type === "LO16");
  return (fieldOf(instruction) << 16) + lowHalf(fieldOf(low && at(low.offset)));
}

function relocate(text: string, relocation: Relocated): string | undefined {
  const { type, target, symbol, instruction, offset, label, isGlobal } = relocation;
  if (/^(?:JALR|NONE)$/.test(type)) return text;
  if (type === "26") return withLastOperand(text, target(fieldOf(instruction)));
  if (/^PC(?:16|2[16]_S2)$/.test(type) && isGlobal) return withLastOperand(text, target(-relocation.addend));
  const [, negated, half = type] = /^(GPREL16\/SUB)\/(HI16|LO16)$/.exec(type) ?? [];
  const isPage = type === "GOT16" && !isGlobal;
  const operator = isPage ? "got_page" : entryOf(operators, half);
  if (operator === undefined) return undefined;
  const value = (): string => {
    if (negated) return `%neg(%gp_rel(${target()}))`;
    if (symbol === "_gp_disp") return `_GLOBAL_OFFSET_TABLE_-${label(type === "LO16" ? offset - 4 : offset)}`;
    return target(isPage || type === "HI16" ? wholeAddend(relocation) : lowHalf(fieldOf(instruction)));
  };
  return withDisplacement(text, `%${operator}(${value()})`);
}

export const dump: DumpSyntax = {
  machineCode: ({ triple, cpu, layout }) => ({
    triple,
    flags: cpu ? [`--mcpu=${cpu}`] : [],
    byteOrder: layout.bigEndian ? "big" : "little",
  }),
  formats: /mips/,
  comment: /#/,
  branches: /^(?:b(?!reak|itswap)\w*|j|jal) /,
  needsRelocation: /^jal |\$?gp\b/,
  needsObject: /\$gp\b/,
  upperPart: [/^lui \S+ (\w+)/, 16],
  relocate,
};
