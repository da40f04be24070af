/** LoongArch's ordering. `docs/models/loongarch.md` says which rules have a source and which are assumed. */
import { annotated, barrierSets, fenceSets, isOfAtomicPair, specified } from "../../semantics/cat/vocabulary.js";
import { globalOrder } from "../../semantics/machines/global-order/machine.js";
import { isAnyBetween, type OrderingRule } from "../../semantics/machines/global-order/rules.js";
import { Annotation, type Barrier, type Event, has, isRead, overlap, Pair } from "../../semantics/program/event.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Vocabulary } from "../../semantics/program/specification.js";
import { pairsBetween, weakOrdering } from "../common-rules.js";

const vocabulary: Vocabulary = {
  mergesUpdates: true,
  hasPicksInDependencies: true,
  sets: {
    ...fenceSets,
    ...barrierSets({ "DBAR.SA": "dbar 0x700" }),
    X: isOfAtomicPair,
    Acq: annotated(Annotation.acquire),
    Rel: annotated(Annotation.release),
  },
};

const manual = "LoongArch Reference Manual, volume 1";

const sameAddressBarrier: Barrier = { name: "dbar 0x700", orders: Pair.none };

/** A clear bit includes earlier loads (3), earlier stores (2), later loads (1) and later stores (0). */
export function dbar(hint: number): Barrier {
  if (hint === 0x700) return sameAddressBarrier;
  // A processor takes a hint that it does not know for 0.
  const kinds = (bits: number): string => (hint > 31 ? "rw" : ["rw", "r", "w", ""][bits & 3]);
  return { name: `dbar ${hint}`, orders: pairsBetween(kinds(hint >> 2), kinds(hint)) };
}

/** The `ll.d` before an `sc.q` reserves 16 bytes, but loads only the first 8. */
const sharesAddress = (earlier: Event, later: Event): boolean =>
  overlap(earlier, later) && !(earlier.size === 16 && isRead(earlier) && later.address >= earlier.address + 8);

const rules: readonly OrderingRule[] = [
  ...weakOrdering(
    "dbar",
    `${manual}, DBAR; the hints as in Linux's barrier.h; ll and sc as in llvm-project pull request 67391`,
  ),
  {
    name: "acquire",
    source: `${manual}, LLACQ`,
    says: "every later access waits for llacq",
    orders: (earlier) => has(earlier, Annotation.acquire),
  },
  {
    name: "release",
    source: `${manual}, SCREL`,
    says: "screl waits for every earlier access",
    orders: (_, later) => has(later, Annotation.release),
  },
  {
    name: "same-address-barrier",
    source: "Linux's barrier.h, hint 0x700",
    says: "dbar 0x700 keeps two loads of one address in order",
    orders: (earlier, later, path) =>
      isRead(earlier) &&
      isRead(later) &&
      sharesAddress(earlier, later) &&
      isAnyBetween(earlier, later, path, ({ barrier }) => barrier === sameAddressBarrier),
  },
];

const isOfAtomic = ({ annotations }: Event): boolean => (annotations & Annotation.update) !== 0;

/** With `ld-seq-sa`, the processor promises that loads of one address keep their order. */
export const inOrderLoads: MemorySystem = specified(
  { file: "loongarch.cat", variants: ["ld-seq-sa"], vocabulary },
  globalOrder({
    name: "LoongArch with ld-seq-sa",
    updatesInOneStep: true,
    rules,
    letsReadsSwap: (earlier, later) => !sharesAddress(earlier, later),
  }),
);

export const loongArch: MemorySystem = specified(
  { file: "loongarch.cat", vocabulary },
  globalOrder({
    name: "LoongArch",
    updatesInOneStep: true,
    rules,
    letsReadsSwap: (earlier, later) =>
      !sharesAddress(earlier, later) || !(isOfAtomic(earlier) || isOfAtomic(later) || has(later, Annotation.exclusive)),
  }),
);
