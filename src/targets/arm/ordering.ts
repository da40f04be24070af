import { annotated, barrierSets, fenceSets, isOfAtomicPair, specified } from "../../semantics/cat/vocabulary.js";
import { herdingCats } from "../../semantics/machines/commit-order/herding-cats.js";
import { Annotation } from "../../semantics/program/event.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Vocabulary } from "../../semantics/program/specification.js";
import { armBarrierSets } from "../loader/arm-barriers.js";

const vocabulary: Vocabulary = {
  hasPicksInDependencies: true,
  sets: {
    ...fenceSets,
    ...armBarrierSets,
    ...barrierSets({ DMB: "dmb sy", DSB: "dsb sy" }),
    A: annotated(Annotation.acquire),
    L: annotated(Annotation.release),
    X: isOfAtomicPair,
    NoRet: annotated(Annotation.noReturn),
  },
};

/** Unlike POWER, ARMv7 lets a load commit ahead of an earlier access to the same location. */
export const armv7: MemorySystem = specified(
  { file: "armv7.cat", vocabulary },
  herdingCats("ARMv7", { ordersCommitsToOneLocation: false }),
);
