/** POWER's relocations in a disassembly. */
import { type DumpSyntax, type Relocated, withDisplacement, withLastOperand } from "../loader/dump-syntax.js";

function relocate(text: string, { type, target, offset, instruction }: Relocated): string | undefined {
  if (/^(?:PLT)?REL(?:14|24)(?:_NOTOC)?$/.test(type)) return withLastOperand(text, target());
  const [, base, half] = /^(REL|TOC|GOT|ADDR|TPREL)16(?:_(HA|LO))?(?:_DS)?$/.exec(type) ?? [];
  if (base === undefined) return undefined;
  const value =
    base === "REL"
      ? `(${target(instruction.address - offset)}-.)`
      : base === "ADDR"
        ? target()
        : `(${target()})@${base}`;
  const operand = value + (half === "HA" ? "@ha" : half ? "@l" : "");
  return withDisplacement(text, operand);
}

export const dump: DumpSyntax = {
  machineCode: ({ triple, layout }) => ({ triple, flags: [], byteOrder: layout.bigEndian ? "big" : "little" }),
  formats: /powerpc/,
  comment: /#/,
  branches: /^b(?!perm|cd|r[dhw]|\w*(?:lr|ctr))/,
  needsRelocation: /^(?:addis r?\d+, ?r?1?2,|bl )/,
  needsObject: /^(?:addis r?\d+, ?r?1?2,|lis r?2,|bcl |p[al]\w* .*, ?1$)/,
  upperPart: [/^lis \w+, ?(\w+)/, 16],
  relocate,
};
