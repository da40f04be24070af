/** AArch64's relocations in a disassembly. */
import { type DumpSyntax, withLastOperand } from "../loader/disassembly.js";

const operators: readonly (readonly [RegExp, string])[] = [
  [/^(?:CALL26|JUMP26|CONDBR19|TSTBR14|ADR_PREL_(?:LO21|PG_HI21)|LD_PREL_LO19)$/, ""],
  [/^(?:ADD|LDST\d+)_ABS_LO12_NC$/, ":lo12:"],
  [/^ADR_GOT_PAGE$/, ":got:"],
  [/^LD64_GOT_LO12_NC$/, ":got_lo12:"],
  [/^LD64_GOTPAGE_LO15$/, ":gotpage_lo15:"],
  [/^TLSLE_ADD_TPREL_HI12$/, ":tprel_hi12:"],
  [/^TLSLE_(?:ADD|LDST\d+)_TPREL_LO12(?:_NC)?$/, ":tprel_lo12:"],
  [/^TLSIE_ADR_GOTTPREL_PAGE21$/, ":gottprel:"],
  [/^TLSIE_LD64_GOTTPREL_LO12_NC$/, ":gottprel_lo12:"],
];

export const dump: DumpSyntax = {
  comment: /\/\//,
  needsRelocation: /^(?:adrp|bl) /,
  relocate: (text, { type, target }) => {
    const operator = operators.find(([pattern]) => pattern.test(type))?.[1];
    if (operator === undefined) return undefined;
    const operand = operator + target();
    return text.endsWith("]")
      ? `${text.slice(0, -1)}, ${operand}]`
      : withLastOperand(text.replace(/, lsl #12$/, ""), operand);
  },
};
