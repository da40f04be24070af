/** Condition variables, futexes, semaphores and barriers. The threads that sleep on an address are a set of bits beside it. */

import { notModelled } from "../../syntax/diagnostic.js";
import type { Ordering } from "../../syntax/ir.js";
import { Plan } from "../program/image.js";
import type { Thread } from "../program/thread.js";
import { add, and, eq, isZero, not, or, slt, sub, ult } from "../values/integer.js";
import { constant, indicesIn, type Value } from "../values/value.js";
import { atomicFence, atomicLoad, atomicStore, atomicUpdate, attempt } from "./atomics.js";
import { passTime } from "./clocks.js";
import { c11Status, destroyed, lockMutex, requireAlive, unlockMutex } from "./locks.js";
import { annexOf, Errno, failure, int, offsetBy, type Routine, routine } from "./routine.js";

interface Queue {
  readonly address: Value;
  readonly order: Ordering;
}

function ownBit({ index }: Thread): Value {
  if (index >= 32) throw notModelled("a wait by a thread past the 32nd");
  return int(2 ** index);
}

const enqueue = (thread: Thread, queue: Queue): Value =>
  thread.lockOperation(() => atomicUpdate(thread, queue, 4, (sleepers) => or(sleepers, ownBit(thread))));

/** Gives the error, or 0 where the thread is woken or wakes for no reason. */
function sleep(thread: Thread, queue: Queue, isTimed: boolean): number {
  const isAsleep = (sleepers: Value): Value => not(isZero(and(sleepers, ownBit(thread))));
  const isSpurious = thread.wakesSpuriously();
  if (isSpurious || (isTimed && thread.choose(2) === 1)) {
    const leave = (): Value => atomicUpdate(thread, queue, 4, (sleepers) => and(sleepers, not(ownBit(thread))));
    thread.assume(isAsleep(thread.lockOperation(leave)));
    if (!isSpurious) passTime(thread);
    return isSpurious ? 0 : Errno.timedOut;
  }
  const sleepsOn = isAsleep(
    atomicLoad(thread, { ...queue, order: queue.order === "monotonic" ? "monotonic" : "acquire" }, 4),
  );
  if (isTimed) thread.assume(not(sleepsOn));
  if (thread.branch(sleepsOn)) thread.block();
  thread.library = { ...thread.library, wakes: thread.library.wakes + 1 };
  return 0;
}

/** Wakes any `most` of the sleepers, and tells how many that is. */
function wake(thread: Thread, queue: Queue, most: number): number {
  let woken = 0;
  atomicUpdate(thread, queue, 4, (old) => {
    const sleepers = [...indicesIn(thread.resolve(old))];
    woken = Math.min(most, sleepers.length);
    for (let i = 0; i < woken; i++)
      sleepers.splice(woken < sleepers.length + i ? thread.choose(sleepers.length) : 0, 1);
    return and(old, int(sleepers.reduce((bits, index) => bits + 2 ** index, 0)));
  });
  return woken;
}

/** A signal orders nothing: the mutex does. */
function conditionAt(thread: Thread, address: Value): Queue {
  requireAlive(thread, atomicLoad(thread, { address, order: "monotonic" }, 4), "condition variable");
  return { address: annexOf(thread, address), order: "monotonic" };
}

export function awaitCondition(thread: Thread, condition: Value, mutex: Value, isTimed = false): Value {
  const queue = conditionAt(thread, condition);
  enqueue(thread, queue);
  if (unlockMutex(thread, mutex).bits !== 0n) thread.fault("it waits with a mutex that it does not hold");
  const status = sleep(thread, queue, isTimed);
  lockMutex(thread, mutex);
  return int(status);
}

const signalling = (most: number): Routine =>
  routine(["word"], (thread, [condition]) => {
    wake(thread, conditionAt(thread, condition), most);
    return int(0);
  });

const waiting = (isTimed: boolean, status = (error: Value): Value => error): Routine =>
  routine(["word", "word"], (thread, [condition, mutex]) => status(awaitCondition(thread, condition, mutex, isTimed)));

const initialising = routine(["word"], (thread, [object]) => {
  thread.write(object, int(0));
  return int(0);
});

const destroying = (noun: string): Routine =>
  routine(["word"], (thread, [address]) => {
    requireAlive(
      thread,
      atomicUpdate(thread, { address, order: "monotonic" }, 4, () => destroyed),
      noun,
    );
    if (!thread.branch(isZero(atomicLoad(thread, { address: annexOf(thread, address), order: "monotonic" }, 4))))
      thread.fault(`it destroys a ${noun} that a thread waits on`);
    return int(0);
  });

/** What Linux's `futex` is numbered as, on the architectures here. */
const futexCalls = [98, 202, 221, 238, 240, 422, 4238, 5194];
const Futex = { wait: 0, wake: 1, waitForBits: 9, wakeForBits: 10, flags: 0x180 } as const;

/**
 * The kernel's queue has a lock, so a waker's earlier store is seen by whoever joins the queue later. A waiter passes a
 * full barrier before the word is compared, which code that counts its waiters relies on.
 */
