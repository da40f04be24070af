/**
 * Two of AArch64's choices matter only to loads that a dependency orders: which operand of a `csel` the result depends
 * on, and whether a failing `cas` writes the old value back. Compiled code seldom has such a load, so at first neither
 * forks the path. If one turns up, the exploration starts again, and both do.
 */
import { type Event, isRead, isWrite, overlap } from "../program/event.js";
import type { Knowledge } from "../symbolic/assumptions.js";
import { bitOf } from "../values/value.js";

const forks = "forks that only order dependent loads";

export class Blur {
  /** The reads whose effect on order is not exact. */
  private reads = 0n;
  /** The reads of compare-and-swaps whose write-back was left out. */
  private readonly failures: Event[] = [];

  constructor(private readonly knowledge: Knowledge) {}

  static isAllowed(knowledge: Knowledge): boolean {
    return !knowledge.exact.has(forks);
  }

  weaken(reads: bigint): void {
    this.reads |= reads;
  }

  omitWriteBack(read: Event): void {
    this.failures.push(read);
  }

  /** Looks at each event before it joins the earlier ones. */
  watch(event: Event, earlier: readonly Event[]): void {
    const branches =
      event.controlDependencies | event.controlPick | event.earlierAddressDependencies | event.earlierAddressPick;
    const ordering = isRead(event)
      ? event.addressDependencies | event.addressPick
      : event.barrier?.synchronisesContext
        ? branches
        : 0n;
    if (ordering & this.reads) this.knowledge.needExactly(forks);
    if (!isRead(event)) return;
    const isForwarded = earlier.some(
      (write) => isWrite(write) && overlap(write, event) && (write.dataDependencies | write.dataPick) & this.reads,
    );
    if (isForwarded || this.failures.some((failure) => overlap(failure, event))) this.reads |= bitOf(event.index);
  }
}
