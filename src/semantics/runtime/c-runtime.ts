/** The parts of the C library that a lock-free program uses beside its threads. */

import { freshLibrary } from "../program/library-state.js";
import type { Thread } from "../program/thread.js";
import { constant, type Value } from "../values/value.js";
import { requireNoHandlers } from "./exits.js";
import { copyMemory, fillMemory } from "./memory.js";
import type { Routine } from "./routine.js";

function stringAt(thread: Thread, pointer: Value): string {
  const { image } = thread.executable;
  let text = "";
  for (let at = Number(thread.resolve(pointer)); text.length < 200 && image.load(at, 1) !== 0n; at++) {
    text += String.fromCharCode(Number(image.load(at, 1)));
  }
  return text;
}

const copy: Routine = {
  parameters: ["word", "word", "word"],
  result: "word",
  run: (thread, [to, from, length]) => copyMemory(thread, to, from, length),
};
const fill: Routine = {
  parameters: ["word", "i32", "word"],
  result: "word",
  run: (thread, [to, byte, length]) => fillMemory(thread, to, byte, length),
};
const output: Routine = { parameters: [], result: "i32", run: () => constant(32, 0) };
const aborts = (cause: string): Routine => ({ parameters: [], run: (thread) => thread.trap(cause) });
const failedAssertion: Routine = {
  parameters: ["word"],
  run: (thread, [text]) => thread.trap(`the assertion ${stringAt(thread, text)} fails`, "assertion"),
};
const exiting = (runsHandlers: boolean): Routine => ({
  parameters: ["i32"],
  run: (thread, [status]) => {
    if (thread.resolve(status) !== 0n) thread.trap("it exits with a failure", "assertion");
    if (runsHandlers) requireNoHandlers(thread);
    thread.library = freshLibrary;
    return thread.terminate("process");
  },
});

export const runtimeRoutines: Readonly<Record<string, Routine>> = {
  memcpy: copy,
  memmove: copy,
  __memcpy_chk: copy,
  memset: fill,
  __memset_chk: fill,
  printf: output,
  __printf_chk: output,
  fprintf: output,
  __fprintf_chk: output,
  puts: output,
  fputs: output,
  putchar: output,
  putc: output,
  fputc: output,
  perror: output,
  fwrite: output,
  fflush: output,
  __assert_fail: failedAssertion,
  _assert: failedAssertion,
  abort: aborts("it calls abort"),
  __stack_chk_fail: aborts("the stack protector fails"),
  __stack_chk_fail_local: aborts("the stack protector fails"),
  exit: exiting(true),
  _exit: exiting(false),
  _Exit: exiting(false),
};
