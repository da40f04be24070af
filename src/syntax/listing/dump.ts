/** What a listing of machine code shows, whichever tool printed it. Names and relocations are ELF's. */
import type { InputError, Span } from "../diagnostic.js";

export interface DumpedSymbol {
  readonly name: string;
  readonly section: string;
  readonly value: number;
  /** Absent where the format has no sizes. */
  readonly size?: number;
  /** Flag letters: `g` for global, `w` for weak, `F` for a function, `d` for a section. */
  readonly flags: string;
  /** POWER's ELFv2: the distance to the local entry point. */
  readonly localEntry?: number;
  readonly span: Span;
}

export interface DumpedRelocation {
  readonly section: string;
  /** Without its `R_X86_64_` or the like. */
  readonly type: string;
  readonly offset: number;
  readonly symbol: string;
  readonly addend: number;
}

export interface DumpedSection {
  readonly name: string;
  readonly address: number;
  readonly size: number;
  /** Empty for a section of zeros. */
  readonly bytes: number[];
  readonly span: Span;
}

/** How a line gives its bytes: in the order of memory, as the numbers that a manual shows, or without saying which. */
export type ByteOrder = "memory" | "units" | "unknown";

export interface DumpedInstruction {
  readonly section: string;
  readonly address: number;
  /** Groups of hexadecimal digits between blanks, if the listing shows encodings. */
  bytes: string;
  readonly order: ByteOrder;
  /** With the tool's comment. */
  readonly text: string;
  /** The labels that are printed above it. */
  readonly names: readonly string[];
  readonly startsFunction: boolean;
  /** Whether the listing says that instructions before it are left out. */
  readonly followsGap: boolean;
  /** Whether its text is a tool's own notation, so that only its bytes can be read. */
  readonly isForeign: boolean;
  /** Why it cannot be run. */
  readonly refusal?: InputError;
  readonly relocations: DumpedRelocation[];
  readonly span: Span;
  /** The last line that has bytes of it. */
  lastLine: number;
}

/** What `objdump -htrs` prints. */
export interface Tables {
  /** Such as `elf64-x86-64`. */
  format?: string;
  symbols: DumpedSymbol[];
  /** In the order of the file. */
  relocations: DumpedRelocation[];
  /** Absent unless their contents and relocations are shown too. */
  sections?: DumpedSection[];
}

export interface Dump extends Readonly<Tables> {
  /** `placed` code has its final addresses, as in a linked program or a JIT. An object file's are in its relocations. */
  readonly kind: "placed" | "relocated" | "unrelocated";
  readonly instructions: readonly DumpedInstruction[];
}

/** The low 48 bits, which a number holds exactly, tell the addresses of one listing apart. */
export const addressOf = (digits: string): number => Number.parseInt(digits.slice(-12), 16);

export const lengthOf = ({ bytes }: Pick<DumpedInstruction, "bytes">): number => bytes.replaceAll(" ", "").length / 2;

export const bytesOf = (digits: string): number[] =>
  (digits.match(/[\da-f]{2}/gi) ?? []).map((pair) => Number.parseInt(pair, 16));

/** The signed number in up to eight bytes. */
export function numberIn(bytes: readonly number[], bigEndian = false): number {
  const bits = (bigEndian ? bytes : bytes.toReversed()).reduce((high, byte) => (high << 8n) | BigInt(byte), 0n);
  return Number(BigInt.asIntN(8 * bytes.length, bits));
}
