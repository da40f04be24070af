/**
 * What one exploration hopes of a program: that a stack slot never escapes, that a register is dead at a loop's head.
 * An assumption that proves wrong is withdrawn, and the search restarts. So a search that ends has met no run that
 * breaks one, and by induction on the length of runs there is none.
 */
import type { Image } from "../program/image.js";
import { LoopLiveness } from "../reductions/dead-state.js";
import { LocalMemory } from "../reductions/local-memory.js";
import type { Reductions } from "../reductions/switches.js";
import { restart } from "./restart.js";

/** What `needExactly` takes once some `freeze` has met an undefined bit. */
export const frozenBits = "the bits that freeze fixes";

/** The assumptions that have been withdrawn, as plain data. */
export interface Lessons extends Pick<LocalMemory, "escaped" | "owners"> {
  readonly exact: ReadonlySet<string>;
  /** By the head of each loop. */
  readonly live: readonly Set<number>[];
}

export class Assumptions {
  /** What turned out to matter, and may not be approximated: back-off counters, the dependencies of choices. */
  readonly exact = new Set<string>();
  readonly localMemory: LocalMemory;
  private readonly loops: LoopLiveness[] = [];

  constructor(
    image: Image,
    private readonly reductions: Reductions,
  ) {
    this.localMemory = new LocalMemory(image.resultCells, reductions["local-memory"]);
  }

  get lessons(): Lessons {
    const { escaped, owners } = this.localMemory;
    return { exact: this.exact, escaped, owners, live: this.loops.map(({ live }) => live) };
  }

  learn({ exact, escaped, owners, live }: Lessons): void {
    for (const what of exact) this.exact.add(what);
    Object.assign(this.localMemory, { escaped, owners });
    live.forEach((slots, head) => {
      this.loops[head] = new LoopLiveness(this.reductions["dead-state"], slots);
    });
  }

  /** A number that grows with each assumption that is made. */
  get knowledge(): number {
    return this.loops.reduce((sum, loop) => sum + loop.knowledge, this.localMemory.knowledge);
  }

  loopAt(head: number): LoopLiveness {
    this.loops[head] ??= new LoopLiveness(this.reductions["dead-state"]);
    return this.loops[head];
  }

  needExactly(what: string): never {
    this.exact.add(what);
    throw restart;
  }
}
