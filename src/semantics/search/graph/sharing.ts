/**
 * Shares one search among threads. The graphs of some size are its parts, which every thread meets in the same order.
 * Whoever claims a part searches it. A helper reports only that a part was dull: it taught the helper nothing, no outcome
 * and no fact. The leader searches all other parts itself, so it ends with all that any helper has learnt, and never
 * waits for one.
 */
import type { Lessons } from "../../symbolic/assumptions.js";
import type { GraphFacts } from "./facts.js";

/** What a helper needs to meet the same parts as its leader. It can be sent to another thread. */
export interface Brief {
  readonly lessons: Lessons;
  readonly facts: GraphFacts;
  readonly annexed: readonly number[];
  readonly leastParts: number;
  /** In shared memory: the number of executions so far, and then a `Mark` for each part. */
  readonly marks: Int32Array;
}

export interface Crew {
  readonly helpers: number;
  /** Starts the helpers, and gives a function that ends them. */
  hire(brief: Brief): () => void;
}

const Mark = { free: 0, claimed: 1, dull: 2 } as const;
export const partsPerThread = 128;

export interface Shared {
  /** Searches on from the present graph. */
  visit(): void;
  /** A number that grows with all that the search learns. */
  knowledge(): number;
  executions(): number;
  isStopped(): boolean;
}

export class Sharing {
  /** The size of the graphs that are parts. */
  edge = 4;
  isInPart = false;
  private parts = 0;
  private marks: Int32Array = new Int32Array(1);
  private takes: (part: number) => boolean = () => false;

  constructor(
    private readonly search: Shared,
    private readonly isLeader: boolean,
  ) {}

  private pass(takes: (part: number) => boolean): void {
    this.parts = 0;
    this.takes = takes;
    this.search.visit();
  }

  /** Moves the edge down until there are enough parts, and gives their number. With none, the search is done. */
  survey(leastParts: number): number {
    do {
      this.edge += 1 + (this.edge >> 4);
      this.pass(() => false);
    } while (this.parts > 0 && this.parts < leastParts && !this.search.isStopped());
    return this.parts;
  }

  work(marks: Int32Array): void {
    this.marks = marks;
    this.pass((part) => Atomics.compareExchange(marks, part, Mark.free, Mark.claimed) === Mark.free);
    if (this.isLeader) this.pass((part) => Atomics.load(marks, part) !== Mark.dull);
  }

  /** Called at each graph on the edge. */
  meetPart(): void {
    const { search, marks } = this;
    const part = ++this.parts;
    if (!this.takes(part)) return;
    const [knowledge, executions] = [search.knowledge(), search.executions()];
    this.isInPart = true;
    search.visit();
    this.isInPart = false;
    if (search.isStopped() || (search.knowledge() !== knowledge && !this.isLeader)) return;
    if (Atomics.exchange(marks, part, Mark.dull) !== Mark.dull) Atomics.add(marks, 0, search.executions() - executions);
  }

  get progress(): [executions: number, estimate: number] {
    const [executions, ...marks] = this.marks;
    const done = marks.filter((mark) => mark === Mark.dull).length;
    return [executions, Math.round((executions * marks.length) / Math.max(done, 1))];
  }
}
