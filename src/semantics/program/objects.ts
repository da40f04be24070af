/** The objects that one thread has made: its blocks of the heap, and in the IR its locals whose addresses are used. */
import type { Instruction } from "./event.js";
import type { Executable } from "./executable.js";
import { contains, intersects } from "./fragments.js";
import { type Extent, heapOf, isOnHeap, isOnStack, nextBlock, Plan, threadAt } from "./image.js";
import type { Allocation, BlockKind, Local } from "./path.js";
import { empty } from "./short-list.js";

export const Misuse = {
  outsideBlocks: "an access outside any allocated block",
  outsideLocals: "an access outside any local variable",
  afterFree: "a use after free",
  afterReturn: "a use of a local variable after its function has returned",
  beforeAllocation: "a use of memory whose allocation does not happen before it",
  freedTwice: "a block is freed twice",
  notAllocated: "free of memory that malloc did not return",
} as const;

/** An optimiser may widen an access of the IR to an aligned word, which C may not. */
export const isWithin = (
  object: Extent,
  access: Extent,
  { racesGiveUndef }: Pick<Executable, "racesGiveUndef">,
): boolean =>
  contains(object, access) ||
  (racesGiveUndef === true && intersects(object, access) && access.address % access.size === 0);

export class Objects {
  constructor(
    private readonly thread: number,
    public blocks: readonly Allocation[] = empty,
    /** In the order of their births. */
    readonly locals: Local[] = [],
    /** The indices of those that are alive, the innermost last. */
    private readonly living: number[] = [],
  ) {}

  copy(): Objects {
    return new Objects(this.thread, this.blocks, this.locals.slice(), this.living.slice());
  }

  /** The block's address, or nothing where the heap is full. */
  allocate(
    size: number,
    { isZeroed = false, at }: BlockKind,
    from: number,
    instruction: Instruction,
  ): number | undefined {
    const heap = heapOf(this.thread, isZeroed);
    const address =
      at ??
      nextBlock(
        heap,
        this.blocks.findLast((block) => !block.isReused && contains(heap, block)),
      );
    if (at === undefined && !contains(heap, { address, size })) return undefined;
    this.blocks = [...this.blocks, { address, size, from, instruction, isReused: at !== undefined }];
    return address;
  }

  /** Frees a block while no other thread exists, and tells what is wrong with that. */
  freeAlone(address: number): string | undefined {
    const at = this.blocks.findLastIndex((block) => block.address === address);
    if (at < 0 || this.blocks[at].isGone) return at < 0 ? Misuse.notAllocated : Misuse.freedTwice;
    this.blocks = this.blocks.with(at, { ...this.blocks[at], isGone: true });
    return undefined;
  }

  declare(local: Omit<Local, "died">): void {
    this.living.push(this.locals.length);
    this.locals.push({ ...local, died: Number.POSITIVE_INFINITY });
  }

  /** Ends the lives of the locals at this depth of calls and below it, and gives them. */
  leaveFrames(depth: number, died: number, isAlone: boolean): readonly Local[] {
    const { locals, living } = this;
    let dead: readonly Local[] = empty;
    for (let i = living.at(-1); i !== undefined && locals[i].depth >= depth; i = living.at(-1)) {
      locals[i] = { ...locals[i], died, isGone: isAlone };
      dead = [...dead, locals[i]];
      living.pop();
    }
    return dead;
  }

  /** What is wrong with an access, as far as the thread can tell by itself. */
  misuseBy(access: Extent, executable: Executable, isAlone: boolean): string | undefined {
    const { address } = access;
    if (isAlone && isOnHeap(address)) {
      const block = this.blocks.findLast((each) => (executable.racesCount ? contains : intersects)(each, access));
      return block ? (block.isGone ? Misuse.afterFree : undefined) : Misuse.outsideBlocks;
    }
    if (!executable.racesCount || executable.image.options.open !== undefined) return undefined;
    if (address < Plan.workgroups) {
      const global = executable.image.regionAt(address, 1)?.object;
      if (!global || isWithin(global, access, executable)) return undefined;
      return `an access past the end of ${executable.image.nameOf(global.address)}`;
    }
    if (!isOnStack(address) || threadAt(address) !== this.thread) return undefined;
    const { locals, living } = this;
    for (let i = living.length - 1; i >= 0; i--) if (isWithin(locals[living[i]], access, executable)) return undefined;
    const isBelow = living.length === 0 || address < locals[living[living.length - 1]].address;
    return isBelow && locals.some((local) => contains(local, access)) ? Misuse.afterReturn : Misuse.outsideLocals;
  }
}
