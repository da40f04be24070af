/** POWER's relocations in a disassembly. */
import { type DumpSyntax, type Relocated, withLastOperand } from "../loader/disassembly.js";

function relocate(text: string, { type, target, offset, instruction }: Relocated): string | undefined {
  if (/^REL(?:14|24)(?:_NOTOC)?$/.test(type)) return withLastOperand(text, target());
  const [, base, half] = /^(REL|TOC|GOT|ADDR|TPREL)16(?:_(HA|LO))?(?:_DS)?$/.exec(type) ?? [];
  if (base === undefined) return undefined;
  const value =
    base === "REL"
      ? `(${target(instruction.address - offset)}-.)`
      : base === "ADDR"
        ? target()
        : `(${target()})@${base}`;
  const operand = value + (half === "HA" ? "@ha" : half ? "@l" : "");
  return withLastOperand(text, text.endsWith(")") ? operand + text.slice(text.lastIndexOf("(")) : operand);
}

export const dump: DumpSyntax = { comment: /#/, needsRelocation: /^(?:addis r?\d+, ?r?1?2,|bl )/, relocate };
