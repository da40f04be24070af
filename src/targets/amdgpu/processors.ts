/** What differs between the generations of GCN and RDNA that are modelled. */
import { notModelled } from "../../syntax/diagnostic.js";

export interface Chip {
  /** 6 for GFX6, and so on to 11. */
  readonly generation: number;
  /** Whether a workgroup stays on one compute unit. */
  readonly isCuMode: boolean;
  readonly lanes: 32 | 64;
}

const codeNames: Readonly<Record<number, string>> = {
  6: "tahiti pitcairn verde oland hainan generic",
  7: "kaveri hawaii kabini mullins bonaire generic-hsa",
  8: "carrizo iceland tonga fiji polaris10 polaris11 stoney tongapro",
};

/** A processor has the feature `gfxN` of its own generation alone. gfx90a, gfx94x and GFX12 control caches otherwise. */
export function implies(name: string): string[] {
  const numbered = /^gfx(?:([6-8])\d\d|(9)0[024689c]|(1[01])\d[\da-f]|(9|1[01])(?:-[13])?-generic)$/.exec(name);
  const generation =
    numbered?.slice(1).find(Boolean) ??
    Object.keys(codeNames).find((key) => codeNames[Number(key)].split(" ").includes(name));
  return generation ? [`gfx${generation}`] : [];
}

export function chipOf(features: ReadonlySet<string>): Chip {
  const generation = [11, 10, 9, 8, 7, 6].find((number) => features.has(`gfx${number}`));
  if (!generation)
    throw notModelled(
      "this AMDGPU processor",
      undefined,
      "use one of GFX6 to GFX11 but gfx90a and gfx94x, such as gfx900, gfx1030 or gfx1100",
    );
  const isRdna = generation >= 10;
  return {
    generation,
    isCuMode: !isRdna || features.has("cumode"),
    lanes: isRdna && !features.has("wavefrontsize64") ? 32 : 64,
  };
}
