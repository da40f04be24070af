/** An object's allocation must happen before each use of it, and each use before the end of its life. */
import type { AxiomContext, Node } from "../machines/commit-order/model.js";
import { frameEnd, isAccess } from "../program/event.js";
import { isOnHeap, isOnStack, threadAt } from "../program/image.js";
import type { Fault } from "../program/machine.js";
import { isWithin, Misuse } from "../program/objects.js";
import type { Allocation } from "../program/path.js";

export type HappensBefore = (a: Node, b: Node) => boolean;

export const faultOf = (kind: Fault["kind"], cause: string, ...nodes: Node[]): Fault => ({
  kind,
  cause,
  events: nodes.map(({ thread, event }) => ({ thread, index: event.index })),
});

/** An address has a life for each object that it is given to. */
interface Life extends Allocation {
  readonly thread: number;
}

/** A thread judges the uses of its own stack as it runs. */
export const needsLife = (address: number, thread: number): boolean =>
  isOnHeap(address) || (isOnStack(address) && threadAt(address) !== thread);

/** Nothing where these paths share no object. */
export function lifetimeChecker(
  { paths, executable }: AxiomContext,
  members: readonly Node[],
): ((hb: HappensBefore) => Fault[]) | undefined {
  const uses = members.filter(({ event, thread }) => isAccess(event) && needsLife(event.address, thread));
  const frees = members.filter(({ event }) => event.kind === "free");
  if (uses.length === 0 && frees.length === 0) return undefined;
  const lives = paths.flatMap(({ blocks, locals }, thread) =>
    [...blocks, ...locals].map((object): Life => ({ ...object, thread })),
  );
  const freesOf = (address: number): Node[] => frees.filter(({ event }) => event.address === address);
  const badFrees = frees.flatMap((free) => {
    const { address } = free.event;
    const own = lives.filter((life) => life.address === address);
    const earlier = freesOf(address).filter(({ id }) => id < free.id);
    if (free.event.detail === frameEnd) return [];
    if (own.length === 0 || !isOnHeap(address)) return faultOf("trap", Misuse.notAllocated, free);
    const isSurplus = earlier.length >= own.filter(({ isGone }) => !isGone).length;
    return isSurplus ? faultOf("trap", Misuse.freedTwice, free, ...earlier.slice(-1)) : [];
  });

  return (hb) => {
    const follows = ({ thread, from }: Life, node: Node): boolean => {
      const next = members.find((own) => own.thread === thread && own.event.index >= from);
      return next !== undefined && (next === node || hb(next, node));
    };
    const precedes = (node: Node, { thread, from }: Life): boolean => {
      const last = members.findLast((own) => own.thread === thread && own.event.index < from);
      return last !== undefined && (last === node || hb(node, last));
    };
    const endOf = (life: Life, use: Node): Node | undefined =>
      freesOf(life.address).find((free) => !hb(use, free) && !precedes(free, life));
    const misuses = uses.flatMap((use) => {
      const isHeap = isOnHeap(use.event.address);
      const objects = lives.filter((life) => isWithin(life, use.event, executable));
      if (objects.length === 0) return faultOf("trap", isHeap ? Misuse.outsideBlocks : Misuse.outsideLocals, use);
      const born = objects.filter((life) => life.isGone || follows(life, use));
      if (born.some((life) => !life.isGone && !endOf(life, use))) return [];
      if (born.length === 0) return faultOf("trap", Misuse.beforeAllocation, use);
      const end = endOf(born[born.length - 1], use);
      return faultOf("trap", isHeap ? Misuse.afterFree : Misuse.afterReturn, use, ...(end ? [end] : []));
    });
    return [...badFrees, ...misuses];
  };
}
