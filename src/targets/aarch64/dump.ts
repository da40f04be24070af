/** AArch64's relocations in a disassembly. */

import { notModelled } from "../../syntax/diagnostic.js";
import { addressOf, type DumpedInstruction } from "../../syntax/listing/dump.js";
import { type DumpSyntax, type Surroundings, withLastOperand } from "../loader/dump-syntax.js";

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

/** In placed code a page keeps its offsets. Each use of it that follows must reach what the listing shows. */
function prepare({ text }: DumpedInstruction, { dump, page, place, neighbours }: Surroundings): string[] {
  if (dump.kind !== "placed" || !text.startsWith("adrp")) return [text];
  const [, register, digits] = /^adrp\s+(\w+), (?:0x|(?=\w+ <))([\da-f]+)/.exec(text) ?? [];
  if (digits === undefined) throw notModelled("an adrp that is printed without its address");
  const start = addressOf(digits);
  const use = new RegExp(`^add\\s+\\w+, ${register}, #(\\w+)|\\[${register}(?:, #(\\w+))?\\]`);
  const overwrites = new RegExp(`^(?!st|c[bm]|tb|tst)\\w+\\s+[wx]${register.slice(1)},|^(?:ret|b)\\b(?!\\.)`);
  for (const next of neighbours("after")) {
    const offsets = use.exec(next.text);
    if (offsets) place(start + Number(offsets[1] ?? offsets[2] ?? 0));
    if (overwrites.test(next.text)) break;
  }
  return [`adrp ${register}, ${page(start)}`];
}

export const dump: DumpSyntax = {
  // `all` is new in LLVM 15.
  machineCode: () => ({ triple: "aarch64", flags: ["--mattr=+all,+v8.7a,+fullfp16"], byteOrder: "little" }),
  formats: /aarch64|arm64/,
  comment: /\/\//,
  branches: /^(?:bl?|b(?:c?\.)?\w\w|[ct]bn?z) (?!.*#[^,]*$)(?![wx]\d+$)/,
  addresses: /^(?:adrp?|ldr|ldrsw|prfm) \w+, [^[]*$/,
  modelled: /^__aarch64_(?:cas|swp|ld)/,
  prepare,
  needsRelocation: /^(?:adrp|bl) /,
  relocate: (text, { type, target }) => {
    const operator = operators.find(([pattern]) => pattern.test(type))?.[1];
    if (operator === undefined) return undefined;
    const operand = operator + target();
    return text.endsWith("]")
      ? `${text.replace(/(?:, #\w+)?\]$/, "")}, ${operand}]`
      : withLastOperand(text.replace(/, lsl #12$/, ""), operand);
  },
};
