/** x86-TSO, after Owens, Sarkar and Sewell (TPHOLs 2009). */

import { globalOrder } from "../../semantics/machines/global-order/machine.js";
import { isFenced } from "../../semantics/machines/global-order/rules.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import { isDrainedByAtomic, storeBuffer } from "../common-rules.js";

const source = "x86-TSO";

export const tso: MemorySystem = globalOrder({
  name: "x86-TSO",
  updatesInOneStep: true,
  showsStoreBuffer: true,
  rules: [
    storeBuffer(source),
    { name: "mfence", source, says: "mfence waits for the store buffer to drain", orders: isFenced },
    {
      name: "locked-instruction",
      source,
      says: "a locked instruction drains the store buffer",
      orders: isDrainedByAtomic,
    },
  ],
});
