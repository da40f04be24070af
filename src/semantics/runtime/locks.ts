/** Mutexes, spin locks, reader-writer locks and the guards of C++'s statics. The first word of each is 0 while it is free. */
import type { Thread } from "../program/thread.js";
import { add, eq, isZero, not, signBit, sub } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";
import { atomicLoad, atomicStore, atomicUpdate, attempt } from "./atomics.js";
import { Errno, int, offsetBy, type Routine, routine } from "./routine.js";

/** What the first word of an object holds once it is destroyed. */
export const destroyed = int(-2);

/** As glibc numbers them. It has the kind after four words of a mutex, or three where pointers have 32 bits. */
const Kind = { plain: 0n, recursive: 1n, checking: 2n } as const;
const kindAt = (thread: Thread, mutex: Value): Value =>
  offsetBy(mutex, thread.executable.platform.pointerBits === 64 ? 16 : 12);
const kindOf = (thread: Thread, mutex: Value): bigint => thread.resolve(thread.read(kindAt(thread, mutex), 4)) & 3n;

/** What a call does if the lock is taken: it waits, fails at once, or fails when its time is up. */
type Patience = "waits" | "tries" | "timed";

const heldAt = (thread: Thread, lock: Value): number => {
  const address = Number(thread.resolve(lock));
  return thread.library.locks.findLastIndex((held) => held.address === address);
};

function hold(thread: Thread, lock: Value, isShared?: boolean): Value {
  const { library } = thread;
  thread.library = { ...library, locks: [...library.locks, { address: Number(thread.resolve(lock)), isShared }] };
  return int(0);
}

function release(thread: Thread, at: number): void {
  thread.library = { ...thread.library, locks: thread.library.locks.toSpliced(at, 1) };
}

export function requireAlive(thread: Thread, word: Value, noun: string): void {
  if (thread.branch(eq(word, destroyed))) thread.fault(`it uses a ${noun} that has been destroyed`);
}

/** A reader-writer lock counts its readers, and is -1 for a writer. */
function acquire(thread: Thread, address: Value, patience: Patience, as: "sole" | "reader" | "writer" = "sole"): Value {
  const isShared = as === "reader";
  const { old, succeeded } = thread.lockOperation(
    () =>
      attempt(thread, { address, order: "acquire" }, 4, {
        allows: (word) => (isShared ? not(signBit(word)) : isZero(word)),
        update: (word) => (isShared ? add(word, int(1)) : int(as === "writer" ? -1 : 1)),
      }),
    patience === "waits" ? undefined : address,
  );
  if (succeeded) return hold(thread, address, isShared);
  requireAlive(thread, old, "lock");
  return patience === "waits" ? thread.block() : int(patience === "tries" ? Errno.busy : Errno.timedOut);
}

export function lockMutex(thread: Thread, mutex: Value, patience: Patience = "waits"): Value {
  const kind = heldAt(thread, mutex) < 0 ? Kind.plain : kindOf(thread, mutex);
  if (kind === Kind.recursive) return hold(thread, mutex);
  return kind === Kind.checking && patience !== "tries" ? int(Errno.deadlock) : acquire(thread, mutex, patience);
}

function unlock(thread: Thread, address: Value): Value {
  const at = heldAt(thread, address);
  if (at < 0) thread.fault("it unlocks a lock that it does not hold");
  release(thread, at);
  if (heldAt(thread, address) < 0)
    thread.lockOperation(() => atomicStore(thread, { address, order: "release" }, int(0)));
  return int(0);
}

export function unlockMutex(thread: Thread, mutex: Value): Value {
  const isChecked =
    heldAt(thread, mutex) < 0 && [Kind.recursive, Kind.checking].some((kind) => kind === kindOf(thread, mutex));
  return isChecked ? int(Errno.notPermitted) : unlock(thread, mutex);
}

function initialise(thread: Thread, lock: Value, kind?: Value): Value {
  thread.write(lock, int(0));
  if (kind) thread.write(kindAt(thread, lock), kind);
  return int(0);
}

const destroy = routine(["word"], (thread, [address]) => {
  const old = atomicUpdate(thread, { address, order: "monotonic" }, 4, () => destroyed);
  requireAlive(thread, old, "lock");
  if (!thread.branch(isZero(old))) thread.fault("it destroys a lock that is in use");
  return int(0);
});

