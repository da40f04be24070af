import { herdingCats } from "../../semantics/machines/commit-order/herding-cats.js";
import type { MemorySystem } from "../../semantics/program/machine.js";

/** Unlike POWER, ARMv7 lets a load commit ahead of an earlier access to the same location. */
export const armv7: MemorySystem = herdingCats("ARMv7", { ordersCommitsToOneLocation: false });
