/** Time. Between two readings of a clock it stands still or leaps past every deadline, and both are tried. */
import type { Thread } from "../program/thread.js";
import { constant } from "../values/value.js";
import { int, offsetBy, type Routine, routine } from "./routine.js";

const leap = 1_000_000;

export function passTime(thread: Thread): void {
  const { library } = thread;
  if (library.time !== undefined) thread.library = { ...library, time: library.time + leap };
}

/** In seconds. A clock that stands still for ever makes no hang. */
export function now(thread: Thread): number {
  if (thread.library.time === undefined) thread.library = { ...thread.library, time: leap };
  else if (!thread.failsSpuriously()) passTime(thread);
  return thread.library.time ?? 0;
}

/** A routine that stores seconds and their fraction where one of its arguments points. */
const reading = (at: number, result = 0): Routine =>
  routine(at === 0 ? ["word"] : ["i32", "word"], (thread, values) => {
    const { width } = values[at];
    thread.write(values[at], constant(width, now(thread)));
    thread.write(offsetBy(values[at], width / 8), constant(width, 0));
    return int(result);
  });

export const clockRoutines: Readonly<Record<string, Routine>> = {
  clock_gettime: reading(1),
  gettimeofday: reading(0),
  timespec_get: reading(0, 1),
};
