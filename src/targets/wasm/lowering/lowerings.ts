/** Every atomic instruction of WebAssembly is sequentially consistent, so the order makes no difference. */

import { always, spelled } from "../../codegen/rows.js";
import type { Lowering } from "../../contract/lowering.js";

const update = (instruction: string, ...operands: string[]): string[] => [
  "{pointer}",
  ...operands,
  `{type}.atomic.rmw{narrow}.${instruction}{unsigned} {immediate}`,
  "{result:set}",
];

const wasm32: Lowering = {
  name: "wasm32",
  description: "the atomic instructions of the threads proposal, whatever the order",
  target: "wasm32",
  table: {
    load: { any: ["{pointer}", "{type}.atomic.load{narrow}{unsigned} {immediate}", "{result:set}"], i128: ["@call"] },
    store: { any: ["{pointer}", "{value}", "{type}.atomic.store{narrow} {immediate}"], i128: ["@call"] },
    fence: { any: ["atomic.fence"], singlethread: [] },
    atomicrmw: { any: update("{operator}", "{value}"), i128: ["@call"] },
    cmpxchg: { any: update("cmpxchg", "{expected}", "{value}"), i128: ["@call"] },
    operator: spelled({ xchg: "xchg", add: "add", sub: "sub", and: "and", or: "or", xor: "xor" }),
    // The sum of a pointer and an immediate offset does not wrap, so an offset is folded only where that is known.
    pointer: { ...always("{address}"), nowrap: ["{base}"] },
    immediate: { ...always("0"), nowrap: ["{displacement}"] },
  },
  weaker: [
    ["\\.atomic\\.(load|store)", ".$1"],
    ["^atomic\\.fence$", ""],
  ],
};

export const wasm32Lowerings: readonly Lowering[] = [wasm32];
