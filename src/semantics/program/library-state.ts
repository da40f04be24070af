/** What the thread library knows of one thread, and no other thread can see. It is never changed in place. */
import type { Value } from "../values/value.js";

/** A call that the library makes once the thread's function has returned. */
export interface Call {
  readonly entry: number;
  readonly values: readonly bigint[];
}

export interface LibraryState {
  /** Each time that a lock is taken has an object of its own, the latest last. */
  readonly locks: readonly { readonly address: number; readonly isShared?: boolean }[];
  /** How often another thread has woken it. */
  readonly wakes: number;
  /** In seconds, once it has read a clock. */
  readonly time: number | undefined;
  /** Its thread-specific data, by key. */
  readonly specific: ReadonlyMap<bigint, { readonly value: bigint; readonly destructor: number | undefined }>;
  /** The constructors of globals that are still to run, and then the thread's own function. */
  readonly pending: readonly Call[];
  /** The destructors and exit handlers, of which the last runs first. */
  readonly handlers: readonly Call[];
  /** What its function has returned, while those run. */
  readonly result: { readonly value: Value | undefined } | undefined;
}

export const freshLibrary: LibraryState = {
  locks: [],
  wakes: 0,
  time: undefined,
  specific: new Map(),
  pending: [],
  handlers: [],
  result: undefined,
};

/** A thread that has given up a lock and taken it again is not as it was, since others have had their turn. */
export const isSameLibrary = (a: LibraryState, b: LibraryState): boolean =>
  a === b ||
  (a.locks.length === b.locks.length &&
    a.locks.every((lock, i) => lock === b.locks[i]) &&
    (["wakes", "time", "specific", "pending", "handlers"] as const).every((part) => a[part] === b[part]));
