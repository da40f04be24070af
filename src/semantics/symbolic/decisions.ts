/** The answers that a thread got to its questions, in order. Running it again with them gives the same path. */
export interface Decision {
  answer: number;
  readonly count: number;
  /** The number that an address was taken to be. */
  readonly resolved?: bigint;
}

export class Trail {
  private position = 0;
  private readonly decisions: Decision[];
  private readonly fixed: number;

  constructor(prefix: readonly Decision[]) {
    this.decisions = [...prefix];
    this.fixed = prefix.length;
  }

  /** The recorded answer, or the first of `count` where the question is new. */
  choose(count: number): number {
    if (this.position === this.decisions.length) this.decisions.push({ answer: 0, count });
    return this.decisions[this.position++].answer;
  }

  /** The decision that opened a frontier, or nothing where it is still closed. */
  passFrontier(): Decision | undefined {
    return this.position < this.decisions.length ? this.decisions[this.position++] : undefined;
  }

  get length(): number {
    return this.position;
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
