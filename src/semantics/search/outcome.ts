/** The values that a run leaves. Most are plain numbers. One with open bits, or a pointer, is more than its bits. */
import { heapSize, isOnHeap, Plan, stackTop, threadAt, threadBase, threadId } from "../program/image.js";
import type { Local, Path } from "../program/path.js";

export type Meaning =
  /** The bits of `mask` are left open, and those of `bits` are one possibility. */
  | { readonly kind: "open"; readonly bits: bigint; readonly mask: bigint }
  /** Blocks are numbered as the outcome first mentions them. A tag above the address is part of the offset. */
  | { readonly kind: "heap"; readonly block: number; readonly offset: bigint }
  /** Only the IR knows of locals, and only where one alone has had the address. */
  | { readonly kind: "stack"; readonly thread: number; readonly local: Local | undefined }
  | { readonly kind: "thread"; readonly thread: number };

/** The reported registers of each thread, then the observed memory. A value with open bits is `undefined`. */
export interface Values extends ReadonlyArray<bigint | undefined> {
  readonly meanings?: readonly (Meaning | undefined)[];
}

const smallKeys = Array.from({ length: 256 }, (_, i) => `${i},`);

/** Equal for outcomes that are the same, whatever the addresses of their blocks. */
export function keyOf(values: Values): string {
  const { meanings } = values;
  let key = "";
  for (let i = 0; i < values.length; i++) {
    const meaning = meanings?.[i];
    const number = Number(values[i]);
    if (meaning) key += keyOfMeaning(meaning, values[i]);
    else key += number < 256 ? smallKeys[number] : `${number < 2 ** 31 ? number : values[i]},`;
  }
  return key;
}

function keyOfMeaning(meaning: Meaning, bits: bigint | undefined): string {
  if (meaning.kind === "open") return `${meaning.bits & ~meaning.mask}?${meaning.mask},`;
  if (meaning.kind === "heap") return `heap${meaning.block}+${meaning.offset},`;
  return `${meaning.kind}${bits}${meaning.kind === "stack" ? `@${meaning.local?.born}` : ""},`;
}

const deepestStack = 0x4_0000;
const within = (address: number, { address: start, size }: { address: number; size: number }): boolean =>
  address >= start && address <= start + size;

/**
 * What a word points to in a run, if anything. A number counts as a pointer only where the run has an object, so few
 * do by chance. `blocks` has the addresses of the blocks that the outcome has mentioned so far.
 */
export function pointerIn(bits: bigint, paths: readonly Path[], isIr: boolean, blocks: number[]): Meaning | undefined {
  const address = Number(bits & 0xffff_ffffn);
  const thread = threadAt(address);
  if (address < Plan.threads || thread >= paths.length) return undefined;
  if (isOnHeap(address)) {
    const start = paths[thread].blocks.find((block) => within(address, block))?.address;
    if (start === undefined) return undefined;
    if (!blocks.includes(start)) blocks.push(start);
    return { kind: "heap", block: blocks.indexOf(start), offset: bits - BigInt(start) };
  }
  if (bits !== BigInt(address)) return undefined;
  if (address === threadId(thread)) return { kind: "thread", thread };
  const offset = address - threadBase(thread);
  const isThreadLocal = offset >= heapSize && offset < 2 * heapSize;
  if (isThreadLocal || (!isIr && address > stackTop(thread) - deepestStack))
    return { kind: "stack", thread, local: undefined };
  const locals = paths[thread].locals.filter((local) => within(address, local));
  const inner = locals.filter(({ address: start, size }) => address < start + size);
  return locals.length === 0 ? undefined : { kind: "stack", thread, local: inner.length === 1 ? inner[0] : undefined };
}
