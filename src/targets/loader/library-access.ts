/** How the modelled library orders its atomics on an architecture that does so with barriers. */
import type { Barrier } from "../../semantics/program/event.js";
import type { Platform } from "../../semantics/program/thread.js";
import type { Ordering } from "../../syntax/ir.js";

export const acquires = (order: Ordering): boolean => order === "acquire" || order === "acq_rel" || order === "seq_cst";
export const releases = (order: Ordering): boolean => order === "release" || order === "acq_rel" || order === "seq_cst";

/** A seq_cst access has the full barrier on both sides, which suits leading-fence and trailing-fence code alike. */
export function accessWithBarriers(
  full: Barrier,
  acquire: Barrier,
  release: Barrier,
  both: Barrier,
): Platform["access"] {
  return (kind, order) => {
    if (order === "seq_cst") return kind === "fence" ? { before: full } : { before: full, after: full };
    if (kind === "fence" && order === "acq_rel") return { before: both };
    return {
      before: kind !== "load" && releases(order) ? release : undefined,
      after: kind !== "store" && acquires(order) ? acquire : undefined,
    };
  };
}
