/** What `qualify` varies in a compiler for one target. */

/** A machine that differs from the target's default one. One whose names the compiler does not know is left out. */
export interface MachineVariant {
  readonly triple?: string;
  readonly cpu?: string;
  /** As `--mattr` has them. They add to the target's defaults. */
  readonly features?: string;
  /** The flags that ask GCC for the same machine. Without them, GCC is not asked for it. */
  readonly gcc?: string;
}

export interface Configurations {
  /** Each feature that changes atomics, alone and in the sets that real processors have, and the other byte order. */
  readonly machines: readonly MachineVariant[];
  /** The flag of llc for each instruction selector that the target has, beside the one that a level picks. */
  readonly selectors: readonly string[];
  /**
   * The features that change what an instruction or a call does, and not only which are chosen. Equal code is checked
   * once for all machines that agree on them. By default every feature counts.
   */
  readonly significant?: readonly string[];
  /** The address spaces that atomics may be in, where there is more than space 0. */
  readonly spaces?: readonly number[];
}
