import { defaultLayout } from "../../syntax/layout.js";
import type { Target } from "../target.js";
import { loadAmdgpu } from "./loader.js";
import { amdgpuGenerator } from "./lowering/generator.js";
import { amdgcnLowerings } from "./lowering/lowerings.js";
import { chipOf, implies } from "./processors.js";

const optimizerFlag = /^--?amdgpu-atomic-optimiz(?:er-strategy|ations)(?:=|$)/;

/** The flag that turns the atomic optimizer off changed its name in LLVM 17, so either spelling is translated. */
function llcFlags(version: number, asked: readonly string[]): string[] {
  const off = version >= 17 ? "-amdgpu-atomic-optimizer-strategy=None" : "-amdgpu-atomic-optimizations=false";
  return asked.map((flag) => (optimizerFlag.test(flag) && /=(None|false|0)$/.test(flag) ? off : flag));
}

export const amdgcn: Target = {
  name: "amdgcn",
  triple: "amdgcn-amd-amdhsa",
  cpu: "gfx900",
  triples: /^amdgcn(?:-|$)/,
  widestAtomicBits: 64,
  layout: () => ({ ...defaultLayout, spacePointerBytes: { 2: 4, 3: 4, 5: 4, 6: 4 }, quadWordAlign: 8 }),
  implies,
  llcFlags,
  load: loadAmdgpu,
  lowerings: amdgcnLowerings,
  generator: ({ features }) => amdgpuGenerator(chipOf(features)),
};
