/** The paths of one thread. They grow on demand: what lies past a frontier is built once a run has reached it. */
import type { Path } from "../program/path.js";
import type { RunContext } from "./context.js";
import { type Decision, DecisionPrefix } from "./decisions.js";
import { SymbolicExecutor } from "./executor.js";

export interface PathContext extends RunContext {
  /** Counts one run of a thread against the limits, and tells whether there may be more. */
  spend(thread: number, instructions: number, path: Path | undefined): boolean;
}

export interface Leaf {
  readonly path: Path;
  /** For a frontier, the decisions that lead to it. */
  readonly prefix: readonly Decision[];
  /** What runs have found at the frontier: the probe's values, or 0 where it has none. */
  readonly found: bigint[];
  /** How many of those have been followed. */
  followed: number;
}

export class PathTree {
  /** Only ever appended to. */
  readonly leaves: Leaf[] = [];
  /** Every choice among this many leaves has been searched. */
  searched = 0;

  constructor(
    private readonly context: PathContext,
    private readonly thread: number,
  ) {
    this.grow([]);
  }

  /** Builds the paths past every frontier that has been reached. */
  follow(): void {
    for (const leaf of this.leaves) {
      for (; leaf.followed < leaf.found.length; leaf.followed++) {
        this.grow([...leaf.prefix, { answer: 0, count: 1, resolved: leaf.found[leaf.followed] }]);
      }
    }
  }

  private grow(prefix: readonly Decision[]): void {
    const decisions = new DecisionPrefix(prefix);
    for (let goesOn = this.context.spend(this.thread, 0, undefined); goesOn; ) {
      const run = new SymbolicExecutor(this.context, this.thread, decisions);
      const path = run.run();
      if (path && path.ending.kind !== "dropped")
        this.leaves.push({
          path,
          prefix: path.ending.kind === "frontier" ? decisions.snapshot() : prefix,
          found: [],
          followed: 0,
        });
      goesOn = this.context.spend(this.thread, run.instructions, path) && decisions.advance();
    }
  }
}

/** Whether a frontier has nothing more to tell: it has been reached, and the paths past it stand in for it. */
export const isSpent = ({ path: { ending }, found }: Leaf): boolean =>
  ending.kind === "frontier" && ending.probe === undefined && found.length > 0;
