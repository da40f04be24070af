/** A litmus test made ready to run, in assembly or in C. */
import type { CatModel } from "../../semantics/cat/model.js";
import type { Executable } from "../../semantics/program/executable.js";
import type { Platform, Runnable } from "../../semantics/program/thread.js";
import { namesIn } from "../../syntax/condition.js";
import { notModelled } from "../../syntax/diagnostic.js";
import type { Limits } from "../../syntax/limits.js";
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
  readonly model?: string | CatModel;
  readonly limits?: Limits;
  readonly unroll?: number;
  /** The size at which the code accesses a location, where that is not the size of its type. */
  readonly sizes?: ReadonlyMap<string, number>;
}

export type LitmusLoader = (test: LitmusTest, options: LoadOptions) => LoadedLitmus;

export const shownNames = ({ locations, condition }: LitmusTest): Set<string> => namesIn(condition, new Set(locations));
export const observedNames = (test: LitmusTest): string[] => [
  ...(test.filter ? namesIn(test.filter, shownNames(test)) : shownNames(test)),
];

export const threadEnd: Runnable = { run: (thread) => thread.finish(), text: () => "end of the thread" };

function noLibrary(): never {
  throw notModelled("a call in a litmus test");
}

export const platformOf = (pointerBits: number): Platform => ({ pointerBits, access: noLibrary, enter: noLibrary });

/** Whether tests in C are in the kernel's dialect, whose operations and tags the model's files define. */
export const hasKernelDialect = (model: LoadOptions["model"]): model is CatModel =>
  typeof model === "object" && (model.files.macros ?? model.files.bell) !== undefined;

const herdUnroll = 2;
export const unrollOf = (test: LitmusTest, asked = herdUnroll): number => Number(test.info.get("Unroll") ?? asked);

/** `t[1]` as its array and index. */
export function splitElement(name: string): { location: string; index: number | undefined } {
  const open = name.indexOf("[");
  return open < 0
    ? { location: name, index: undefined }
    : { location: name.slice(0, open), index: Number(name.slice(open + 1, -1)) };
}
