import { arithmeticHelper } from "./arithmetic.js";
import { runtimeRoutines } from "./c-runtime.js";
import { clockRoutines } from "./clocks.js";
import { cxxRoutine } from "./cxx.js";
import { exitRoutines } from "./exits.js";
import { heapRoutines } from "./heap.js";
import { atomicHelper } from "./libatomic.js";
import { lockRoutines } from "./locks.js";
import type { Routine } from "./routine.js";
import { stringRoutines } from "./strings.js";
import { threadRoutines } from "./threads.js";
import { verifierRoutines } from "./verifier.js";
import { waitingRoutines } from "./waiting.js";

/** Rust's ways to panic, in either of its manglings. A panic is a failed assertion. */
const rustPanic = /^_(?:ZN|R).*(?:4core|3std|5alloc).*(?:9panicking|panic_|_fail|handle_alloc_error|handle_error)/;
const panic: Routine = { parameters: [], run: (thread) => thread.trap("it panics", "assertion") };

const tables = [
  threadRoutines,
  lockRoutines,
  waitingRoutines,
  exitRoutines,
  clockRoutines,
  heapRoutines,
  runtimeRoutines,
  stringRoutines,
  verifierRoutines,
];

/** The model of a function that a program calls but does not define. A caller refuses any other by name. */
export function findRoutine(name: string): Routine | undefined {
  const plain = /^_R.*?\d+_?(__rust_\w+)$/.exec(name)?.[1] ?? name;
  const table = tables.find((routines) => Object.hasOwn(routines, plain));
  return (
    table?.[plain] ??
    cxxRoutine(name) ??
    atomicHelper(name) ??
    arithmeticHelper(name) ??
    (name === "__rust_panic" || rustPanic.test(name) ? panic : undefined)
  );
}
