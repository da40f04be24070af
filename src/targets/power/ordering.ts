import { barrierSets, fenceSets, isOfAtomicPair, specified } from "../../semantics/cat/vocabulary.js";
import { herdingCats } from "../../semantics/machines/commit-order/herding-cats.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Vocabulary } from "../../semantics/program/specification.js";

const vocabulary: Vocabulary = {
  hasPicksInDependencies: true,
  sets: {
    ...fenceSets,
    ...barrierSets({ SYNC: "sync", LWSYNC: "lwsync", EIEIO: "eieio", ISYNC: "isync" }),
    X: isOfAtomicPair,
  },
};

export const power: MemorySystem = specified(
  { file: "power.cat", vocabulary },
  herdingCats("POWER", { ordersCommitsToOneLocation: true }),
);
