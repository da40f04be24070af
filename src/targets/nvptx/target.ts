import { defaultLayout } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import type { Target } from "../contract/target.js";
import { litmus } from "./litmus.js";
import { ptxLoader } from "./loader.js";
import { ptxGenerator } from "./lowering/generator.js";
import { nvptxLowerings } from "./lowering/lowerings.js";

/** `sm_70` brought the memory model's instructions, and `sm_90` clusters. */
function implies(name: string): string[] {
  const level = Number(/^sm_(\d+)[af]?$/.exec(name)?.[1] ?? 0);
  return [...(level > 0 && level < 70 ? ["membar-only"] : []), ...(level >= 90 ? ["clusters"] : [])];
}

export const nvptx64: Target = {
  name: "nvptx64",
  aliases: ["nvptx", "ptx"],
  triple: "nvptx64-nvidia-cuda",
  cpu: "sm_90",
  features: "+ptx87",
  triples: /^nvptx64(?:-|$)/,
  widestAtomicBits: 64,
  extendsResultsTo: 32,
  layout: () => defaultLayout,
  implies,
  gpu: {
    globalSpace: 1,
    kernelConvention: "ptx_kernel",
    threadIndex: /^llvm\.nvvm\.read\.ptx\.sreg\.tid\.[xyz]$/,
    workgroupMemorySince: 0,
    scopes: (features) => (features.has("clusters") ? ["block", "cluster", "device"] : ["block", "device"]),
  },
  load: ptxLoader(),
  c: () => ({ macros: ["__NVPTX__"], scopes: [undefined, "device", "block", "block", "singlethread", "cluster"] }),
  configurations: {
    machines: [{ cpu: "sm_60" }, { cpu: "sm_75" }, { cpu: "sm_100" }],
    significant: [],
    selectors: [],
    spaces: [1, 0, 3],
  },
  lowerings: nvptxLowerings,
  codegen: new TableCodegen(() => ptxGenerator),
  litmus,
};
