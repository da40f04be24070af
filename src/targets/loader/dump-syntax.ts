/** What an architecture tells the loader about its instructions as a disassembler prints them. */
import type { Dump, DumpedInstruction, DumpedRelocation } from "../../syntax/listing/dump.js";
import type { MachineCode } from "../contract/machine-code.js";
import type { Hardware } from "../contract/target.js";

export interface Surroundings {
  readonly dump: Dump;
  /** The mode in which the instruction is read, such as `intel`. */
  readonly mode: string;
  /** The label of an address in the instruction's own section. */
  readonly label: (address: number) => string;
  /** An expression for what lies at an address. What the listing does not show is refused. */
  readonly place: (address: number) => string;
  /** An expression for the start of a page, of which the listing must show a variable. */
  readonly page: (address: number) => string;
  /** Whether a constant in a linked program may be the address of its data. */
  readonly mayBeAddress: (value: number) => boolean;
  readonly at: (address: number) => DumpedInstruction | undefined;
  /** The nearest instructions before or after it, nearest first. */
  readonly neighbours: (direction: "before" | "after") => DumpedInstruction[];
}

/** A relocation, and what its instruction needs to be written with it. */
export interface Relocated extends DumpedRelocation, Surroundings {
  readonly instruction: DumpedInstruction;
  /** Whether the symbol table has the symbol, and only once. */
  readonly isListed: boolean;
  /** Whether other files can see the symbol. */
  readonly isGlobal: boolean;
  /** The address of the next instruction. */
  readonly end: number;
  /** The symbol with the addend and `more`, as an expression. */
  readonly target: (more?: number) => string;
}

export interface DumpSyntax {
  readonly machineCode: (hardware: Hardware) => MachineCode;
  /** Matches objdump's names for the formats of its object files. */
  readonly formats: RegExp;
  /** Matches what starts objdump's comment on an instruction. */
  readonly comment: RegExp;
  /** Matches the instructions whose last operand, if it is a number, is the address to which they go. */
  readonly branches: RegExp;
  /** Matches the others whose last operand, if it is a number, is an address. */
  readonly addresses?: RegExp;
  /** Matches an instruction of an object file that refers to a symbol, and so means nothing without its relocation. */
  readonly needsRelocation: RegExp;
  /** Matches an instruction of a linked program that forms an address in a way which is not followed. */
  readonly needsObject?: RegExp;
  /** Matches an instruction that loads the upper part of a constant, and gives the bits that lie below it. */
  readonly upperPart?: readonly [RegExp, number];
  /** Whether each use of a variable has a comment that names it. Elsewhere compilers reach one from its neighbour. */
  readonly namesVariables?: boolean;
  /** Matches the functions of a linked program whose model is run in place of their code. */
  readonly modelled?: RegExp;
  /** The instruction with the relocation as an operand, or nothing if that is not modelled. */
  readonly relocate: (text: string, relocation: Relocated) => string | undefined;
  /** Changes to an instruction, given with its comment, and directives that must come before it. */
  readonly prepare?: (instruction: DumpedInstruction, surroundings: Surroundings) => readonly string[];
  /** The directives that an object file's own record of its machine stands for. */
  readonly directives?: (dump: Dump) => readonly string[];
}

/** Puts an operand in place of the last one, which for a branch is its destination. */
export function withLastOperand(text: string, operand: string): string {
  return text.slice(0, Math.max(text.lastIndexOf(","), text.lastIndexOf(" ")) + 1) + operand;
}

/** Puts an operand in place of the last one, or of its displacement if it is a memory operand such as `8(r3)`. */
export const withDisplacement = (text: string, operand: string): string =>
  withLastOperand(text, text.endsWith(")") ? operand + text.slice(text.lastIndexOf("(")) : operand);
