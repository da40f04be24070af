/** `malloc` and its kin. With `--reuse-heap` each freed block is put on offer, and an allocation may take any that fits. */
import { notModelled } from "../../syntax/diagnostic.js";
import { alignUp } from "../../syntax/layout.js";
import type { Thread } from "../program/thread.js";
import { add, eq, isZero, not, umin, zext } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";
import { type AtomicAccess, atomicLoad, atomicStore, atomicUpdate } from "./atomics.js";
import { copyMemory, fillMemory } from "./memory.js";
import { annexOf, int, offsetBy, type Routine, routine, word } from "./routine.js";

/** Offer 0 counts the others. They are beside addresses that no object has. */
const offer = (thread: Thread, number: bigint, order: AtomicAccess["order"]): AtomicAccess => ({
  address: annexOf(thread, int(0x1_0000n + number)),
  order,
});
const sizeOfBlock = (thread: Thread, block: Value): AtomicAccess => ({
  address: annexOf(thread, offsetBy(block, 1)),
  order: "monotonic",
});

/** As C11 7.22.3 says, freeing a block synchronises with its next allocation. */
function takeOffer(thread: Thread, sizeClass: Value): number {
  const count = atomicLoad(thread, offer(thread, 0n, "monotonic"), 4);
  thread.assume(not(isZero(count)));
  const number = BigInt(1 + thread.choose(Number(thread.resolve(count))));
  const block = atomicUpdate(thread, offer(thread, number, "acquire"), 8, () => constant(64, 0));
  thread.assume(not(isZero(block)));
  thread.assume(eq(atomicLoad(thread, sizeOfBlock(thread, block), 4), sizeClass));
  return Number(thread.resolve(block));
}

function allocate(thread: Thread, bytes: Value | bigint, isZeroed = false): Value {
  const size = Number(typeof bytes === "bigint" ? bytes : thread.resolve(bytes));
  if (!thread.executable.reusesHeap) return word(thread, thread.allocate(size, { isZeroed }));
  const sizeClass = int(alignUp(size, 16));
  const at = thread.choose(2) === 1 ? takeOffer(thread, sizeClass) : undefined;
  const block = word(thread, thread.allocate(size, { isZeroed, at }));
  if (at === undefined) atomicStore(thread, sizeOfBlock(thread, block), sizeClass);
  return at !== undefined && isZeroed ? fillMemory(thread, block, constant(8, 0), word(thread, size)) : block;
}

function freeBlock(thread: Thread, block: Value): undefined {
  thread.free(block);
  if (!thread.executable.reusesHeap || thread.resolve(block) === 0n) return;
  const before = atomicUpdate(thread, offer(thread, 0n, "monotonic"), 4, (old) => add(old, int(1)));
  atomicStore(thread, offer(thread, thread.resolve(before) + 1n, "release"), zext(block, 64));
}

/** Every block starts at a multiple of this. */
const blockAlign = 64;

/** Empty blocks before it bring a block to a larger alignment. */
function allocateAligned(thread: Thread, align: Value, size: Value, isZeroed = false): Value {
  const bytes = Number(thread.resolve(align));
  if (bytes & (bytes - 1)) throw notModelled(`an allocation with an alignment of ${bytes}`);
  if (bytes <= blockAlign) return allocate(thread, size, isZeroed);
  // Blocks of no size follow each other at the least distance.
  while ((thread.allocate(0, { isZeroed }) + blockAlign) % bytes !== 0);
  return word(thread, thread.allocate(Number(thread.resolve(size)), { isZeroed }));
}

const allocating = (count: number, run: Routine["run"]): Routine => ({
  parameters: new Array(count).fill("word"),
  result: "word",
  run,
});

export const malloc = allocating(1, (thread, [size]) => allocate(thread, size));
export const free: Routine = { parameters: ["word"], run: (thread, [block]) => freeBlock(thread, block) };
export const sizeThenAlign = allocating(2, (thread, [size, align]) => allocateAligned(thread, align, size));
const alignThenSize = allocating(2, (thread, [align, size]) => allocateAligned(thread, align, size));

export const heapRoutines: Readonly<Record<string, Routine>> = {
  malloc,
  calloc: allocating(2, (thread, [count, size]) =>
    allocate(thread, thread.resolve(count) * thread.resolve(size), true),
  ),
  aligned_alloc: alignThenSize,
  memalign: alignThenSize,
  posix_memalign: routine(["word", "word", "word"], (thread, [result, align, size]) => {
    thread.write(result, allocateAligned(thread, align, size));
    return int(0);
  }),
  free,
  __rust_alloc: sizeThenAlign,
  __rust_alloc_zeroed: allocating(2, (thread, [size, align]) => allocateAligned(thread, align, size, true)),
  __rust_dealloc: free,
  __rust_realloc: allocating(4, (thread, [block, oldSize, align, size]) => {
    const moved = copyMemory(thread, allocateAligned(thread, align, size), block, umin(oldSize, size));
    freeBlock(thread, block);
    return moved;
  }),
  __rust_no_alloc_shim_is_unstable_v2: { parameters: [], run: () => undefined },
};
