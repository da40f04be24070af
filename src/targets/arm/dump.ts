/** ARM's relocations and literal pools in a disassembly. An addend is in the field that the linker will write. */

import { notModelled } from "../../syntax/diagnostic.js";
import type { DumpedInstruction } from "../../syntax/listing/dump.js";
import type { Encoding } from "../contract/machine-code.js";
import { type DumpSyntax, type Relocated, type Surroundings, withLastOperand } from "../loader/dump-syntax.js";

function relocate(text: string, { type, target, offset }: Relocated): string | undefined {
  if (/^(?:THM_)?(?:CALL|JUMP\d+)$/.test(type)) return withLastOperand(text, target());
  const inField = Number(/(?:#|^\.word )(-?\w+)$/.exec(text)?.[1]) | 0;
  const half = /^(?:THM_)?MOV(?:(W)_ABS_NC|T_ABS)$/.exec(type);
  if (half) return withLastOperand(text, `#:${half[1] ? "lower" : "upper"}16:(${target((inField << 16) >> 16)})`);
  if (type === "ABS32") return `.word ${target(inField)}`;
  if (type === "REL32" || type === "GOTPC" || type === "BASE_PREL") return `.word ${target()}+${inField - offset}`;
  if (type === "GOT32" || type === "GOT_BREL") return `.word ${target()}(GOT)`;
  if (type === "TLS_LE32") return `.word ${target(inField)}`;
  return type === "GOT_PREL" ? `.word ${target()}(GOT)+_GLOBAL_OFFSET_TABLE_+${inField - offset}` : undefined;
}

const literalLoad = /^([^[]*)\[pc(?:, #-?\w+)?\]\s*[@;] \(?(?:0x)?([\da-f]+)\b/;

/** The word that a register was loaded with, unless it has a relocation: the distance to code in the same section. */
function unrelocatedLiteral(register: string, { neighbours, at }: Surroundings): number | undefined {
  const load = neighbours("before")
    .map(({ text }) => literalLoad.exec(text))
    .find((match) => match?.[1].split(/[\s,]+/)[1] === register);
  const word = load && at(Number.parseInt(load[2], 16));
  return word?.relocations.length === 0 ? Number(word.text.split(/\s+/)[1]) | 0 : undefined;
}

/** A pool's words are relative to addresses in the dump, so an addition of the program counter takes its value there. */
function prepare({ text, bytes, address }: DumpedInstruction, surroundings: Surroundings): string[] {
  if (text.startsWith(".")) return [text];
  if (/^tb[bh]|^(?:ldr|add|mov)\S*\s+pc,\s*\[?(?:pc|r\d)/.test(text)) throw notModelled("a jump table in a dump");
  const { place, neighbours } = surroundings;
  const width = bytes.split(" ")[0].length;
  const hasHalfwords = (): boolean => neighbours("after").some((next) => next.address % 4 === 2);
  const isThumb =
    width === 4 || (width !== 8 && (surroundings.mode === "thumb" || address % 4 === 2 || hasHalfwords()));
  const mode = isThumb ? ".thumb" : ".arm";
  const ahead = address + (isThumb ? 4 : 8);
  const pc = `#${ahead}`;
  const [, sum, addend = sum] = /^add(?:\.w)?\s+(\w+), pc(?:, ([a-z]\w+))?\s*$/.exec(text) ?? [];
  const distance = sum ? unrelocatedLiteral(addend, surroundings) : undefined;
  // The address of a Thumb function is odd.
  const isCode = (at: number): boolean => at % 2 === 0 && surroundings.at(at) !== undefined;
  if (distance !== undefined)
    return [mode, `adr ${sum}, ${place(isCode(ahead + distance - 1) ? ahead + distance - 1 : ahead + distance)}`];
  const literal = literalLoad.exec(text);
  const pointer = /^ad[dr](?:\.w|w)?\s+(\w+), (?:pc, )?#-?\w+\s*[@;] \(?(?:adr \w+, )?(?:0x)?([\da-f]+)\b/.exec(text);
  const rewritten = literal
    ? literal[1] + place(Number.parseInt(literal[2], 16))
    : pointer
      ? `adr ${pointer[1]}, ${place(Number.parseInt(pointer[2], 16))}`
      : text.replace(/\bpc, (r\d+|ip|lr|s[bl]|fp)\b/, `$1, ${pc}`).replace(/^(add\S*\s+\w+, )pc\b(?!,)/, `$1${pc}`);
  if (surroundings.dump.kind === "placed" && !literal && !pointer && rewritten !== text)
    throw notModelled("this use of pc in a linked program", undefined, "give the object file");
  if (literal && surroundings.mayBeAddress(Number(surroundings.at(Number.parseInt(literal[2], 16))?.text.slice(5))))
    throw notModelled("an address in the literal pool of a linked program", undefined, "give the object file");
  if (/\bpc, #|^adr\S*\s+\w+, #/.test(rewritten)) throw notModelled("an address at a fixed distance from pc");
  return [mode, rewritten];
}

/** Thumb's halfwords are printed apart, but by lldb, which joins the two of a long instruction. */
function encodings(lines: readonly (readonly string[])[], triple: string): Encoding[] {
  const isHalf = (group: string): boolean => group.length === 4;
  const areJoined = lines.some(([first]) => isHalf(first)) && !lines.some((line) => isHalf(line[1] ?? ""));
  return lines.map((units) =>
    isHalf(units[0]) || areJoined || triple.startsWith("thumb")
      ? { units: units.flatMap((unit) => unit.match(/.{1,4}/g) ?? []), triple: "thumbv8a" }
      : { units, triple: "armv8a" },
  );
}

export const dump: DumpSyntax = {
  machineCode: ({ triple }) => ({
    triple: triple.startsWith("thumb") ? "thumbv8a" : "armv8a",
    flags: [],
    byteOrder: "little",
    encodings: (lines) => encodings(lines, triple),
  }),
  formats: /arm(?!64)/,
  branches: /^(?:b(?:lx?)?(?:[a-z]{2})?|cbn?z)(?:\.[nw])? (?!.*#)/,
  upperPart: [/^movt\S* \w+, #(\w+)/, 16],
  comment: /[@;]/,
  needsRelocation: /^(?:movt \w+, #(?:0x)?0$|blx? \w+ <|\.word )/,
  relocate,
  prepare,
};
