/**
 * A store that repeats its thread's last store to the same bytes is no effect of an iteration, provided that no other
 * thread's write can come between the two.
 *
 * Argument. The two are then neighbours in coherence order with one value, so whoever reads the second can read the
 * first instead. That adds no ordering, since the first is plain or the same instruction, and is earlier in its thread.
 * The search over paths knows the proviso only where no other thread writes there at all. The search over execution
 * graphs keeps the first few such iterations of each loop, at first none, and the repeated store of the next one too.
 * A run that needs more has a write before each of those stores. If the search meets that, it keeps more and restarts.
 */
import type { Limits } from "../../syntax/limits.js";
import { type Event, isWrite, overlap } from "../program/event.js";
import type { Extent } from "../program/image.js";
import { ByteMap } from "../symbolic/byte-map.js";
import { restart } from "../symbolic/restart.js";

/** The store that this one would repeat, if it has the same value. */
export function storeRepeatedBy(write: Event, events: readonly Event[]): Event | undefined {
  const last = events.findLast((other) => other.index < write.index && isWrite(other) && overlap(other, write));
  if (last?.address !== write.address || last.size !== write.size || write.pair >= 0) return undefined;
  const isAlike = last.instruction === write.instruction && last.annotations === write.annotations;
  return isAlike || last.annotations === 0 ? last : undefined;
}

const several = -1;

/** Who writes each byte. Few programs need to know, so the first question restarts the search. */
export class Writers {
  private writers: ByteMap<number> | undefined = undefined;
  private readonly reliedOn = new ByteMap<boolean>();

  note(thread: number, { address, size }: Extent): void {
    const { writers } = this;
    let isWithdrawn = false;
    for (let byte = address; writers && byte < address + size; byte++) {
      const isShared = (writers.get(byte) ?? thread) !== thread;
      writers.set(byte, isShared ? several : thread);
      if (isShared && this.reliedOn.set(byte, false)) isWithdrawn = true;
    }
    if (isWithdrawn) throw restart;
  }

  isOnly(thread: number, { address, size }: Extent): boolean {
    if (!this.writers) {
      this.writers = new ByteMap();
      throw restart;
    }
    for (let byte = address; byte < address + size; byte++) if (this.writers.get(byte) !== thread) return false;
    this.reliedOn.fill(address, size, true);
    return true;
  }
}

/** Two threads that spin on stores to one place need no end of them. */
const mostKept = 6;

/** How many iterations that repeat a store the search over execution graphs keeps of each loop. */
export class KeptRepeats {
  private isReliedOn = false;
  private needed = 0;

  constructor(
    private readonly facts: { keptRepeats: number },
    private readonly findings: { readonly limits: Limits; doubt(reason: string): void },
  ) {}

  get knowledge(): number {
    return this.needed + Number(this.isReliedOn);
  }

  count(): number {
    this.isReliedOn = true;
    this.note(0);
    return this.facts.keptRepeats;
  }

  /** Notes an execution in which a write comes before so many of a thread's repeated stores. */
  note(interleaved: number): void {
    const { facts, findings } = this;
    this.needed = Math.max(this.needed, interleaved);
    if (!this.isReliedOn || this.needed <= facts.keptRepeats) return;
    if (this.needed <= Math.min(mostKept, findings.limits.unroll - 1)) {
      facts.keptRepeats = this.needed;
      throw restart;
    }
    findings.doubt(`a loop repeats a store that is overwritten more than ${facts.keptRepeats} times`);
  }
}
