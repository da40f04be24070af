/**
 * Two of AArch64's choices matter only to loads that a dependency orders: which operand of a `csel` the result depends
 * on, and whether a failing `cas` writes the old value back. Compiled code seldom has such a load, so at first neither
 * forks the path. If one turns up, the search restarts, and both do.
 *
 * Argument. Either operand of such a `csel` depends only on reads that its condition needs, and a write waits for the
 * condition whichever is picked. A write-back changes no value. So the choices differ only in what a later load waits
 * for, through its address or an `isb`, and `watch` sees every such load.
 */
import { type Event, isRead, isWrite, overlap } from "../program/event.js";
import type { Assumptions } from "../symbolic/assumptions.js";
import { bitOf } from "../values/value.js";

const forks = "forks that only order dependent loads";

export class DependencyApproximation {
  /** The reads whose effect on order is not exact. */
  private reads = 0n;
  /** The reads of compare-and-swaps whose write-back was left out. */
  private readonly failures: Event[] = [];

  constructor(private readonly assumptions: Assumptions) {}

  static isAllowed(assumptions: Assumptions): boolean {
    return !assumptions.exact.has(forks);
  }

  copy(): DependencyApproximation {
    const copy = new DependencyApproximation(this.assumptions);
    copy.reads = this.reads;
    copy.failures.push(...this.failures);
    return copy;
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
    if (ordering & this.reads) this.assumptions.needExactly(forks);
    if (!isRead(event)) return;
    const isForwarded = earlier.some(
      (write) => isWrite(write) && overlap(write, event) && (write.dataDependencies | write.dataPick) & this.reads,
    );
    if (isForwarded || this.failures.some((failure) => overlap(failure, event))) this.reads |= bitOf(event.index);
  }
}
