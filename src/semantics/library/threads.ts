/**
 * POSIX threads and mutexes, made of atomics so that they synchronise on every machine. A thread starts when its
 * creator has set one cell, and sets another as it exits. A `pthread_t` is the thread's index.
 */
import { notModelled } from "../../syntax/diagnostic.js";
import type { Executable, ThreadStart } from "../executable.js";
import { instructionAt, threadAt, threadBase } from "../image.js";
import { isZero, not, resize } from "../integer.js";
import type { Thread } from "../thread.js";
import { constant, type Value } from "../value.js";
import { atomicCompareExchange, atomicLoad, atomicStore } from "./atomics.js";
import type { Routine } from "./routine.js";

const cells = { started: 0, exited: 16, result: 32 } as const;
/** The start of each thread's heap holds its cells. */
export const threadLibrarySize = 0x1000;
export const isThreadLibraryCell = (address: number): boolean =>
  address - threadBase(threadAt(address)) < threadLibrarySize;

const word = (thread: Thread, value: number | bigint): Value => constant(thread.executable.platform.pointerBits, value);
const cellOf = (thread: Thread, owner: number, cell: keyof typeof cells): Value =>
  word(thread, threadBase(owner) + cells[cell]);
const success = constant(32, 0);
const isSet = (thread: Thread, address: Value): Value =>
  not(isZero(atomicLoad(thread, { address, order: "acquire" }, 4)));
const set = (thread: Thread, address: Value): void =>
  atomicStore(thread, { address, order: "release" }, constant(32, 1));

export function spawnedThread(executable: Executable, index: number, entry: number, argument: bigint): ThreadStart {
  const name = [...executable.labels].find(([label, at]) => at === entry && executable.image.symbols.has(label))?.[0];
  return {
    name: `${name ?? "thread"}#${index}`,
    start: (thread) => {
      const started = isSet(thread, cellOf(thread, index, "started"));
      thread.dependOn(started);
      thread.assume(started);
      executable.platform.enter(thread, entry, [word(thread, argument)]);
    },
  };
}

export function announceExit(thread: Thread, result: Value | undefined): void {
  const { pointerBits } = thread.executable.platform;
  const isExact = result !== undefined && result.counter === undefined && result.bits !== 0n;
  if (isExact) thread.write(cellOf(thread, thread.index, "result"), resize(result, pointerBits));
  set(thread, cellOf(thread, thread.index, "exited"));
}

/** The first four bytes of a mutex are 0 while it is free. */
function tryLock(thread: Thread, address: Value): boolean {
  const attempt = {
    address,
    expected: constant(32, 0),
    desired: constant(32, 1),
    order: "acquire",
    failureOrder: "monotonic",
  } as const;
  return thread.branch(atomicCompareExchange(thread, attempt).stored);
}

const busy = constant(32, 16);
const doesNothing = (...parameters: Routine["parameters"]): Routine => ({
  parameters,
  result: "i32",
  run: () => success,
});

export const threadRoutines: Readonly<Record<string, Routine>> = {
  pthread_create: {
    parameters: ["word", "word", "word", "word"],
    result: "i32",
    run: (thread, [handle, , start, argument]) => {
      const address = Number(thread.resolve(start));
      const { entryAt = instructionAt } = thread.executable.platform;
      const child = thread.spawn(entryAt(address), thread.resolve(argument));
      thread.write(handle, word(thread, child));
      set(thread, cellOf(thread, child, "started"));
      return success;
    },
  },
  pthread_join: {
    parameters: ["word", "word"],
    result: "i32",
    run: (thread, [handle, resultAt]) => {
      const child = Number(thread.resolve(handle));
      if (!thread.branch(isSet(thread, cellOf(thread, child, "exited")))) thread.block();
      if (thread.resolve(resultAt) !== 0n)
        thread.write(resultAt, thread.read(cellOf(thread, child, "result"), handle.width / 8));
      return success;
    },
  },
  pthread_exit: { parameters: ["word"], run: (thread, [result]) => thread.exit(result) },
  pthread_self: { parameters: [], result: "word", run: (thread) => word(thread, thread.index) },
  pthread_mutex_init: {
    parameters: ["word", "word"],
    result: "i32",
    run: (thread, [mutex, attributes]) => {
      if (thread.resolve(attributes) !== 0n) throw notModelled("a mutex with attributes");
      thread.write(mutex, constant(32, 0));
      return success;
    },
  },
  pthread_mutex_lock: {
    parameters: ["word"],
    result: "i32",
    run: (thread, [mutex]) => (tryLock(thread, mutex) ? success : thread.block()),
  },
  pthread_mutex_trylock: {
    parameters: ["word"],
    result: "i32",
    run: (thread, [mutex]) => (tryLock(thread, mutex) ? success : busy),
  },
  pthread_mutex_unlock: {
    parameters: ["word"],
    result: "i32",
    run: (thread, [address]) => {
      atomicStore(thread, { address, order: "release" }, constant(32, 0));
      return success;
    },
  },
  pthread_mutex_destroy: doesNothing("word"),
  pthread_detach: doesNothing("word"),
  sched_yield: doesNothing(),
  thrd_yield: doesNothing(),
  usleep: doesNothing("i32"),
  sleep: doesNothing("i32"),
  nanosleep: doesNothing("word", "word"),
};
