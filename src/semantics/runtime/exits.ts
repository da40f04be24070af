/** What a thread runs before and after its function: the constructors of globals, destructors and exit handlers. */
import { notModelled } from "../../syntax/diagnostic.js";
import { instructionAt } from "../program/image.js";
import type { Call } from "../program/library-state.js";
import type { Thread } from "../program/thread.js";
import { add, zext } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";
import { atomicUpdate } from "./atomics.js";
import { annexOf, int, type Routine, routine, word } from "./routine.js";

/** The first instruction of the function that a pointer names. */
export function entryAt(thread: Thread, pointer: Value): number {
  const { entryAt: own = instructionAt } = thread.executable.platform;
  return own(Number(thread.resolve(pointer)));
}

export function enter(thread: Thread, { entry, values }: Call): void {
  const { platform } = thread.executable;
  platform.enter(
    thread,
    entry,
    values.map((bits) => constant(platform.pointerBits, bits)),
  );
}

/** Starts a thread in the first of some calls, and leaves the others pending. */
export function enterFirst(thread: Thread, [first, ...pending]: readonly Call[]): void {
  if (pending.length > 0) thread.library = { ...thread.library, pending };
  enter(thread, first);
}

/** What a thread whose outermost function has returned calls next, if anything. */
export function nextCall(thread: Thread, value: Value | undefined): Call | undefined {
  const { library } = thread;
  const { pending, handlers, specific, result = { value } } = library;
  if (pending.length > 0) thread.library = { ...library, pending: pending.slice(1) };
  else if (handlers.length > 0) thread.library = { ...library, handlers: handlers.slice(0, -1), result };
  if (pending.length + handlers.length > 0) return pending[0] ?? handlers.at(-1);
  // The end of the process destroys no thread-specific data.
  for (const [key, { value: data, destructor }] of thread.index === 0 ? [] : specific) {
    if (destructor === undefined || data === 0n) continue;
    thread.library = { ...library, specific: new Map(specific).set(key, { value: 0n, destructor }), result };
    return { entry: destructor, values: [data] };
  }
  return undefined;
}

export function requireNoHandlers({ library }: Thread): void {
  if (library.handlers.length > 0) throw notModelled("a call of exit while destructors or exit handlers are due");
}

const registering = (isForProcess: boolean): Routine => ({
  ...routine(["word", "word"], (thread, [handler, argument]) => {
    const { library } = thread;
    const call = { entry: entryAt(thread, handler), values: [thread.resolve(argument)] };
    if (isForProcess && thread.index > 0) thread.note("an exit handler that a thread registers is not run");
    // The library's own destructors do nothing that a program can see.
    else if (thread.executable.code[call.entry]) thread.library = { ...library, handlers: [...library.handlers, call] };
    return int(0);
  }),
  required: 1,
});

/** Keys are counted beside the address 0, and each one's destructor is beside its number. */
const createKey = routine(["word", "word"], (thread, [result, destructor]) => {
  const count = { address: annexOf(thread, word(thread, 0)), order: "monotonic" } as const;
  const key = add(
    atomicUpdate(thread, count, 4, (old) => add(old, int(1))),
    int(1),
  );
  thread.write(annexOf(thread, key), zext(destructor, 64));
  thread.write(result, key);
  return int(0);
});

const setSpecific = routine(["i32", "word"], (thread, [key, value]) => {
  const pointer = thread.read(annexOf(thread, key), 8);
  const destructor = thread.resolve(pointer) === 0n ? undefined : entryAt(thread, pointer);
  const specific = new Map(thread.library.specific).set(thread.resolve(key), {
    value: thread.resolve(value),
    destructor,
  });
  thread.library = { ...thread.library, specific };
  return int(0);
});

const getSpecific: Routine = {
  parameters: ["i32"],
  result: "word",
  run: (thread, [key]) => word(thread, thread.library.specific.get(thread.resolve(key))?.value ?? 0),
};

export const exitRoutines: Readonly<Record<string, Routine>> = {
  atexit: registering(true),
  __cxa_atexit: registering(true),
  __cxa_thread_atexit: registering(false),
  __cxa_thread_atexit_impl: registering(false),
  pthread_key_create: createKey,
  pthread_setspecific: setSpecific,
  pthread_getspecific: getSpecific,
  tss_create: createKey,
  tss_set: setSpecific,
  tss_get: getSpecific,
};
