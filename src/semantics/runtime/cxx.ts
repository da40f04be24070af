/** What libstdc++ exports for threads and `new`. These names are fixed by the Itanium ABI and the library's own. */
import { notModelled } from "../../syntax/diagnostic.js";
import type { Thread } from "../program/thread.js";
import { constant, type Value } from "../values/value.js";
import { now } from "./clocks.js";
import { entryAt } from "./exits.js";
import { free, malloc, sizeThenAlign } from "./heap.js";
import { int, offsetBy, type Routine, routine, word } from "./routine.js";
import { claim, joinThread, startThread } from "./threads.js";
import { awaitCondition, waitingRoutines } from "./waiting.js";

const pointerAt = (thread: Thread, address: Value, words = 0): Value =>
  thread.read(offsetBy(address, (words * address.width) / 8), address.width / 8);

/** The thread takes over an object whose second virtual function deletes it, and whose third runs it. */
const start = routine(["word", "word"], (thread, [handle, owner]) => {
  const state = pointerAt(thread, owner);
  thread.write(owner, word(thread, 0));
  const functions = pointerAt(thread, state);
  const values = [thread.resolve(state)];
  return startThread(
    thread,
    handle,
    [2, 1].map((slot) => ({ entry: entryAt(thread, pointerAt(thread, functions, slot)), values })),
  );
});

const givingUp = (action: (thread: Thread, id: Value) => void): Routine =>
  routine(["word"], (thread, [handle]) => {
    const id = pointerAt(thread, handle);
    if (thread.resolve(id) === 0n) thread.trap("it joins or detaches a std::thread that is not joinable");
    action(thread, id);
    thread.write(handle, word(thread, 0));
    return int(0);
  });

const stops = (cause: string): Routine => ({ parameters: [], run: (thread) => thread.trap(cause) });
const givesItself: Routine = { parameters: ["word"], result: "word", run: (_, [object]) => object };
const throws: Routine = {
  parameters: [],
  run: () => {
    throw notModelled("throwing an exception");
  },
};

const routines: readonly (readonly [RegExp, Routine])[] = [
  [/^_Zn[wa][mj](RKSt9nothrow_t)?$/, malloc],
  [/^_Zn[wa][mj]St11align_val_t/, sizeThenAlign],
  [/^_Zd[la]Pv/, free],
  [/^_ZNSt6thread15_M_start_threadESt10unique_ptr/, start],
  [/^_ZNSt6thread4joinEv$/, givingUp(joinThread)],
  [/^_ZNSt6thread6detachEv$/, givingUp(claim)],
  [/^_ZNSt6thread20hardware_concurrencyEv$/, routine([], () => int(2))],
  [/^_ZNSt18condition_variableC[12]Ev$/, waitingRoutines.pthread_cond_init],
  [/^_ZNSt18condition_variableD[12]Ev$/, waitingRoutines.pthread_cond_destroy],
  [/^_ZNSt18condition_variable10notify_oneEv$/, waitingRoutines.pthread_cond_signal],
  [/^_ZNSt18condition_variable10notify_allEv$/, waitingRoutines.pthread_cond_broadcast],
  [
    /^_ZNSt18condition_variable4waitE/,
    routine(["word", "word"], (thread, [condition, lock]) =>
      awaitCondition(thread, condition, pointerAt(thread, lock)),
    ),
  ],
  [
    /^_ZNSt6chrono3_V212(steady|system)_clock3nowEv$/,
    { parameters: [], result: "i64", run: (thread) => constant(64, BigInt(now(thread)) * 1_000_000_000n) },
  ],
  [/^_ZSt9terminatev$/, stops("it calls std::terminate")],
  [/^__cxa_pure_virtual$/, stops("it calls a pure virtual function")],
  [
    /^_ZSt21__glibcxx_assert_fail/,
    { parameters: [], run: (thread) => thread.trap("an assertion of the C++ library fails", "assertion") },
  ],
  [/^_ZSt\d+__throw_|^__cxa_(allocate_exception|throw|rethrow)$|^__gxx_personality/, throws],
  // Empty constructors and destructors, and the output streams.
  [/^_ZNSt6thread6_StateD[12]Ev$|^_ZNSt8ios_base4Init[CD]1Ev$|^_ZNSaIcE[CD][12]E/, givesItself],
  [/^_ZNSo(ls|9_M_insert|5flush)|^_ZSt(ls|4endl|5flush|16__ostream_insert)I/, givesItself],
];

export const cxxRoutine = (name: string): Routine | undefined =>
  /^(_Z|__cxa_|__gxx_)/.test(name) ? routines.find(([pattern]) => pattern.test(name))?.[1] : undefined;
