/** x86's relocations in a disassembly. */
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { addressOf, type DumpedInstruction } from "../../syntax/listing/dump.js";
import { entryOf } from "../loader/decoder.js";
import { type DumpSyntax, type Relocated, type Surroundings, withLastOperand } from "../loader/dump-syntax.js";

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
    if (written.includes("(%rip)")) return written.replace(/(?:-?\w+)?\(%rip\)/, () => `${address}(%rip)`);
    return written.replace(/\[rip[^\]]*\]/, () => `[rip+${address}]`);
  }
  return fill(written, relocation, (inField) => {
    if (type === "GOTPC") return `_GLOBAL_OFFSET_TABLE_+(.-${label(offset - inField)})`;
    return operator ? `(${target(inField)})${operator}` : target(inField);
  });
}

/** An address relative to rip with no relocation is in the comment. A program linked at a fixed address has others. */
function prepare(instruction: DumpedInstruction, { dump, place, mayBeAddress, mode }: Surroundings): string[] {
  const { text, bytes, relocations } = instruction;
  const [code, comment = ""] = text.split(/[#;]/, 2).map((part) => part.trim());
  if (relocations.length > 0) return [text];
  if (/^e[89] ?(?:00 ?){4}$/i.test(bytes) && dump.kind === "placed")
    throw new InputError(
      undefined,
      "this goes to the next instruction, as code does before it is linked or to learn its own address",
      { help: "give the object file, or only the atomic's own instructions" },
    );
  if (/get_pc_thunk/.test(code) && dump.kind === "placed")
    throw notModelled("a linked 32-bit program that is independent of its position", undefined, "give the object file");
  if (/\brip\b/.test(code)) {
    const digits = /#\s*(?:0x)?([\da-f]+)\b/.exec(text.slice(code.length))?.[1];
    if (digits === undefined)
      throw notModelled(`an address relative to rip${comment && ` (${comment})`} in a listing without encodings`);
    const operand = place(addressOf(digits));
    return [code.replace(/(?:-?\w+)?\(%rip\)/, `${operand}(%rip)`).replace(/\[rip[^\]]*\]/, `[rip+${operand}]`)];
  }
  if (branches.test(code) && !/[*[]/.test(code)) return [text];
  return [
    code.replace(/(, ?)?\b(?:0x[\da-f]+|\d{5,})\b/gi, (whole, comma = "") => {
      const value = Number(whole.slice(comma.length));
      return mayBeAddress(value) ? `${comma}${comma && mode === "intel" ? "offset " : ""}${place(value)}` : whole;
    }),
  ];
}

const branches = /^(?:\w+ )?(?:j|call|loop)/;

export const dump: DumpSyntax = {
  machineCode: ({ layout }) => ({
    triple: layout.pointerBytes === 8 ? "x86_64" : "i686",
    flags: [],
    byteOrder: "stream",
  }),
  formats: /x86-64|i386/,
  comment: /#/,
  branches,
  namesVariables: true,
  needsRelocation: /\brip\b|^call|ds:0x0\b|[ ,]0x0(?:, ?%|\(,)|[%$]\w+, ?0x0$/i,
  relocate,
  prepare,
};
