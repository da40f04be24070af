/** RVWMO and Ztso, after the RISC-V Instruction Set Manual, volume I. Rule 2 is the machine's locks. */
import { annotated, barrierSets, fenceSets, isOfAtomicPair, specified } from "../../semantics/cat/vocabulary.js";
import { globalOrder } from "../../semantics/machines/global-order/machine.js";
import { dependencyRules, isFenced, type OrderingRule } from "../../semantics/machines/global-order/rules.js";
import { Annotation, type Event, has, isRead, isWrite } from "../../semantics/program/event.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Vocabulary } from "../../semantics/program/specification.js";
import { forwardedDependency, noForwardingFromAtomics } from "../common-rules.js";

const marked = (marks: number) => (event: Event) =>
  (event.annotations & (Annotation.acquire | Annotation.release)) === marks;
const kinds = ["r", "w", "rw"];
/** The bits for devices make no difference to memory. */
const fence = (before: string, after: string) => (event: Event) =>
  event.barrier?.name.replace(/[io]/g, "") === `fence ${before},${after}`;

const vocabulary: Vocabulary = {
  mergesUpdates: true,
  hasPicksInDependencies: true,
  sets: {
    ...fenceSets,
    ...Object.fromEntries(
      kinds.flatMap((before) => kinds.map((after) => [`Fence.${before}.${after}`, fence(before, after)])),
    ),
    ...barrierSets({ "Fence.tso": "fence.tso", "Fence.i": "fence.i" }),
    X: isOfAtomicPair,
    Acq: marked(Annotation.acquire),
    Rel: marked(Annotation.release),
    AcqRel: marked(Annotation.acquire | Annotation.release),
    Sc: () => false,
    RCsc: annotated(Annotation.sequential),
  },
};

const rule = (number: number): string => `RVWMO, preserved program order, rule ${number}`;

const preservedProgramOrder: readonly OrderingRule[] = [
  ...dependencyRules("RVWMO, preserved program order, rules 1, 8 to 11 and 13"),
  noForwardingFromAtomics(rule(3)),
  { name: "fence", source: rule(4), says: "a fence orders the accesses that it names", orders: isFenced },
  {
    name: "acquire",
    source: rule(5),
    says: "every later access waits for one marked .aq",
    orders: (earlier) => has(earlier, Annotation.acquire),
  },
  {
    name: "release",
    source: rule(6),
    says: "an access marked .rl waits for every earlier one",
    orders: (_, later) => has(later, Annotation.release),
  },
  {
    name: "rcsc",
    source: rule(7),
    says: "two accesses with RCsc annotations keep their order",
    orders: (earlier, later) => has(earlier, Annotation.sequential) && has(later, Annotation.sequential),
  },
  forwardedDependency(rule(12)),
];

export const rvwmo: MemorySystem = specified(
  { file: "riscv.cat", vocabulary },
  globalOrder({ name: "RVWMO", updatesInOneStep: true, rules: preservedProgramOrder }),
);

export const ztso: MemorySystem = specified(
  { file: "riscv.cat", variants: ["ztso"], vocabulary },
  globalOrder({
    name: "RVTSO",
    updatesInOneStep: true,
    rules: [
      {
        name: "total-store-order",
        source: "the Ztso extension",
        says: "every load acquires and every store releases, and an AMO does both",
        orders: (earlier, later) => isRead(earlier) || isWrite(later) || has(earlier, Annotation.update),
      },
      ...preservedProgramOrder,
    ],
  }),
);
