/** What a target's run does wrong with the heap. A use is after `free` if it comes after the writes that `free` makes. */

import { alignUp } from "../../syntax/layout.js";
import { type Event, isAccess, isWrite } from "../program/event.js";
import { contains } from "../program/fragments.js";
import { type Extent, isOnHeap } from "../program/image.js";
import type { Communication, EventId, Fault } from "../program/machine.js";
import { Misuse } from "../program/objects.js";
import type { Path } from "../program/path.js";

/** Code may load a whole aligned word or vector for some of its bytes, and update a word for one. */
export const reachOf = ({ address, size }: Extent, access: Event): Extent => ({
  address,
  size: isWrite(access) && access.pair < 0 ? size : alignUp(size, 16),
});

export const isMadeByFree = ({ frees }: Path, index: number): boolean =>
  frees.some(({ from, until }) => index >= from && index < until);

export const usesHeap = ({ blocks, frees }: Path): boolean => blocks.length > 0 || frees.length > 0;

export function heapFaults(paths: readonly Path[], communication: (() => Communication) | undefined): Fault[] {
  const blocks = paths.flatMap((path) => path.blocks);
  const faults: Fault[] = [];
  const trap = (cause: string, ...events: EventId[]): number => faults.push({ kind: "trap", cause, events });
  const freed = new Set(blocks.flatMap(({ address, isGone }) => (isGone ? address : [])));
  for (const [thread, path] of paths.entries()) {
    for (const { address, instruction } of path.frees) {
      const isBlock = blocks.some((block) => block.address === address);
      const cause = isBlock ? Misuse.freedTwice : Misuse.notAllocated;
      if (!isBlock || freed.has(address)) faults.push({ kind: "trap", cause, events: [], thread, instruction });
      freed.add(address);
    }
    for (const event of path.events) {
      const { index } = event;
      if (!isAccess(event) || !isOnHeap(event.address) || isMadeByFree(path, index)) continue;
      const block = blocks.find((candidate) => contains(reachOf(candidate, event), event));
      if (!block) trap(Misuse.outsideBlocks, { thread, index });
      else if (block.isGone || path.frees.some(({ address, until }) => address === block.address && until <= index))
        trap(Misuse.afterFree, { thread, index });
    }
  }
  if (
    faults.length > 0 ||
    !communication ||
    paths.every(({ frees }) => frees.every(({ from, until }) => from === until))
  )
    return faults;
  const isFree = (id: EventId | undefined): id is EventId =>
    id !== undefined && isMadeByFree(paths[id.thread], id.index);
  const { readsFrom, coherence } = communication();
  for (const { read, write } of readsFrom) if (isFree(write)) trap(Misuse.afterFree, read, write);
  for (const writes of coherence)
    for (const [i, write] of writes.entries())
      if (isFree(writes[i - 1]) && !isFree(write)) trap(Misuse.afterFree, write, writes[i - 1]);
  return faults;
}
