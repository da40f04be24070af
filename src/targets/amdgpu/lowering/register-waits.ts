/** Adds the waits that loaded registers need: before their first use, and before control leaves a block. */
import type { Listing } from "../../codegen/steps.js";
import { findRegister, type Halves } from "../registers.js";

interface Issued {
  readonly result: Halves | undefined;
  /** A flat access may be on either counter, so it makes neither count for certain. */
  readonly isFlat: boolean;
}

const registersIn = (line: string): Halves[] =>
  (line.match(/\bv(?:\d+|\[\d+:\d+\])/g) ?? []).flatMap((name) => findRegister(name) ?? []);

export function addRegisterWaits(from: Listing, to: Listing, hasVscnt: boolean): void {
  const queues: Record<string, Issued[]> = { vmcnt: [], lgkmcnt: [] };
  for (const [index, line] of from.lines.entries()) {
    const origin = from.origins[index];
    const isMemory = /^\t(ds|flat|global|scratch|buffer)_(?!gl\d|wbinv)/.test(line);
    const used = isMemory || queues.vmcnt.length + queues.lgkmcnt.length > 0 ? registersIn(line) : [];
    const endsBlock = line.endsWith(":") || /^\ts_(c?branch|s\w+pc)/.test(line);
    const isNeeded = ({ result }: Issued): boolean =>
      result !== undefined &&
      (endsBlock ||
        used.some(({ first, count }) => first < result.first + result.count && result.first < first + count));
    const waits: string[] = [];
    for (const [counter, queue] of Object.entries(queues)) {
      if (line.includes(`${counter}(0)`)) queue.length = 0;
      const last = queue.findLastIndex(isNeeded);
      if (last >= 0)
        waits.push(
          `${counter}(${Math.min(15, queue.slice(last + 1).filter(({ isFlat }) => !isFlat).length * (queue[last].isFlat ? 0 : 1))})`,
        );
      queue.splice(0, endsBlock ? queue.length : last + 1);
    }
    if (waits.length > 0) to.add(`\ts_waitcnt ${waits.join(" ")}`, origin);
    to.add(line, origin);
    if (!isMemory) continue;
    const returns = /^\S*\s\S*(_load|_read|_rtn)|_atomic_.* glc$/.test(line);
    const [isLds, isFlat] = [line.startsWith("\tds_"), line.startsWith("\tflat_")];
    const issued = { result: returns ? used[0] : undefined, isFlat };
    if (isLds || isFlat) queues.lgkmcnt.push(issued);
    if (!isLds && (returns || !hasVscnt)) queues.vmcnt.push(issued);
  }
}
