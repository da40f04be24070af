/** RVWMO and Ztso, after the RISC-V Instruction Set Manual, volume I. Rule 2 is the machine's locks. */

import { globalOrder } from "../../semantics/machines/global-order/machine.js";
import { dependencyRules, isFenced, type OrderingRule } from "../../semantics/machines/global-order/rules.js";
import { Annotation, has, isRead, isWrite } from "../../semantics/program/event.js";
import type { MemorySystem } from "../../semantics/program/machine.js";
import { forwardedDependency, noForwardingFromAtomics } from "../common-rules.js";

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

export const rvwmo: MemorySystem = globalOrder({ name: "RVWMO", updatesInOneStep: true, rules: preservedProgramOrder });

export const ztso: MemorySystem = globalOrder({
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
});
