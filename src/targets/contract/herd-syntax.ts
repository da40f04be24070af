/** What an architecture supplies so that its assembly can be written as a litmus test for herd7 7.58. */

/**
 * A pattern for a whole instruction, and what herd7 has in its place. With no replacement it stays as it is. `{skip}`
 * is a new label.
 */
export type Form = readonly [pattern: RegExp, ...replacements: string[]];

export interface HerdSyntax {
  /** The first word of a test. */
  readonly header: string;
  /** The general registers that a test may use, as its initial state names them. */
  readonly registers: readonly string[];
  /** Whether an instruction can name a location, with no register. */
  readonly namesLocations?: boolean;
  /** Whether herd7 leaves an update whole where it cuts all other accesses to the narrowest size, and so loses runs. */
  readonly keepsUpdatesWhole?: boolean;
  /** The largest number for `constant`, if more than 255. */
  readonly largestImmediate?: bigint;
  /** Tidies `mnemonic a,b,c`, in lower case and with decimal numbers, so that fewer forms are needed. */
  readonly normalise?: (text: string) => string;
  /** The instruction with its address replaced by a register or a location. */
  readonly at: (text: string, base: string) => string;
  /** These give instructions as a compiler would write them. `number` is small and not negative. */
  readonly jump: (label: string) => string;
  readonly copy: (to: string, from: string) => string;
  readonly constant: (to: string, number: bigint) => string;
  readonly add: (to: string, number: number) => string;
  /** The first that matches is used. An instruction that none matches is refused. */
  readonly forms: readonly Form[];
  /** The last change to each instruction. */
  readonly finish?: (text: string) => string;
}
