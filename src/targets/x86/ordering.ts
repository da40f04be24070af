/** x86-TSO, after Owens, Sarkar and Sewell (TPHOLs 2009). */
import { annotated, barrierSets, fenceSets, specified } from "../../semantics/cat/vocabulary.js";
import { globalOrder } from "../../semantics/machines/global-order/machine.js";
import { isFenced } from "../../semantics/machines/global-order/rules.js";
import { Annotation } from "../../semantics/program/event.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Vocabulary } from "../../semantics/program/specification.js";
import { isDrainedByAtomic, storeBuffer } from "../common-rules.js";

const isLocked = annotated(Annotation.atomic);
const vocabulary: Vocabulary = {
  hasPicksInDependencies: true,
  sets: {
    ...fenceSets,
    ...barrierSets({ MFENCE: "mfence", SFENCE: "sfence", LFENCE: "lfence" }),
    X: isLocked,
    A: isLocked,
  },
};

const source = "x86-TSO";

export const tso: MemorySystem = specified(
  { file: "x86.cat", vocabulary },
  globalOrder({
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
  }),
);
