/** x86-TSO, after Owens, Sarkar and Sewell (TPHOLs 2009). */

import { globalOrder } from "../../semantics/machines/global-order/machine.js";
import { isAnyBetween, isFenced } from "../../semantics/machines/global-order/rules.js";
import { Annotation, has, isRead, isWrite } from "../../semantics/program/event.js";
import type { MemorySystem } from "../../semantics/program/machine.js";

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
        has(earlier, Annotation.atomic) ||
        has(later, Annotation.atomic) ||
        isAnyBetween(earlier, later, path, (event) => has(event, Annotation.atomic)),
    },
  ],
});
