/** What LLVM's disassembler needs to know of a target. */

export interface Encoding {
  /** Groups of hexadecimal digits, each a number whose bytes lie in the order of instructions. */
  readonly units: readonly string[];
  readonly triple: string;
}

export interface MachineCode {
  /** The triple under which bare bytes are read. */
  readonly triple: string;
  /** Flags for llvm-objdump that turn on every extension which is modelled. */
  readonly flags: readonly string[];
  /** How an instruction's number lies in memory. A `stream` of bytes has no such numbers. */
  readonly byteOrder: "little" | "big" | "stream";
  /** Where there are two instruction sets: which one each line of a listing is in, by the width of its groups. */
  readonly encodings?: (lines: readonly (readonly string[])[]) => Encoding[];
}
