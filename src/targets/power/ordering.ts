import { herdingCats } from "../../semantics/machines/commit-order/herding-cats.js";
import type { MemorySystem } from "../../semantics/program/machine.js";

export const power: MemorySystem = herdingCats("POWER", { ordersCommitsToOneLocation: true });
