/** Arm's memory model in its completion-order form, after Alglave et al., "Armed Cats" (TOPLAS 2021). */
import { annotated, fenceSets, isOfAtomicPair, specified } from "../../semantics/cat/vocabulary.js";
import { globalOrder } from "../../semantics/machines/global-order/machine.js";
import { dependencyRules, isAnyBetween, isFenced, isIn } from "../../semantics/machines/global-order/rules.js";
import { Annotation, has, isRead, isWrite, Pair } from "../../semantics/program/event.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Vocabulary } from "../../semantics/program/specification.js";
import { armBarrierSets } from "../loader/arm-barriers.js";

const vocabulary: Vocabulary = {
  sets: {
    ...fenceSets,
    ...armBarrierSets,
    A: (event) => isRead(event) && has(event, Annotation.acquire | Annotation.sequential),
    Q: (event) => isRead(event) && has(event, Annotation.acquire) && !has(event, Annotation.sequential),
    L: (event) => isWrite(event) && has(event, Annotation.release),
    X: isOfAtomicPair,
    NoRet: annotated(Annotation.noReturn),
  },
};

const barrierOrdered = "Arm's model, barrier-ordered-before";

export const armv8: MemorySystem = specified(
  { file: "aarch64.cat", vocabulary },
  globalOrder({
    name: "Armv8-A",
    updatesInOneStep: false,
    hasStages: true,
    ownStoreLiftsLock: true,
    rules: [
      ...dependencyRules("Arm's model, dependency-ordered-before"),
      {
        name: "barrier",
        source: barrierOrdered,
        says: "a dmb or dsb orders the accesses that it names; dmb ld does not see a read into the zero register",
        orders: (earlier, later, path) =>
          has(earlier, Annotation.noReturn) && isRead(earlier)
            ? isAnyBetween(earlier, later, path, ({ barrier }) => barrier?.orders === Pair.all)
            : isFenced(earlier, later, path),
      },
      {
        name: "acquire",
        source: barrierOrdered,
        says: "every later access waits for a load-acquire",
        orders: (earlier) => isRead(earlier) && has(earlier, Annotation.acquire),
      },
      {
        name: "release",
        source: barrierOrdered,
        says: "a store-release waits for every earlier access",
        orders: (_, later) => isWrite(later) && has(later, Annotation.release),
      },
      {
        name: "release-before-acquire",
        source: barrierOrdered,
        says: "ldar waits for an earlier stlr, while ldapr does not",
        orders: (earlier, later) =>
          isWrite(earlier) &&
          has(earlier, Annotation.release) &&
          isRead(later) &&
          has(later, Annotation.acquire | Annotation.sequential),
      },
      {
        name: "acquire-release-atomic",
        source: barrierOrdered,
        says: "every later access waits for the write of an atomic that both acquires and releases",
        orders: (earlier, _, { events }) =>
          isWrite(earlier) &&
          has(earlier, Annotation.update | Annotation.release) &&
          has(events[earlier.pair], Annotation.acquire),
      },
      {
        name: "acquire-of-own-atomic",
        source: "Arm's model, atomic-ordered-before",
        says: "a load-acquire of what an atomic stored makes later accesses wait for that atomic's read",
        orders: (earlier, later, path) =>
          isRead(earlier) &&
          earlier.pair >= 0 &&
          isAnyBetween(
            earlier,
            later,
            path,
            (event) =>
              isRead(event) &&
              has(event, Annotation.acquire) &&
              path.lastStores(event).includes(path.events[earlier.pair]),
          ),
      },
      {
        name: "isb",
        source: "Arm's model, instruction-fetch-barrier-ordered-before",
        says: "after an isb, loads wait for the accesses that decide earlier branches and addresses",
        stage: "settled",
        orders: (earlier, later, path) =>
          isAnyBetween(
            earlier,
            later,
            path,
            (isb) =>
              isb.barrier?.synchronisesContext === true &&
              isIn(
                earlier,
                isb.controlDependencies | isb.controlPick | isb.earlierAddressDependencies | isb.earlierAddressPick,
              ),
          ),
      },
    ],
  }),
);
