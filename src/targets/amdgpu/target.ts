import { InputError } from "../../syntax/diagnostic.js";
import { isVector, type Module } from "../../syntax/ir.js";
import { bitsOf, defaultLayout, workgroupSpace } from "../../syntax/layout.js";
import { TableCodegen } from "../codegen/lower.js";
import type { Target } from "../contract/target.js";
import { configurations } from "./configurations.js";
import { amdgpuLoader } from "./loader.js";
import { amdgpuGenerator } from "./lowering/generator.js";
import { amdgcnLowerings } from "./lowering/lowerings.js";
import { chipOf, implies } from "./processors.js";
import { graphicsConventions, withThunk } from "./shaders.js";

const workgroupMemorySince = 17;

const optimizerFlag = /^--?amdgpu-atomic-optimiz(?:er-strategy|ations)(?:=|$)/;

/** The flag that turns the atomic optimizer off changed its name in LLVM 17, so either spelling is translated. */
function llcFlags(version: number, asked: readonly string[]): string[] {
  const off = version >= 17 ? "-amdgpu-atomic-optimizer-strategy=None" : "-amdgpu-atomic-optimizations=false";
  return asked.map((flag) => (optimizerFlag.test(flag) && /=(None|false|0)$/.test(flag) ? off : flag));
}

/** Otherwise llc chooses a layout of its own, or emits a trap, and only warns. */
function vetForLlc({ globals }: Module, version: number, flags: readonly string[]): void {
  const usesGlobalIsel = flags.some((flag) => /^--?global-isel(=(1|true))?$/.test(flag));
  const variable = globals.find(({ space }) => space === workgroupSpace);
  if (!variable || (version >= workgroupMemorySince && !usesGlobalIsel)) return;
  throw new InputError(variable.span, "this llc cannot give an LDS variable the same address in every thread", {
    help: "use llc 17 or later, without -global-isel",
  });
}

export const amdgcn: Target = {
  name: "amdgcn",
  aliases: ["amdgpu", "gcn"],
  triple: "amdgcn-amd-amdhsa",
  cpu: "gfx900",
  triples: /^amdgcn(?:-|$)/,
  widestAtomicBits: 64,
  extendsResultsTo: 32,
  layout: () => ({ ...defaultLayout, spacePointerBytes: { 2: 4, 3: 4, 5: 4, 6: 4 }, quadWordAlign: 8 }),
  implies,
  // Narrower lanes get a register each.
  carrierOf: (type, { features, layout }) =>
    isVector(type) && bitsOf(type.element, layout) >= (chipOf(features).generation >= 8 ? 16 : 32)
      ? "integer"
      : undefined,
  gpu: {
    globalSpace: 1,
    kernelConvention: "amdgpu_kernel",
    threadIndex: /^llvm\.amdgcn\.workitem\.id\.[xyz]$/,
    workgroupMemorySince,
    thunks: { conventions: graphicsConventions, add: withThunk },
    scopes: () => ["wavefront", "workgroup", "agent"],
    lacksWorkgroupMemory: (features) => features.has("tgsplit"),
  },
  llcFlags,
  vetForLlc,
  load: amdgpuLoader(),
  c: () => ({
    macros: ["__AMDGCN__"],
    scopes: [undefined, "agent", "workgroup", "wavefront", "singlethread", "cluster"],
  }),
  configurations,
  lowerings: amdgcnLowerings,
  codegen: new TableCodegen(({ features }) => amdgpuGenerator(chipOf(features))),
};
