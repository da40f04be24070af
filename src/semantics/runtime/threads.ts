/**
 * POSIX and C11 threads and locks, made of atomics so that they synchronise on every machine. A thread starts when its
 * creator has set one cell, and sets another as it exits.
 */
import { notModelled } from "../../syntax/diagnostic.js";
import type { Executable, ThreadStart } from "../program/executable.js";
import { instructionAt, Plan, threadAt, threadBase, threadId } from "../program/image.js";
import type { Thread } from "../program/thread.js";
import { eq, isZero, not, resize, trunc, zext } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";
import { atomicCompareExchange, atomicLoad, atomicStore } from "./atomics.js";
import type { Routine, Scalar } from "./routine.js";

/** The start of each thread's heap holds its cells. */
const cells = { started: 0, exited: 16, result: 32 } as const;

const word = (thread: Thread, value: number | bigint): Value => constant(thread.executable.platform.pointerBits, value);
const cellOf = (thread: Thread, owner: number, cell: keyof typeof cells): Value =>
  word(thread, threadBase(owner) + cells[cell]);
const success = constant(32, 0);
const isSet = (thread: Thread, address: Value): Value =>
  not(isZero(atomicLoad(thread, { address, order: "acquire" }, 4)));
const set = (thread: Thread, address: Value): void =>
  atomicStore(thread, { address, order: "release" }, constant(32, 1));

/** The thread that a write to this address starts, if it does. */
export const threadStartedBy = (address: number): number | undefined =>
  address >= Plan.threads && address === threadBase(threadAt(address)) + cells.started ? threadAt(address) : undefined;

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
  if (result && (result.bits !== 0n || result.depends))
    thread.write(cellOf(thread, thread.index, "result"), resize(result, pointerBits));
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

const doesNothing = (...parameters: Routine["parameters"]): Routine => ({
  parameters,
  result: "i32",
  run: () => success,
});

function create(thread: Thread, handle: Value, start: Value, argument: Value): Value {
  const address = Number(thread.resolve(start));
  const { entryAt = instructionAt } = thread.executable.platform;
  const child = thread.spawn(entryAt(address), thread.resolve(argument));
  thread.write(handle, word(thread, threadId(child)));
  set(thread, cellOf(thread, child, "started"));
  return success;
}

/** A thread's result is a word, or has `bits` bits. */
const join = (bits?: number): Routine => ({
  parameters: ["word", "word"],
  result: "i32",
  run: (thread, [handle, resultAt]) => {
    const id = Number(thread.resolve(handle));
    const child = threadAt(id);
    if (child < 0 || id !== threadId(child)) thread.fault("it joins something that is no thread");
    if (!thread.branch(isSet(thread, cellOf(thread, child, "exited")))) thread.block();
    if (thread.resolve(resultAt) !== 0n)
      thread.write(
        resultAt,
        trunc(thread.read(cellOf(thread, child, "result"), handle.width / 8), bits ?? handle.width),
      );
    return success;
  },
});

const self: Routine = { parameters: [], result: "word", run: (thread) => word(thread, threadId(thread.index)) };
const equal: Routine = { parameters: ["word", "word"], result: "i32", run: (_, [a, b]) => zext(eq(a, b), 32) };

/** A kind of zero is the plain lock, which a thread cannot take twice. */
const initialise = (kind: Scalar, others?: string): Routine => ({
  parameters: ["word", kind],
  result: "i32",
  run: (thread, [lock, given]) => {
    if (others && thread.resolve(given) !== 0n) throw notModelled(others);
    thread.write(lock, constant(32, 0));
    return success;
  },
});
const lock: Routine = {
  parameters: ["word"],
  result: "i32",
  run: (thread, [mutex]) => (tryLock(thread, mutex) ? success : thread.block()),
};
const trying = (busy: number): Routine => ({
  parameters: ["word"],
  result: "i32",
  run: (thread, [mutex]) => (tryLock(thread, mutex) ? success : constant(32, busy)),
});
const unlock: Routine = {
  parameters: ["word"],
  result: "i32",
  run: (thread, [address]) => {
    atomicStore(thread, { address, order: "release" }, constant(32, 0));
    return success;
  },
};

/** `EBUSY` and `thrd_busy`, as glibc has them. */
const [posixBusy, c11Busy] = [16, 1];

export const threadRoutines: Readonly<Record<string, Routine>> = {
  pthread_create: {
    parameters: ["word", "word", "word", "word"],
    result: "i32",
    run: (thread, [handle, , start, argument]) => create(thread, handle, start, argument),
  },
  pthread_join: join(),
  pthread_exit: { parameters: ["word"], run: (thread, [result]) => thread.terminate("thread", result) },
  pthread_self: self,
  pthread_equal: equal,
  pthread_detach: doesNothing("word"),
  pthread_attr_init: doesNothing("word"),
  pthread_attr_setdetachstate: doesNothing("word", "i32"),
  pthread_attr_setstacksize: doesNothing("word", "word"),
  pthread_attr_destroy: doesNothing("word"),
  pthread_mutex_init: initialise("word", "a mutex with attributes"),
  pthread_mutex_lock: lock,
  pthread_mutex_trylock: trying(posixBusy),
  pthread_mutex_unlock: unlock,
  pthread_mutex_destroy: doesNothing("word"),
  pthread_spin_init: initialise("i32"),
  pthread_spin_lock: lock,
  pthread_spin_trylock: trying(posixBusy),
  pthread_spin_unlock: unlock,
  pthread_spin_destroy: doesNothing("word"),
  thrd_create: {
    parameters: ["word", "word", "word"],
    result: "i32",
    run: (thread, [handle, start, argument]) => create(thread, handle, start, argument),
  },
  thrd_join: join(32),
  thrd_exit: { parameters: ["i32"], run: (thread, [result]) => thread.terminate("thread", result) },
  thrd_current: self,
  thrd_equal: equal,
  thrd_detach: doesNothing("word"),
  thrd_sleep: doesNothing("word", "word"),
  mtx_init: initialise("i32", "a recursive or timed mutex"),
  mtx_lock: lock,
  mtx_trylock: trying(c11Busy),
  mtx_unlock: unlock,
  mtx_destroy: doesNothing("word"),
  sched_yield: doesNothing(),
  thrd_yield: doesNothing(),
  usleep: doesNothing("i32"),
  sleep: doesNothing("i32"),
  nanosleep: doesNothing("word", "word"),
};
