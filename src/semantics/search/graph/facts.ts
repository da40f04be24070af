/** What a search over execution graphs has learnt, which outlasts a restart. Each set holds addresses. */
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
  /** Whether threads that run the same code have turned out to be told apart. */
  isAsymmetric = false;
}
