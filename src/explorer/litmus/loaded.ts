/** A litmus test made ready to run, in assembly or in C. */
import type { Executable } from "../../semantics/program/executable.js";
import { namesIn } from "../../syntax/condition.js";
import type { LitmusTest } from "../../syntax/litmus/test.js";

/** A register or location that a test looks at. */
export interface Item {
  /** As herd7 prints it, but with no brackets round a location. */
  readonly name: string;
  /** Where it is among the run's values. An array has several. */
  readonly positions: readonly number[];
  readonly isArray: boolean;
  readonly bits: number;
  readonly signed: boolean;
  /** For a register, its thread and its place among the thread's registers. */
  readonly rank?: readonly [number, number];
}

export interface LoadedLitmus {
  readonly executable: Executable;
  /** By the name that the test spells. */
  readonly items: ReadonlyMap<string, Item>;
}

export interface LoadOptions {
  readonly model?: string;
  readonly unroll?: number;
  /** The size at which the code accesses a location, where that is not the size of its type. */
  readonly sizes?: ReadonlyMap<string, number>;
}

export type LitmusLoader = (test: LitmusTest, options: LoadOptions) => LoadedLitmus;

export const shownNames = ({ locations, condition }: LitmusTest): Set<string> => namesIn(condition, new Set(locations));
export const observedNames = (test: LitmusTest): string[] => [
  ...(test.filter ? namesIn(test.filter, shownNames(test)) : shownNames(test)),
];

const herdUnroll = 2;
export const unrollOf = (test: LitmusTest, asked = herdUnroll): number => Number(test.info.get("Unroll") ?? asked);

/** `t[1]` as its array and index. */
export function splitElement(name: string): { location: string; index: number | undefined } {
  const open = name.indexOf("[");
  return open < 0
    ? { location: name, index: undefined }
    : { location: name.slice(0, open), index: Number(name.slice(open + 1, -1)) };
}
