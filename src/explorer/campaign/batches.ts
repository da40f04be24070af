/** A campaign's programs, in batches that depend on the seed alone, however many workers check them. */
import { sample } from "fast-check";
import { SpecArbitrary } from "../generate/arbitrary.js";
import type { Canonical } from "../generate/canonical.js";
import { everyCycle } from "../generate/exhaustive.js";
import type { Profile } from "../generate/profile.js";
import type { TestSpec } from "../generate/spec.js";
import { type Fingerprint, fingerprintOf, Seen } from "./seen.js";

export interface Batch {
  readonly specs: readonly TestSpec[];
  readonly fingerprints: readonly Fingerprint[];
}

export interface GeneratorConfig {
  readonly profile: Profile;
  readonly seed: number;
  /** Draws in a batch. Some are repeats, and are dropped. */
  readonly batchSize: number;
  /** Every cycle of up to this many events, in place of random programs. */
  readonly exhaustive?: number;
}

export class Batches {
  isExhausted = false;
  private readonly seen = new Seen();
  private readonly arbitrary: SpecArbitrary;
  private readonly cycles: Iterator<Canonical> | undefined;

  constructor(
    private readonly generator: GeneratorConfig,
    /** The number of the next batch. */
    private round = 0,
  ) {
    const { profile, exhaustive, batchSize } = generator;
    this.arbitrary = new SpecArbitrary(profile);
    this.cycles = exhaustive === undefined ? undefined : everyCycle(exhaustive, profile);
    for (let skipped = 0; this.cycles && skipped < round * batchSize; skipped++) this.cycles.next();
  }

  skip(earlier: Iterable<Fingerprint>): void {
    for (const fingerprint of earlier) this.seen.add(fingerprint);
  }

  /** At most `most` programs that have not been met, or nothing when there are no more. */
  next(most: number): Batch | undefined {
    const drawn = this.draw();
    const specs: TestSpec[] = [];
    const fingerprints: Fingerprint[] = [];
    for (const { spec, key } of drawn) {
      const fingerprint = fingerprintOf(key);
      if (specs.length === most || !this.seen.add(fingerprint)) continue;
      specs.push(spec);
      fingerprints.push(fingerprint);
    }
    this.isExhausted = drawn.length === 0;
    return this.isExhausted ? undefined : { specs, fingerprints };
  }

  private draw(): Canonical[] {
    const { seed, batchSize } = this.generator;
    if (!this.cycles)
      return sample(this.arbitrary, { seed: fingerprintOf(`${seed} ${this.round++}`)[0], numRuns: batchSize });
    const specs: Canonical[] = [];
    while (specs.length < batchSize) {
      const { done, value } = this.cycles.next();
      if (done) break;
      specs.push(value);
    }
    return specs;
  }
}