function futex(thread: Thread, [call, address, operation, value, timeout, , bits]: readonly Value[]): Value {
  if (!futexCalls.includes(Number(thread.resolve(call)))) throw notModelled(`the system call ${thread.resolve(call)}`);
  const command = Number(thread.resolve(operation)) & ~Futex.flags;
  const queue: Queue = { address: annexOf(thread, address), order: "acq_rel" };
  const result = (number: number): Value => constant(address.width, number);
  if (command >= Futex.waitForBits && thread.resolve(bits) !== 0xffff_ffffn)
    throw notModelled("a futex with a set of bits");
  if (command === Futex.wake || command === Futex.wakeForBits)
    return result(wake(thread, queue, Math.max(1, Number(thread.resolve(value)))));
  if (command !== Futex.wait && command !== Futex.waitForBits) throw notModelled(`the futex operation ${command}`);
  // The kernel compares and enqueues in one step, so which it will be is chosen first.
  const sleeps = thread.choose(2) === 0;
  if (sleeps) enqueue(thread, queue);
  atomicFence(thread, "seq_cst");
  const isExpected = eq(atomicLoad(thread, { address, order: "monotonic" }, 4), value);
  thread.assume(sleeps ? isExpected : not(isExpected));
  thread.dependOn(isExpected);
  const error = sleeps ? sleep(thread, queue, thread.resolve(timeout) !== 0n) : Errno.again;
  return error === 0 ? result(0) : failure(thread, error, address.width);
}

const takingToken = (error?: number): Routine =>
  routine(["word"], (thread, [address]) => {
    const { old, succeeded } = attempt(thread, { address, order: "acquire" }, 4, {
      allows: (tokens) => slt(int(0), tokens),
      update: (tokens) => sub(tokens, int(1)),
    });
    if (succeeded) return int(0);
    requireAlive(thread, old, "semaphore");
    return error ? failure(thread, error) : thread.block();
  });

/** The second word of a barrier says how many threads it takes. Beside it is the number of arrivals so far. */
const passBarrier = routine(["word"], (thread, [barrier]) => {
  requireAlive(thread, atomicLoad(thread, { address: barrier, order: "monotonic" }, 4), "barrier");
  const size = Number(thread.resolve(thread.read(offsetBy(barrier, 4), 4)));
  if (size === 0) thread.fault("it waits at a barrier that has not been initialised");
  const address = annexOf(thread, offsetBy(barrier, 4));
  const before = Number(
    thread.resolve(atomicUpdate(thread, { address, order: "acq_rel" }, 4, (old) => add(old, int(1)))),
  );
  const missing = size - 1 - (before % size);
  if (missing === 0) return int(-1);
  const arrivals = atomicLoad(thread, { address, order: "acquire" }, 4);
  return thread.branch(ult(arrivals, int(before + 1 + missing))) ? thread.block() : int(0);
});

const [signal, broadcast] = [signalling(1), signalling(Number.POSITIVE_INFINITY)];
const destroyCondition = destroying("condition variable");

export const waitingRoutines: Readonly<Record<string, Routine>> = {
  pthread_cond_init: initialising,
  pthread_cond_wait: waiting(false),
  pthread_cond_timedwait: waiting(true),
  pthread_cond_clockwait: waiting(true),
  pthread_cond_signal: signal,
  pthread_cond_broadcast: broadcast,
  pthread_cond_destroy: destroyCondition,
  cnd_init: initialising,
  cnd_wait: waiting(false),
  cnd_timedwait: waiting(true, c11Status),
  cnd_signal: signal,
  cnd_broadcast: broadcast,
  cnd_destroy: destroyCondition,
  syscall: {
    parameters: ["word", "word", "i32", "i32", "word", "word", "i32"],
    required: 4,
    result: "word",
    run: futex,
  },
  sem_init: routine(["word", "i32", "i32"], (thread, [semaphore, , tokens]) => {
    thread.write(semaphore, tokens);
    return int(0);
  }),
  sem_wait: takingToken(),
  sem_trywait: takingToken(Errno.again),
  sem_timedwait: takingToken(Errno.timedOut),
  sem_post: routine(["word"], (thread, [address]) => {
    requireAlive(
      thread,
      atomicUpdate(thread, { address, order: "release" }, 4, (old) => add(old, int(1))),
      "semaphore",
    );
    return int(0);
  }),
  sem_getvalue: routine(["word", "word"], (thread, [address, result]) => {
    thread.write(result, atomicLoad(thread, { address, order: "monotonic" }, 4));
    return int(0);
  }),
  sem_destroy: destroying("semaphore"),
  pthread_barrier_init: routine(["word", "word", "i32"], (thread, [barrier, , size]) => {
    if (thread.resolve(size) === 0n) return int(Errno.invalid);
    // Only a global is known to start as zeros. Other memory may hold a barrier whose life has ended.
    const isInUse = (): Value =>
      and(not(isZero(thread.read(offsetBy(barrier, 4), 4))), not(eq(thread.read(barrier, 4), destroyed)));
    if (thread.resolve(barrier) < Plan.threads && thread.branch(isInUse()))
      thread.fault("it initialises a barrier twice");
    thread.write(barrier, int(0));
    thread.write(offsetBy(barrier, 4), size);
    atomicStore(thread, { address: annexOf(thread, offsetBy(barrier, 4)), order: "monotonic" }, int(0));
    return int(0);
  }),
  pthread_barrier_wait: passBarrier,
  pthread_barrier_destroy: destroying("barrier"),
};
