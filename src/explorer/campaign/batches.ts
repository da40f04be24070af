/** A campaign's programs, in batches that depend on the seed alone, however many workers check them. */
import { sample } from "fast-check";
import { SketchArbitrary } from "../generate/arbitrary.js";
import type { Canonical } from "../generate/canonical.js";
import { everyCycle } from "../generate/exhaustive.js";
import type { Profile } from "../generate/profile.js";
import type { Sketch } from "../generate/spec.js";
import { type Fingerprint, fingerprintOf, Seen } from "./seen.js";

export interface Batch {
  readonly sketches: readonly Sketch[];
  readonly fingerprints: readonly Fingerprint[];
}

export interface Drawing {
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
  private readonly arbitrary: SketchArbitrary;
  private readonly cycles: Iterator<Canonical> | undefined;

  constructor(
    private readonly drawing: Drawing,
    /** The number of the next batch. */
    private round = 0,
    earlier: Iterable<Fingerprint> = [],
  ) {
    const { profile, exhaustive, batchSize } = drawing;
    this.arbitrary = new SketchArbitrary(profile);
    this.cycles = exhaustive === undefined ? undefined : everyCycle(exhaustive, profile);
    for (let skipped = 0; this.cycles && skipped < round * batchSize; skipped++) this.cycles.next();
    for (const fingerprint of earlier) this.seen.add(fingerprint);
  }

  /** At most `most` programs that have not been met, or nothing when there are no more. */
  next(most: number): Batch | undefined {
    const drawn = this.draw();
    const sketches: Sketch[] = [];
    const fingerprints: Fingerprint[] = [];
    for (const { sketch, key } of drawn) {
      const fingerprint = fingerprintOf(key);
      if (sketches.length === most || !this.seen.add(fingerprint)) continue;
      sketches.push(sketch);
      fingerprints.push(fingerprint);
    }
    this.isExhausted = drawn.length === 0;
    return this.isExhausted ? undefined : { sketches, fingerprints };
  }

  private draw(): Canonical[] {
    const { seed, batchSize } = this.drawing;
    if (!this.cycles)
      return sample(this.arbitrary, { seed: fingerprintOf(`${seed} ${this.round++}`)[0], numRuns: batchSize });
    const sketches: Canonical[] = [];
    while (sketches.length < batchSize) {
      const { done, value } = this.cycles.next();
      if (done) break;
      sketches.push(value);
    }
    return sketches;
  }
}
