import { herdingCats } from "../../semantics/commit-order/herding-cats.js";
import type { MemorySystem } from "../../semantics/machine.js";

export const power: MemorySystem = herdingCats("POWER", { ordersCommitsToOneLocation: true });
