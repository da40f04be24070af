/** x86's relocations in a disassembly. */
import { entryOf } from "../loader/decoder.js";
import { type DumpSyntax, type Relocated, withLastOperand } from "../loader/disassembly.js";

const operators: Readonly<Record<string, string>> = {
  PC32: "",
  PLT32: "",
  32: "",
  "32S": "",
  64: "",
  GOTPCREL: "@GOTPCREL",
  GOTPCRELX: "@GOTPCREL",
  REX_GOTPCRELX: "@GOTPCREL",
  GOTTPOFF: "@GOTTPOFF",
  TPOFF32: "@TPOFF",
  GOTOFF: "@GOTOFF",
  GOT32: "@GOT",
  GOT32X: "@GOT",
  TLS_LE: "@NTPOFF",
  GOTPC: "",
};

const number = String.raw`(-?0x[\da-f]+|\d+)`;
const placeholders = {
  att: { immediate: String.raw`^(.*?\$)${number}(.*)$`, displacement: `^(.*?[ ,*:])${number}((?:[(,].*)?)$` },
  intel: {
    immediate: `^(.*(?:, ?|push ))${number}()$`,
    displacement: String.raw`^(.*?(?:s:|[[+] ?))${number}((?:[,\]].*)?)$`,
  },
};

/** Writes an operand in place of the number that stands where the linker will write. An immediate's field is last. */
function fill(
  written: string,
  { offset, end, type, mode }: Relocated,
  operand: (inField: number) => string,
): string | undefined {
  const isIntel = mode === "intel";
  // LLVM leaves a displacement of zero out.
  const text = isIntel
    ? written.replace(/\[([^\]]*(?:\b[re]\w+|\*\d))\]/, "[$1+0x0]")
    : written.replace(/(?<=[ ,*:])\(/, "0x0(");
  const patterns = placeholders[isIntel ? "intel" : "att"];
  const immediate = offset + (type === "64" ? 8 : 4) === end ? new RegExp(patterns.immediate, "i").exec(text) : null;
  const match = immediate ?? new RegExp(patterns.displacement, "i").exec(text);
  if (!match) return undefined;
  const [, before, digits, after] = match;
  const inField = digits[0] === "-" ? -Number(digits.slice(1)) : Number(digits) | 0;
  return `${before}${isIntel && immediate ? "offset " : ""}${operand(inField)}${after}`;
}

function relocate(written: string, relocation: Relocated): string | undefined {
  const { type, offset, end, target, label, instruction } = relocation;
  const operator = entryOf(operators, type);
  if (operator === undefined) return undefined;
  // The processor adds the address of the next instruction, not that of the field. i686 has the addend in the field.
  const relative = end - offset;
  if (/^(?:PC|PLT)32$/.test(type) && !written.includes("rip")) {
    const isInField = relocation.addend === 0 && /fc ff ff ff$|^$/.test(instruction.bytes);
    return /^(?:\w+ )?(?:j|call)/.test(written)
      ? withLastOperand(written, target(isInField ? 0 : relative))
      : undefined;
  }
  if (written.includes("rip")) {
    const address = target(relative) + operator;
    if (written.includes("(%rip)")) return written.replace(/(?:0x0)?\(%rip\)/, () => `${address}(%rip)`);
    return written.replace(/\[rip(?: ?\+ ?0x0)?\]/, () => `[rip+${address}]`);
  }
  return fill(written, relocation, (inField) => {
    if (type === "GOTPC") return `_GLOBAL_OFFSET_TABLE_+(.-${label(offset - inField)})`;
    return operator ? `(${target(inField)})${operator}` : target(inField);
  });
}

export const dump: DumpSyntax = {
  comment: /#/,
  needsRelocation: /\brip\b|^call|ds:0x0\b|[ ,]0x0(?:, ?%|\(,)|[%$]\w+, ?0x0$/i,
  relocate,
  // An address relative to rip with no relocation is that of code in the same section, which the comment gives.
  prepare: ({ text, relocations }, { label }) => {
    const digits = relocations.length === 0 ? /# (?:0x)?([\da-f]+) </.exec(text)?.[1] : undefined;
    if (digits === undefined) return [text];
    const place = label(Number.parseInt(digits, 16));
    return [text.replace(/(?:-?0x[\da-f]+)?\(%rip\)/, `${place}(%rip)`).replace(/\[rip[^\]]*\]/, `[rip+${place}]`)];
  },
};
