/** Who answers a thread's questions. Running it again with the same answers gives the same path. */
export interface Decisions {
  /** One of `count`, or nothing, which ends the path at a frontier. */
  choose(count: number): number | undefined;
  /** Where the reads' results are given, that of each. Forks then follow from them. A read with none is a frontier. */
  readonly results: readonly (bigint | undefined)[] | undefined;
  /** The value of the probe with which a frontier was opened, or nothing where it is still closed. */
  passFrontier(): bigint | undefined;
}

export interface Decision {
  answer: number;
  readonly count: number;
  /** The number that an address was taken to be. */
  readonly resolved?: bigint;
}

/** Enumerates the paths of a thread that start with the given decisions. */
export class DecisionPrefix implements Decisions {
  readonly results = undefined;
  private position = 0;
  private readonly decisions: Decision[];
  private readonly fixed: number;

  constructor(prefix: readonly Decision[]) {
    this.decisions = [...prefix];
    this.fixed = prefix.length;
  }

  /** The recorded answer, or the first where the question is new. */
  choose(count: number): number {
    if (this.position === this.decisions.length) this.decisions.push({ answer: 0, count });
    return this.decisions[this.position++].answer;
  }

  passFrontier(): bigint | undefined {
    return this.position < this.decisions.length ? this.decisions[this.position++].resolved : undefined;
  }

  snapshot(): Decision[] {
    return this.decisions.map((decision) => ({ ...decision }));
  }

  /** Moves to the next path below the prefix, and tells whether there is one. */
  advance(): boolean {
    const { decisions } = this;
    this.position = 0;
    while (decisions.length > this.fixed) {
      const last = decisions[decisions.length - 1];
      if (++last.answer < last.count) return true;
      decisions.pop();
    }
    return false;
  }
}
