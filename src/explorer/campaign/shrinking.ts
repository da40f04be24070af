/** Shrinks a violating program by fast-check's own runner, over the arbitrary that a user's property gets. */
import { Arbitrary, check, property, type Random, Stream, type Value } from "fast-check";
import type { Canonical } from "../generate/canonical.js";

/** Shows each few candidates to `prepare` just before they are tried, so that a compiler can take them in one call. */
class Prefetching<Item> extends Arbitrary<Item> {
  constructor(
    private readonly inner: Arbitrary<Item>,
    private readonly size: number,
    private readonly prepare: (candidates: Item[]) => void,
  ) {
    super();
  }

  generate(random: Random, bias: number | undefined): Value<Item> {
    return this.inner.generate(random, bias);
  }

  canShrinkWithoutContext(value: unknown): value is Item {
    return this.inner.canShrinkWithoutContext(value);
  }

  shrink(value: Item, context: unknown): Stream<Value<Item>> {
    return new Stream(this.prefetched(this.inner.shrink(value, context)));
  }

  private *prefetched(candidates: Iterable<Value<Item>>): Generator<Value<Item>> {
    let few: Value<Item>[] = [];
    for (const candidate of candidates) {
      if (few.push(candidate) < this.size) continue;
      this.prepare(few.map(({ value }) => value));
      yield* few;
      few = [];
    }
    this.prepare(few.map(({ value }) => value));
    yield* few;
  }
}

export interface Oracle<Failure> {
  /** How many candidates are best judged together. */
  readonly atOnce: number;
  /** For each candidate, a function that tells how it fails, if it does. */
  readonly judge: (candidates: readonly Canonical[]) => (() => Failure | undefined)[];
}

/** The failure of a locally minimal program, from one that is known to fail. */
export function shrunk<Failure>(
  arbitrary: Arbitrary<Canonical>,
  start: Canonical,
  failure: Failure,
  { atOnce, judge }: Oracle<Failure>,
): Failure {
  let smallest = failure;
  const tried = new Set([start.key]);
  let prepared = new Map<string, () => Failure | undefined>();
  const candidates = new Prefetching(
    arbitrary.filter(({ key }) => key === start.key || !tried.has(key)),
    atOnce,
    (few) => {
      prepared = new Map(judge(few).map((judged, i) => [few[i].key, judged]));
    },
  );
  let isStarted = false;
  let fault: { error: unknown } | undefined;
  const holds = ({ key }: Canonical): boolean => {
    if (!isStarted) {
      isStarted = true;
      return false;
    }
    if (fault || tried.has(key)) return true;
    tried.add(key);
    try {
      const found = prepared.get(key)?.();
      smallest = found ?? smallest;
      return found === undefined;
    } catch (error) {
      // To fast-check an exception is a counterexample, but this one is a fault of the tool.
      fault = { error };
      return true;
    }
  };
  // The rest undo what a host's `configureGlobal` may have set.
  check(property(candidates, holds), { examples: [[start]], numRuns: 1, endOnFailure: false, path: "", verbose: 0 });
  if (fault) throw fault.error;
  return smallest;
}
