/** What differs between the generations of GCN, CDNA and RDNA that are modelled. */
import { notModelled } from "../../syntax/diagnostic.js";
import type { Cache, Counter } from "./events.js";

/** The processors that share one table of LLVM's "User Guide for AMDGPU Backend". */
export type CacheDesign = "gfx6" | "gfx90a" | "gfx942" | "gfx10" | "gfx12";

interface Hierarchy {
  /** The caches on the way from a compute unit to memory, with the names that the guide gives them. */
  readonly caches: Readonly<Partial<Record<Cache, string>>>;
  /** The cache in which a store can stay until it is written back. Without one, all see a store that is done. */
  readonly keepsStores?: Cache;
}

export interface Chip extends Hierarchy {
  /** 6 for GFX6, and so on to 12. */
  readonly generation: number;
  readonly design: CacheDesign;
  /** Whether a workgroup stays on one compute unit. */
  readonly isCuMode: boolean;
  readonly hasLds: boolean;
  /** Whether functions reach private memory by `scratch_` instructions, and not through a buffer. */
  readonly hasFlatScratch: boolean;
  readonly lanes: 32 | 64;
  readonly counters: Readonly<Record<"load" | "store" | "lds" | "scalar", Counter>>;
}

const hierarchies: Readonly<Record<CacheDesign, Hierarchy>> = {
  gfx6: { caches: { unit: "L1" } },
  gfx90a: { caches: { unit: "L1", agent: "L2", memory: "memory" }, keepsStores: "agent" },
  gfx942: { caches: { unit: "L1", array: "L2", agent: "agent memory", memory: "memory" }, keepsStores: "array" },
  gfx10: { caches: { unit: "L0", array: "L1" } },
  gfx12: { caches: { unit: "L0", array: "L1", agent: "L2", memory: "memory" }, keepsStores: "agent" },
};

const codeNames: Readonly<Record<number, string>> = {
  6: "tahiti pitcairn verde oland hainan generic",
  7: "kaveri hawaii kabini mullins bonaire generic-hsa",
  8: "carrizo iceland tonga fiji polaris10 polaris11 stoney tongapro",
};

/** A processor has the feature `gfxN` of its own generation alone. */
export function implies(name: string): string[] {
  if (name === "gfx90a") return ["gfx9", "gfx90a-insts"];
  if (/^gfx(?:94[0-2]|950|9-4-generic)$/.test(name)) return ["gfx9", "gfx940-insts"];
  const numbered = /^gfx(?:([6-8])\d\d|(9)0[024689c]|(1[01])\d[\da-f]|(12)0\d|(9|1[0-2])(?:-[13])?-generic)$/.exec(
    name,
  );
  const generation =
    numbered?.slice(1).find(Boolean) ??
    Object.keys(codeNames).find((key) => codeNames[Number(key)].split(" ").includes(name));
  return generation ? [`gfx${generation}`] : [];
}

function designOf(generation: number, features: ReadonlySet<string>): CacheDesign {
  if (generation >= 10) return generation === 12 ? "gfx12" : "gfx10";
  return features.has("gfx940-insts") ? "gfx942" : features.has("gfx90a-insts") ? "gfx90a" : "gfx6";
}

export function chipOf(features: ReadonlySet<string>): Chip {
  const generation = [12, 11, 10, 9, 8, 7, 6].find((number) => features.has(`gfx${number}`));
  if (!generation)
    throw notModelled(
      "this AMDGPU processor",
      undefined,
      "use one of GFX6 to GFX12 but gfx125x, such as gfx900, gfx942, gfx1100 or gfx1200",
    );
  const design = designOf(generation, features);
  const isRdna = generation >= 10;
  const isSplit = (design === "gfx90a" || design === "gfx942") && features.has("tgsplit");
  return {
    generation,
    design,
    ...hierarchies[design],
    isCuMode: isRdna ? features.has("cumode") : !isSplit,
    hasLds: !isSplit,
    hasFlatScratch: generation >= 11 || design === "gfx942",
    lanes: isRdna && !features.has("wavefrontsize64") ? 32 : 64,
    counters:
      generation === 12
        ? { load: "loadcnt", store: "storecnt", lds: "dscnt", scalar: "kmcnt" }
        : { load: "vmcnt", store: isRdna ? "vscnt" : "vmcnt", lds: "lgkmcnt", scalar: "lgkmcnt" },
  };
}

/** As a verdict names it: `gfx9`, `gfx942 in tgsplit mode`, `gfx11 in CU mode`. */
export function nameOfChip({ generation, design, isCuMode }: Chip): string {
  if (generation >= 10) return `gfx${generation} in ${isCuMode ? "CU" : "WGP"} mode`;
  return design === "gfx6" ? `gfx${generation}` : `${design}${isCuMode ? "" : " in tgsplit mode"}`;
}
