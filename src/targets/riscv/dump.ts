/** RISC-V's relocations in a disassembly. */

import { parseInteger } from "../../syntax/assembly/expression.js";
import { notModelled } from "../../syntax/diagnostic.js";
import type { Dump, DumpedInstruction } from "../../syntax/listing/dump.js";
import { entryOf } from "../loader/decoder.js";
import {
  type DumpSyntax,
  type Relocated,
  type Surroundings,
  withDisplacement,
  withLastOperand,
} from "../loader/dump-syntax.js";

const operators: Readonly<Record<string, string>> = {
  HI20: "hi",
  LO12_I: "lo",
  LO12_S: "lo",
  TPREL_HI20: "tprel_hi",
  TPREL_LO12_I: "tprel_lo",
  TPREL_LO12_S: "tprel_lo",
  PCREL_HI20: "pcrel_hi",
  CALL: "pcrel_hi",
  CALL_PLT: "pcrel_hi",
  GOT_HI20: "got_pcrel_hi",
  TLS_GOT_HI20: "tls_ie_pcrel_hi",
};

function relocate(text: string, { type, symbol, isListed, offset, label, target }: Relocated): string | undefined {
  // The low half of an address relative to the program counter adds nothing, as it is printed.
  if (/^(?:RELAX|ALIGN|TPREL_ADD|PCREL_LO12_[IS])$/.test(type)) return text;
  if (/^(?:BRANCH|JAL|RVC_BRANCH|RVC_JUMP)$/.test(type)) {
    // GNU's tools hide local labels, but fill in the branches to them.
    return !isListed && symbol.startsWith(".L") && !text.endsWith(label(offset))
      ? text
      : withLastOperand(text, target());
  }
  const operator = entryOf(operators, type);
  if (operator === undefined) return undefined;
  const operand = `%${operator}(${target()})`;
  if (text.startsWith("mv ")) return `addi${text.slice(2)}, ${operand}`;
  return withDisplacement(text, operand);
}

/** An `auipc` with no relocation reaches code or, in a linked program, data, together with the next use of its register. */
function prepare({ text, address, relocations }: DumpedInstruction, { place, neighbours }: Surroundings): string[] {
  const [, register, upper] = /^auipc\s+(\w+), ?(\w+)/.exec(text) ?? [];
  if (register === undefined || relocations.length > 0)
    return [/^j(?:al)?r\s/.test(text) ? text.split("<", 1)[0] : text];
  const operands = neighbours("after")
    .map((next) => next.text.split(/[#<]/, 1)[0].split(/[\s,()]+/))
    .find((words) => words.includes(register));
  if (!operands) throw notModelled("an auipc with no relocation");
  const written = operands.find((operand) => /^-?\d/.test(operand)) ?? "0";
  const lower = Number(parseInteger(written));
  return [`lla ${register}, ${place(address + (Number(upper) << 12) + lower)}-(${lower})`];
}

/** The section of attributes has the name of the instruction set as a string. */
function directives({ sections }: Dump): string[] {
  const bytes = sections?.find(({ name }) => name === ".riscv.attributes")?.bytes ?? [];
  const name = /rv(?:32|64)\w+/.exec(String.fromCharCode(...bytes.slice(0, 4096)))?.[0];
  return name ? [`.attribute arch, "${name}"`] : [];
}

const extensions = "m a f d c zba zbb zbs zfh zfa zicond zacas zabha zalasr experimental-zalasr zawrs zihintpause";

export const dump: DumpSyntax = {
  machineCode: ({ layout }) => ({
    triple: `riscv${8 * layout.pointerBytes}`,
    flags: [`--mattr=+${extensions.replaceAll(" ", ",+")}`],
    byteOrder: "little",
  }),
  formats: /riscv/,
  comment: /#/,
  branches: /^(?:b(?:eq|ne|lt|ge|gt|le)\w*|j|jal) /,
  needsObject: /, ?(?:-?\w+\()?gp\b/,
  upperPart: [/^lui \w+, ?(\w+)/, 12],
  directives,
  needsRelocation: /^auipc |^lui \w+, ?0x0$/,
  relocate,
  prepare,
};
