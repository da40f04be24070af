/**
 * Selection cuts IR values into words and turns each instruction into steps on virtual registers. A generator
 * gives the sequences for the primitive steps and the calling convention, and prints the steps.
 */
import type { Instruction, Type } from "../../syntax/ir.js";
import type { Rows } from "../contract/lowering.js";

export type Extension = "sext" | "zext";

export class Virtual {
  readonly kind = "virtual";
  /** The first and last positions at which it holds a value. */
  start = -1;
  end = -1;
  isRead = false;
  /** A mask of the registers that it may have. */
  allowed = -1;
  /** A virtual register that it is copied to or from. */
  hint: Virtual | undefined = undefined;
  slot: FramePlace | undefined = undefined;

  constructor(
    readonly bits: number,
    /** Its register, or -1. It is fixed if this is given at the start. */
    public register = -1,
    readonly isFixed = register >= 0,
  ) {}
}

/** A place in the stack frame, whose offset is known only when the whole function is. */
export interface FramePlace {
  readonly kind: "frame";
  readonly area: "outgoing" | "spill" | "local" | "incoming" | "size";
  readonly offset: number;
}

export type Word =
  | Virtual
  | FramePlace
  /** Signed, at the width of its register. */
  | { readonly kind: "constant"; readonly value: bigint }
  | { readonly kind: "symbol"; readonly name: string; readonly offset: bigint };

/** An integer, a pointer or a float's bits. The bits above it in its last word are anything, unless `extended`. */
export interface Scalar {
  readonly bits: number;
  /** The least significant is first. */
  readonly words: readonly Word[];
  readonly extended?: Extension;
  /** Where it is a pointer plus a constant, and whether that sum may wrap round. */
  readonly sum?: { readonly base: Scalar; readonly displacement: bigint; readonly wraps: boolean };
}

export const strategies = ["@cmpxchg-loop", "@word-loop", "@system-word-loop", "@call"] as const;

/** What a placeholder stands for. Placeholders that differ only in their view share one. */
export interface Hole {
  readonly name: string;
  readonly role: "input" | "result" | "scratch" | "label" | "text";
  readonly half: string | undefined;
  readonly extension: Extension | undefined;
  /** The register that `@registers` gives it. */
  readonly pin: number | undefined;
  /** How its uses print it. The empty view is a register at the operation's width. */
  readonly views: string[];
}

export type Piece = string | { readonly hole: number; readonly view: string };

export interface Template {
  /** Set where the row leaves the operation to a loop or to the library. */
  readonly strategy: (typeof strategies)[number] | undefined;
  readonly holes: readonly Hole[];
  readonly lines: readonly (readonly Piece[])[];
  /** A mask of the registers that it names outright. */
  readonly clobbers: number;
}

export type Filling = Virtual | FramePlace | string;

export interface Step {
  readonly kind: "template" | "return" | "constant" | "copy" | "save" | "restore" | "label";
  readonly origin: Instruction | undefined;
  /** The operation's width. */
  readonly bits: number;
  readonly reads: readonly Virtual[];
  readonly writes: readonly Virtual[];
  readonly template: Template | undefined;
  /** One for each of the template's holes; or the place that is saved to or restored from. */
  readonly fillings: readonly Filling[];
  readonly constant: bigint;
  /** The label that it is, or that it may jump to. */
  readonly label: string | undefined;
  /** A mask of the registers that it spoils. */
  readonly clobbers: number;
  /** Whether it can go if nothing reads what it writes. */
  readonly isPure: boolean;
}

/** One scalar of an argument or a result. */
export interface Passed {
  readonly type: Type;
  readonly extension?: Extension;
}

export interface Signature {
  readonly parameters: readonly Passed[];
  readonly results: readonly Passed[];
  /** For a call of a variadic function, how many of the parameters it declares. */
  readonly declared?: number;
  /** Whether the callee is a routine of the modelled library. */
  readonly isLibrary?: boolean;
}

export class Listing {
  readonly lines: string[] = [];
  readonly origins: (Instruction | undefined)[] = [];

  add(line: string, origin?: Instruction): void {
    this.lines.push(line);
    this.origins.push(origin);
  }

  addIndented(lines: readonly string[], origin?: Instruction): void {
    for (const line of lines) this.add(`\t${line}`, origin);
  }
}

export interface DataSyntax {
  /** The directive for an integer of each size in bytes. */
  readonly integers: Readonly<Record<number, string>>;
  readonly section: (kind: "data" | "rodata" | "tdata", name: string) => string;
}

/** What templates and steps need to know of an architecture. */
export interface InstructionSet {
  readonly wordBits: number;
  /** The narrowest width at which it computes. */
  readonly narrowBits: number;
  /** Rows for `add`, `branch`, `read` and the rest, and the parts that tables share, such as `size`. */
  readonly primitives: Readonly<Record<string, Rows>>;
  /** What may follow a colon in a placeholder. */
  readonly views: readonly string[];
  readonly registerNamed: (name: string) => number | undefined;
  /** A word that needs no register in this view, as an operand. */
  readonly inline: (word: Word, view: string, bits: number) => string | undefined;
  readonly data?: DataSyntax;
}

export const symbolText = (name: string): string => (/^[A-Za-z_.][\w.$]*$/.test(name) ? name : JSON.stringify(name));

export const addressText = ({ name, offset }: { name: string; offset: bigint }): string =>
  offset === 0n ? symbolText(name) : `${symbolText(name)}${offset > 0n ? "+" : ""}${offset}`;

/** Prints a step's template, given how to print what fills a hole. */
export function fillTemplate(
  step: Step,
  print: (filling: Virtual | FramePlace, view: string, bits: number) => string,
  add: (line: string) => void,
): void {
  const { template, fillings } = step;
  for (const pieces of template?.lines ?? []) {
    let line = "";
    for (const piece of pieces) {
      if (typeof piece === "string") line += piece;
      else {
        const filling = fillings[piece.hole];
        if (typeof filling === "string") line += filling;
        else {
          const isAddress = filling.kind === "virtual" && template?.holes[piece.hole].name === "address";
          line += print(filling, piece.view, isAddress ? Number.POSITIVE_INFINITY : step.bits);
        }
      }
    }
    add(line);
  }
}
