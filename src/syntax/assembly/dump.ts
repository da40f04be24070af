/** Reads what GNU's or LLVM's `objdump -drt` prints for a relocatable object. */
import { InputError, type SourceText, type Span } from "../diagnostic.js";

export interface DumpedSymbol {
  readonly name: string;
  readonly section: string;
  readonly value: number;
  readonly size: number;
  /** The table's seven flag letters: `g` for global, `w` for weak, `F` for a function, `d` for a section. */
  readonly flags: string;
  /** POWER's ELFv2: the distance to the local entry point. */
  readonly localEntry: number;
  readonly span: Span;
}

export interface DumpedRelocation {
  /** Without its `R_X86_64_` or the like. */
  readonly type: string;
  readonly offset: number;
  readonly symbol: string;
  readonly addend: number;
}

export interface DumpedInstruction {
  readonly section: string;
  readonly address: number;
  /** As printed, if they are. */
  bytes: string;
  /** With objdump's comment. */
  readonly text: string;
  /** The symbols that objdump prints above it. */
  readonly names: readonly string[];
  readonly relocations: DumpedRelocation[];
  readonly span: Span;
}

export interface Dump {
  readonly symbols: readonly DumpedSymbol[];
  readonly instructions: readonly DumpedInstruction[];
}

export const isDump = (text: string): boolean =>
  text.includes("Disassembly of section ") && /^Disassembly of section \S+:\s*$/m.test(text);

const hex = (digits: string): number => Number.parseInt(digits, 16);

const symbolLine =
  /^([\da-f]{8,16}) (.{7}) (\S+)\s+([\da-f]+)\s+(?:0x([\da-f]+) )?(?:\.(?:hidden|protected|internal) )?(.*)$/i;
const relocationLine =
  /^([\da-f]+):\s+R_(?:X86_64|386|AARCH64|RISCV|PPC(?:64)?|ARM|LARCH|MIPS|390)_(\w+)(?:\s+([^\s+-]+)\s*(?:([+-])0x([\da-f]+))?)?/i;
const encodedLine = /^((?:[\da-f]{2}){1,4}(?: (?:[\da-f]{2}){1,4}){0,15})(?: *\t(.*)| {2,}(\S.*))?$/i;
/** The heading, elided zeros, and the source positions of `-l`. */
const uninformative =
  /^(?:\.\.\.|SYMBOL TABLE:|no symbols|\w+\(\):|\S+:\d+(?: \(discriminator \d+\))?|[;#].*)$|:\s+file format /;

export function readDump(source: SourceText): Dump {
  const symbols: DumpedSymbol[] = [];
  const instructions: DumpedInstruction[] = [];
  let section: string | undefined;
  let names: string[] = [];
  let showsBytes: boolean | undefined;
  for (const [index, raw] of source.text.split("\n").entries()) {
    const line = raw.trim();
    if (line === "") continue;
    const span = { source, line: index + 1, column: raw.indexOf(line) + 1, length: line.length };
    const heading = /^Disassembly of section (\S+):$/.exec(line);
    const name = /^[\da-f]+ <(.*)>:$/i.exec(line);
    const symbol = section === undefined ? symbolLine.exec(line) : null;
    const relocation = relocationLine.exec(line);
    const located = /^([\da-f]{1,16}):\s+(.*)$/i.exec(line);
    const last = instructions.at(-1);
    if (heading) section = heading[1];
    else if (name) names.push(name[1]);
    else if (symbol) {
      const [, value, flags, home, size, other = "0"] = symbol;
      const localEntry = hex(other) >= 0x40 ? 1 << (hex(other) >> 5) : 0;
      symbols.push({ name: symbol[6], section: home, value: hex(value), size: hex(size), flags, localEntry, span });
    } else if (relocation && last) {
      const [, offset, type, target = "", sign, addend = "0"] = relocation;
      const amount = Number(BigInt.asIntN(64, BigInt(`0x${addend}`)));
      last.relocations.push({
        type: type.toUpperCase(),
        offset: hex(offset),
        symbol: target,
        addend: sign === "-" ? -amount : amount,
      });
    } else if (located && section !== undefined) {
      const encoded = encodedLine.exec(located[2]);
      showsBytes ??= encoded !== null;
      const [bytes, text] = showsBytes && encoded ? [encoded[1], encoded[2] ?? encoded[3]] : ["", located[2]];
      // GNU's objdump goes on to a second line with the bytes of a long instruction.
      if (text === undefined && last) last.bytes += ` ${bytes}`;
      else
        instructions.push({ section, address: hex(located[1]), bytes, text: text ?? "", names, relocations: [], span });
      names = [];
    } else if (!uninformative.test(line)) {
      throw new InputError(span, "this is no line of a disassembly", {
        help: "make the dump with objdump -drt FILE.o",
      });
    }
  }
  return { symbols, instructions };
}
