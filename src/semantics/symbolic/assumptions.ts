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

  loopAt(head: number): LoopLiveness {
    this.loops[head] ??= new LoopLiveness(this.reductions["dead-state"]);
    return this.loops[head];
  }

  needExactly(what: string): never {
    this.exact.add(what);
    throw restart;
  }
}
