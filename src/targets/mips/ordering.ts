/** MIPS's ordering. `docs/models/mips.md` says which rules have a source and which are assumed. */
import { barrierSets, fenceSets, isOfAtomicPair, specified } from "../../semantics/cat/vocabulary.js";
import { globalOrder } from "../../semantics/machines/global-order/machine.js";
import type { Barrier } from "../../semantics/program/event.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Vocabulary } from "../../semantics/program/specification.js";
import { pairsBetween, weakOrdering } from "../common-rules.js";

const vocabulary: Vocabulary = {
  hasPicksInDependencies: true,
  sets: { ...fenceSets, ...barrierSets({ SYNC: "sync" }), X: isOfAtomicPair },
};

/** The accesses before and after each lightweight kind. A processor takes any other kind for 0, which orders all. */
const kinds: Readonly<Record<number, readonly [string, string]>> = {
  4: ["w", "w"],
  17: ["r", "rw"],
  18: ["rw", "w"],
  19: ["r", "r"],
};

export const sync = (kind: number): Barrier => ({
  name: kind === 0 ? "sync" : `sync ${kind}`,
  orders: pairsBetween(...(kinds[kind] ?? ["rw", "rw"])),
});

export const mipsOrdering: MemorySystem = specified(
  { file: "mips.cat", vocabulary },
  globalOrder({
    name: "MIPS",
    updatesInOneStep: true,
    rules: weakOrdering("sync", "MIPS Architecture for Programmers, volume II, SYNC"),
  }),
);
