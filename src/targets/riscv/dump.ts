/** RISC-V's relocations in a disassembly. */
import { entryOf } from "../assembly/decoder.js";
import { type DumpSyntax, type Relocated, withLastOperand } from "../assembly/disassembly.js";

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
  return withLastOperand(text, text.endsWith(")") ? operand + text.slice(text.lastIndexOf("(")) : operand);
}

export const dump: DumpSyntax = {
  comment: /#/,
  needsRelocation: /^auipc |^lui \w+, ?0x0$/,
  relocate,
  prepare: ({ text }) => [/^j(?:al)?r\s/.test(text) ? text.split("<", 1)[0] : text],
};
