import { SetUp } from "../../reductions/set-up.js";

/** What a search over execution graphs has learnt, which outlasts a restart. A place is given by its address. */
export class GraphFacts {
  /** Where some access starts or ends. */
  readonly edges = new Set<number>();
  /** The size of every stretch of the heap that has been accessed, by its address. */
  readonly onHeap = new Map<number, number>();
  /** Where an access of a dropped iteration may be in a fault. */
  readonly exposed = new Set<number>();
  /** How often in one run another thread's write can come between a thread's store and its repetition. */
  keptRepeats = 0;
  /** Where a read that only waits may be in a fault. */
  readonly contended = new Set<number>();
  /** The indices of the instructions whose stores are not private. */
  readonly publicStores = new Set<number>();
  /** Where a read has had to be deferred. */
  readonly deferred = new Set<number>();
  /** Whether the search is long enough to be shared among threads. */
  isShared = false;
  /** Whether threads that run the same code have turned out to be told apart. */
  isAsymmetric = false;
  readonly setUp: SetUp;

  constructor(maySetUp: boolean) {
    this.setUp = new SetUp(maySetUp ? "unused" : "withdrawn");
  }

  /** Facts that have come from another thread. */
  static of(sent: GraphFacts): GraphFacts {
    return Object.assign(new GraphFacts(false), sent, { setUp: new SetUp(sent.setUp.state) });
  }
}
