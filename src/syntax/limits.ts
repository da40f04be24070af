/** What bounds the work on one program. Each has a flag; past one, the answer is a refusal or "inconclusive". */
export interface Limits {
  /** Bytes in one input file. */
  readonly fileSize: number;
  /** Depth of brackets, blocks and types in an input. */
  readonly nesting: number;
  readonly threads: number;
  /** Accesses to shared memory and fences on one path of one thread. */
  readonly events: number;
  /** Iterations of a loop that is steered by shared memory and is neither a spin nor a retry. */
  readonly unroll: number;
  /** Machine states visited for one program. */
  readonly states: number;
  /** Use the reference explorer, which takes no shortcut. */
  readonly noReductions?: boolean;
  /** The names of single shortcuts that the search may not take. */
  readonly without?: readonly string[];
}

export const defaultLimits: Limits = {
  fileSize: 16 * 1024 * 1024,
  nesting: 200,
  threads: 32,
  events: 256,
  unroll: 16,
  states: 20_000_000,
};
