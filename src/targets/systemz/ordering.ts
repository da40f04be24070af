/** z/Architecture's ordering, after "Sequence of Storage References" and "Serialization" in the Principles of Operation. */
import { annotated, fenceSets, specified } from "../../semantics/cat/vocabulary.js";
import { globalOrder } from "../../semantics/machines/global-order/machine.js";
import { isFenced } from "../../semantics/machines/global-order/rules.js";
import { Annotation, type Barrier, overlap, Pair } from "../../semantics/program/event.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Vocabulary } from "../../semantics/program/specification.js";
import { isDrainedByAtomic, storeBuffer } from "../common-rules.js";

const vocabulary: Vocabulary = {
  hasPicksInDependencies: true,
  sets: { ...fenceSets, X: annotated(Annotation.atomic) },
};

const source = "z/Architecture Principles of Operation, chapter 5";

export const serialization: Barrier = { name: "bcr", orders: Pair.all };

export const zOrdering: MemorySystem = specified(
  { file: "s390x.cat", vocabulary },
  globalOrder({
    name: "z/Architecture",
    updatesInOneStep: true,
    showsStoreBuffer: true,
    rules: [
      storeBuffer(source),
      {
        name: "no-forwarding",
        source,
        says: "a load waits until an earlier store to its bytes is visible to all",
        orders: overlap,
      },
      {
        name: "serialization",
        source,
        says: "bcr 14,0 and bcr 15,0 wait for the store buffer to drain",
        orders: isFenced,
      },
      {
        name: "interlocked-update",
        source,
        says: "an interlocked update drains the store buffer",
        orders: isDrainedByAtomic,
      },
    ],
  }),
);
