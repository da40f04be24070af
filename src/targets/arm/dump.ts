/** ARM's relocations and literal pools in a disassembly. An addend is in the field that the linker will write. */
import type { DumpedInstruction } from "../../syntax/assembly/dump.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { type DumpSyntax, type Relocated, type Surroundings, withLastOperand } from "../loader/disassembly.js";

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

const literalLoad = /^([^[]*)\[pc(?:, #-?\w+)?\]\s*[@;] \(?(?:0x)?([\da-f]+) </;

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
  if (bytes === "") throw notModelled("a dump of ARM code without its bytes");
  const isThumb = bytes.split(" ")[0].length === 4;
  const { label } = surroundings;
  const mode = isThumb ? ".thumb" : ".arm";
  const ahead = address + (isThumb ? 4 : 8);
  const pc = `#${ahead}`;
  const [, sum, addend = sum] = /^add(?:\.w)?\s+(\w+), pc(?:, ([a-z]\w+))?\s*$/.exec(text) ?? [];
  const distance = sum ? unrelocatedLiteral(addend, surroundings) : undefined;
  if (distance !== undefined) return [mode, `adr ${sum}, ${label((ahead + distance) & ~1)}`];
  const literal = literalLoad.exec(text);
  const pointer = /^ad[dr](?:\.w|w)?\s+(\w+), (?:pc, )?#-?\w+\s*[@;] \(?(?:adr \w+, )?(?:0x)?([\da-f]+) </.exec(text);
  const rewritten = literal
    ? literal[1] + label(Number.parseInt(literal[2], 16))
    : pointer
      ? `adr ${pointer[1]}, ${label(Number.parseInt(pointer[2], 16))}`
      : text.replace(/\bpc, (r\d+|ip|lr|s[bl]|fp)\b/, `$1, ${pc}`).replace(/^(add\S*\s+\w+, )pc\b(?!,)/, `$1${pc}`);
  if (/\bpc, #|^adr\S*\s+\w+, #/.test(rewritten)) throw notModelled("an address at a fixed distance from pc");
  return [mode, rewritten];
}

export const dump: DumpSyntax = {
  comment: /[@;]/,
  needsRelocation: /^(?:movt \w+, #(?:0x)?0$|blx? \w+ <|\.word )/,
  relocate,
  prepare,
};
