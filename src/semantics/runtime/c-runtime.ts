/** The parts of the C library that a lock-free program uses beside its threads. */
import { notModelled } from "../../syntax/diagnostic.js";
import type { Thread } from "../program/thread.js";
import { add, concat, trunc, umin } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";
import type { Routine } from "./routine.js";

const longestCopy = 1 << 16;

/** The offsets and sizes of the aligned words, of at most 8 bytes, that make up a stretch of memory. */
export function wordsOf(thread: Thread, start: Value, length: Value): { offset: Value; size: number }[] {
  const address = Number(thread.resolve(start));
  const total = Number(thread.resolve(length));
  if (total > longestCopy) throw notModelled(`a copy or fill of more than ${longestCopy} bytes`);
  const words: { offset: Value; size: number }[] = [];
  for (let offset = 0; offset < total; offset += words[words.length - 1].size) {
    const size = [8, 4, 2].find((bytes) => offset + bytes <= total && (address + offset) % bytes === 0) ?? 1;
    words.push({ offset: constant(start.width, offset), size });
  }
  return words;
}

export function copyMemory(thread: Thread, to: Value, from: Value, length: Value): Value {
  const words = wordsOf(thread, to, length);
  const values = words.map(({ offset, size }) => thread.read(add(from, offset), size));
  for (const [i, { offset }] of words.entries()) thread.write(add(to, offset), values[i]);
  return to;
}

export function fillMemory(thread: Thread, to: Value, byte: Value, length: Value): Value {
  for (const { offset, size } of wordsOf(thread, to, length)) {
    let value = trunc(byte, 8);
    while (value.width < 8 * size) value = concat(value, value);
    thread.write(add(to, offset), value);
  }
  return to;
}

/** New blocks hold zeros, so `calloc` needs no fill. */
const allocated = (thread: Thread, size: bigint): Value =>
  constant(thread.executable.platform.pointerBits, thread.allocate(Number(size)));

/** Every block starts at a multiple of this. */
const blockAlign = 64;

/** Empty blocks before it bring a block to a larger alignment. */
function alignedBlock(thread: Thread, align: Value, size: Value): Value {
  const bytes = Number(thread.resolve(align));
  if (bytes & (bytes - 1)) throw notModelled(`an allocation with an alignment of ${bytes}`);
  // Blocks of no size follow each other at the least distance.
  if (bytes > blockAlign) while ((thread.allocate(0) + blockAlign) % bytes !== 0);
  return allocated(thread, thread.resolve(size));
}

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
const exit: Routine = {
  parameters: ["i32"],
  run: (thread, [status]) =>
    thread.resolve(status) === 0n ? thread.terminate("process") : thread.trap("it exits with a failure", "assertion"),
};
const free: Routine = {
  parameters: ["word"],
  run: (thread, [block]) => {
    thread.free(block);
    return undefined;
  },
};
const malloc: Routine = {
  parameters: ["word"],
  result: "word",
  run: (thread, [size]) => allocated(thread, thread.resolve(size)),
};

const alignedAlloc: Routine = {
  parameters: ["word", "word"],
  result: "word",
  run: (thread, [align, size]) => alignedBlock(thread, align, size),
};
const rustAlloc: Routine = { ...alignedAlloc, run: (thread, [size, align]) => alignedBlock(thread, align, size) };

export const runtimeRoutines: Readonly<Record<string, Routine>> = {
  malloc,
  calloc: {
    parameters: ["word", "word"],
    result: "word",
    run: (thread, [count, size]) => allocated(thread, thread.resolve(count) * thread.resolve(size)),
  },
  aligned_alloc: alignedAlloc,
  memalign: alignedAlloc,
  posix_memalign: {
    parameters: ["word", "word", "word"],
    result: "i32",
    run: (thread, [result, align, size]) => {
      thread.write(result, alignedBlock(thread, align, size));
      return constant(32, 0);
    },
  },
  free,
  __rust_alloc: rustAlloc,
  __rust_alloc_zeroed: rustAlloc,
  __rust_dealloc: free,
  __rust_realloc: {
    parameters: ["word", "word", "word", "word"],
    result: "word",
    run: (thread, [block, oldSize, align, size]) => {
      const moved = copyMemory(thread, alignedBlock(thread, align, size), block, umin(oldSize, size));
      thread.free(block);
      return moved;
    },
  },
  __rust_no_alloc_shim_is_unstable_v2: { parameters: [], run: () => undefined },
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
  exit,
  _exit: exit,
  _Exit: exit,
};