function unlockEither(thread: Thread, address: Value): Value {
  const at = heldAt(thread, address);
  if (!thread.library.locks[at]?.isShared) return unlock(thread, address);
  release(thread, at);
  thread.lockOperation(() => atomicUpdate(thread, { address, order: "release" }, 4, (word) => sub(word, int(1))));
  return int(0);
}

/** The calls that wait, try and time out, by their names' parts. */
const threeWays = (
  name: (way: string) => string,
  lock: (thread: Thread, at: Value, patience: Patience) => Value,
): Record<string, Routine> =>
  Object.fromEntries(
    (
      [
        ["", "waits"],
        ["try", "tries"],
        ["timed", "timed"],
        ["clock", "timed"],
      ] as const
    ).map(([way, patience]) => [name(way), routine(["word"], (thread, [at]) => lock(thread, at, patience))]),
  );

/** C11 has numbers of its own for a busy lock and a timeout. */
export const c11Status = (status: Value): Value =>
  int(status.bits === 0n ? 0 : status.bits === BigInt(Errno.busy) ? 1 : status.bits === BigInt(Errno.timedOut) ? 4 : 2);

/** The first byte of a guard says that its static is ready, and the second is a lock. */
function acquireGuard(thread: Thread, guard: Value): Value {
  const lock = { address: offsetBy(guard, 1), order: "acquire" } as const;
  if (!attempt(thread, lock, 1, { allows: isZero, update: () => constant(8, 1) }).succeeded) thread.block();
  if (thread.branch(isZero(atomicLoad(thread, { address: guard, order: "acquire" }, 1)))) return int(1);
  atomicStore(thread, { ...lock, order: "release" }, constant(8, 0));
  return int(0);
}

function releaseGuard(thread: Thread, guard: Value): Value {
  atomicStore(thread, { address: guard, order: "release" }, constant(8, 1));
  atomicStore(thread, { address: offsetBy(guard, 1), order: "release" }, constant(8, 0));
  return int(0);
}

export const lockRoutines: Readonly<Record<string, Routine>> = {
  ...threeWays((way) => `pthread_mutex_${way}lock`, lockMutex),
  pthread_mutex_unlock: routine(["word"], (thread, [mutex]) => unlockMutex(thread, mutex)),
  pthread_mutex_init: routine(["word", "word"], (thread, [mutex, attributes]) =>
    initialise(thread, mutex, thread.resolve(attributes) === 0n ? int(0) : thread.read(attributes, 4)),
  ),
  pthread_mutex_destroy: destroy,
  pthread_mutexattr_init: routine(["word"], (thread, [attributes]) => initialise(thread, attributes)),
  pthread_mutexattr_settype: routine(["word", "i32"], (thread, [attributes, kind]) => {
    thread.write(attributes, kind);
    return int(0);
  }),
  ...threeWays(
    (way) => `mtx_${way}lock`,
    (thread, mutex, patience) => c11Status(lockMutex(thread, mutex, patience)),
  ),
  mtx_unlock: routine(["word"], (thread, [mutex]) => unlock(thread, mutex)),
  mtx_init: routine(["word", "i32"], (thread, [mutex, type]) =>
    initialise(thread, mutex, int(thread.resolve(type) & 1n)),
  ),
  mtx_destroy: destroy,
  pthread_spin_lock: routine(["word"], (thread, [lock]) => acquire(thread, lock, "waits")),
  pthread_spin_trylock: routine(["word"], (thread, [lock]) => acquire(thread, lock, "tries")),
  pthread_spin_unlock: routine(["word"], (thread, [lock]) => unlock(thread, lock)),
  pthread_spin_init: routine(["word"], (thread, [lock]) => initialise(thread, lock)),
  pthread_spin_destroy: destroy,
  ...threeWays(
    (way) => `pthread_rwlock_${way}rdlock`,
    (thread, lock, patience) => acquire(thread, lock, patience, "reader"),
  ),
  ...threeWays(
    (way) => `pthread_rwlock_${way}wrlock`,
    (thread, lock, patience) => acquire(thread, lock, patience, "writer"),
  ),
  pthread_rwlock_unlock: routine(["word"], (thread, [lock]) => unlockEither(thread, lock)),
  pthread_rwlock_init: routine(["word"], (thread, [lock]) => initialise(thread, lock)),
  pthread_rwlock_destroy: destroy,
  __cxa_guard_acquire: routine(["word"], (thread, [guard]) => acquireGuard(thread, guard)),
  __cxa_guard_release: routine(["word"], (thread, [guard]) => releaseGuard(thread, guard)),
};
