/** Adds the waits that loaded registers need: before their first use, and before control leaves a block. */

import type { Listing } from "../../codegen/steps.js";
import type { Chip } from "../processors.js";
import { findRegister, type Halves } from "../registers.js";

interface Issued {
  readonly result: Halves | undefined;
  /** A flat access may be on either counter, so it makes neither count for certain. */
  readonly isFlat: boolean;
}

const registersIn = (line: string): Halves[] =>
  (line.match(/\bv(?:\d+|\[\d+:\d+\])/g) ?? []).flatMap((name) => findRegister(name) ?? []);

export function addRegisterWaits(from: Listing, to: Listing, { counters, generation }: Chip): void {
  const [vector, lds]: Issued[][] = [[], []];
  const queues = { [counters.load]: vector, [counters.lds]: lds };
  const isSplit = generation === 12;
  for (const [index, line] of from.lines.entries()) {
    const origin = from.origins[index];
    const isMemory = /^\t(ds|flat|global|scratch|buffer)_(?!gl\d|wb|inv)/.test(line);
    const used = isMemory || vector.length + lds.length > 0 ? registersIn(line) : [];
    const endsBlock = line.endsWith(":") || /^\ts_(c?branch|s\w+pc)/.test(line);
    const isNeeded = ({ result }: Issued): boolean =>
      result !== undefined &&
      (endsBlock ||
        used.some(({ first, count }) => first < result.first + result.count && result.first < first + count));
    const waits: string[] = [];
    for (const [counter, queue] of Object.entries(queues)) {
      if (line.includes(isSplit ? `s_wait_${counter} 0x0` : `${counter}(0)`)) queue.length = 0;
      const last = queue.findLastIndex(isNeeded);
      if (last >= 0) {
        const later = queue[last].isFlat
          ? 0
          : Math.min(15, queue.slice(last + 1).filter(({ isFlat }) => !isFlat).length);
        waits.push(isSplit ? `s_wait_${counter} ${later}` : `${counter}(${later})`);
      }
      queue.splice(0, endsBlock ? queue.length : last + 1);
    }
    if (waits.length > 0) to.addIndented(isSplit ? waits : [`s_waitcnt ${waits.join(" ")}`], origin);
    to.add(line, origin);
    if (!isMemory) continue;
    const returns = /^\S*\s\S*(_load|_read|_rtn)|_atomic_.* (glc|sc0|th:\w+_RETURN)\b/.test(line);
    const [isLds, isFlat] = [line.startsWith("\tds_"), line.startsWith("\tflat_")];
    const issued = { result: returns ? used[0] : undefined, isFlat };
    if (isLds || isFlat) lds.push(issued);
    if (!isLds && (returns || counters.store === counters.load)) vector.push(issued);
  }
}
