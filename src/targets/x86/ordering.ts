/** x86-TSO, after Owens, Sarkar and Sewell (TPHOLs 2009). */
import { has, isRead, isWrite, Mark } from "../../semantics/event.js";
import { globalOrder } from "../../semantics/global-order/machine.js";
import { isAnyBetween, isFenced } from "../../semantics/global-order/rules.js";
import type { MemorySystem } from "../../semantics/machine.js";

const source = "x86-TSO";

export const tso: MemorySystem = globalOrder({
  name: "x86-TSO",
  updatesInOneStep: true,
  showsStoreBuffer: true,
  rules: [
    {
      name: "program-order",
      source,
      says: "accesses keep their order, but for a store and a later load",
      orders: (earlier, later) => isRead(earlier) || isWrite(later),
    },
    { name: "mfence", source, says: "mfence waits for the store buffer to drain", orders: isFenced },
    {
      name: "locked-instruction",
      source,
      says: "a locked instruction drains the store buffer",
      orders: (earlier, later, path) =>
        has(earlier, Mark.atomic) ||
        has(later, Mark.atomic) ||
        isAnyBetween(earlier, later, path, (event) => has(event, Mark.atomic)),
    },
  ],
});
