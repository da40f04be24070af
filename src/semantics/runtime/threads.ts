/**
 * POSIX and C11 threads, made of atomics so that they synchronise on every machine. A thread starts when its creator
 * has set one cell, and sets another as it exits.
 */
import type { Executable, ThreadStart } from "../program/executable.js";
import { Plan, threadAt, threadBase, threadCells, threadId } from "../program/image.js";
import type { Call } from "../program/library-state.js";
import type { Thread } from "../program/thread.js";
import { eq, isZero, not, resize, trunc, zext } from "../values/integer.js";
import type { Value } from "../values/value.js";
import { atomicLoad, atomicStore, atomicUpdate } from "./atomics.js";
import { enter, entryAt } from "./exits.js";
import { errnoOf, int, type Routine, routine, word } from "./routine.js";

const cellOf = (thread: Thread, owner: number, cell: keyof typeof threadCells): Value =>
  word(thread, threadBase(owner) + threadCells[cell]);
const isSet = (thread: Thread, address: Value): Value =>
  not(isZero(atomicLoad(thread, { address, order: "acquire" }, 4)));
const set = (thread: Thread, address: Value): void => atomicStore(thread, { address, order: "release" }, int(1));

/** The thread that a write to this address starts, if it does. */
export const threadStartedBy = (address: number): number | undefined =>
  address >= Plan.threads && address === threadBase(threadAt(address)) + threadCells.started
    ? threadAt(address)
    : undefined;

/** Equal for two threads that are to make the same calls. */
export const taskOf = (calls: readonly Call[]): string => calls.map(({ entry, values }) => `${entry} ${values}`).join();

/** The first call is the thread's function. Any other cleans up after it. */
export function spawnedThread(executable: Executable, index: number, calls: readonly Call[]): ThreadStart {
  const [first, ...handlers] = calls;
  const name = [...executable.labels].find(
    ([label, at]) => at === first.entry && executable.image.symbols.has(label),
  )?.[0];
  return {
    name: `${name ?? "thread"}#${index}`,
    task: taskOf(calls),
    start: (thread) => {
      const started = isSet(thread, cellOf(thread, index, "started"));
      thread.dependOn(started);
      thread.assume(started);
      if (handlers.length > 0) thread.library = { ...thread.library, handlers };
      enter(thread, first);
    },
  };
}

export function announceExit(thread: Thread, result: Value | undefined): void {
  const { pointerBits } = thread.executable.platform;
  if (result && (result.bits !== 0n || result.depends))
    thread.write(cellOf(thread, thread.index, "result"), resize(result, pointerBits));
  set(thread, cellOf(thread, thread.index, "exited"));
}

export function startThread(thread: Thread, handle: Value, calls: readonly Call[], isDetached = false): Value {
  const child = thread.spawn(calls);
  thread.write(handle, word(thread, threadId(child)));
  if (isDetached) claim(thread, word(thread, threadId(child)));
  set(thread, cellOf(thread, child, "started"));
  return int(0);
}

const callOf = (thread: Thread, start: Value, argument: Value): Call[] => [
  { entry: entryAt(thread, start), values: [thread.resolve(argument)] },
];

/** Gives the thread's index. */
export function claim(thread: Thread, handle: Value): number {
  const id = Number(thread.resolve(handle));
  const child = threadAt(id);
  if (child < 0 || id !== threadId(child)) thread.fault("it joins or detaches something that is no thread");
  const old = atomicUpdate(thread, { address: cellOf(thread, child, "claimed"), order: "monotonic" }, 4, () => int(1));
  if (!thread.branch(isZero(old))) thread.fault("a thread is joined or detached twice");
  return child;
}

export function joinThread(thread: Thread, handle: Value): number {
  const child = claim(thread, handle);
  if (!thread.branch(isSet(thread, cellOf(thread, child, "exited")))) thread.block();
  return child;
}

/** A thread's result is a word, or has `bits` bits. */
const join = (bits?: number): Routine =>
  routine(["word", "word"], (thread, [handle, resultAt]) => {
    const result = cellOf(thread, joinThread(thread, handle), "result");
    if (thread.resolve(resultAt) !== 0n)
      thread.write(resultAt, trunc(thread.read(result, handle.width / 8), bits ?? handle.width));
    return int(0);
  });

const detach = routine(["word"], (thread, [handle]) => {
  claim(thread, handle);
  return int(0);
});

/** All that is kept of a thread's attributes is whether it starts detached. */
const setDetached = routine(["word", "i32"], (thread, [attributes, state]) => {
  thread.write(attributes, state);
  return int(0);
});

const self: Routine = { parameters: [], result: "word", run: (thread) => word(thread, threadId(thread.index)) };
const equal = routine(["word", "word"], (_, [a, b]) => zext(eq(a, b), 32));

/** Yields and sleeps, and the settings that make no difference to a program's meaning. */
const doNothing = `sched_yield thrd_yield pthread_yield usleep sleep nanosleep thrd_sleep pthread_attr_setstacksize
  pthread_attr_destroy pthread_mutexattr_destroy pthread_condattr_init pthread_condattr_setclock pthread_condattr_destroy
  pthread_rwlockattr_init pthread_rwlockattr_destroy pthread_key_delete tss_delete`.split(/\s+/);

export const threadRoutines: Readonly<Record<string, Routine>> = {
  ...Object.fromEntries(doNothing.map((name) => [name, routine([], () => int(0))])),
  pthread_create: routine(["word", "word", "word", "word"], (thread, [handle, attributes, start, argument]) => {
    const isDetached = thread.resolve(attributes) !== 0n && thread.resolve(thread.read(attributes, 4)) === 1n;
    return startThread(thread, handle, callOf(thread, start, argument), isDetached);
  }),
  pthread_join: join(),
  pthread_detach: detach,
  pthread_exit: { parameters: ["word"], run: (thread, [result]) => thread.terminate("thread", result) },
  pthread_self: self,
  pthread_equal: equal,
  pthread_attr_init: routine(["word"], (thread, [attributes]) => setDetached.run(thread, [attributes, int(0)])),
  pthread_attr_setdetachstate: setDetached,
  thrd_create: routine(["word", "word", "word"], (thread, [handle, start, argument]) =>
    startThread(thread, handle, callOf(thread, start, argument)),
  ),
  thrd_join: join(32),
  thrd_detach: detach,
  thrd_exit: { parameters: ["i32"], run: (thread, [result]) => thread.terminate("thread", result) },
  thrd_current: self,
  thrd_equal: equal,
  __errno_location: { parameters: [], result: "word", run: errnoOf },
};
