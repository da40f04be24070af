import { hardwareOf } from "../../targets/hardware.js";
import type { GeneratorConfig } from "../campaign/batches.js";
import type { CheckConfig } from "../check/config.js";
import { profileOf } from "../generate/profile.js";
import { llvmVersionOf } from "./tools.js";

/** How to draw programs for a configuration. A compiler gets larger batches, which spread the cost of starting it. */
export function generatorConfigFor(
  { loweringSource, machine, model, limits }: CheckConfig,
  seed: number,
  exhaustive?: number,
): GeneratorConfig {
  const sides = loweringSource.kind === "mix" ? loweringSource.sides : [loweringSource];
  const profile = profileOf({
    hardware: machine && hardwareOf(machine),
    model,
    llvmVersion: Math.min(
      ...sides.map((side) => ("path" in side ? llvmVersionOf(side.path) : Number.POSITIVE_INFINITY)),
    ),
    isC: sides.some(({ kind }) => kind === "cc"),
    isMixed: loweringSource.kind === "mix",
    mostThreads: Math.max(2, Math.min(4, limits.threads)),
  });
  return { profile, seed, exhaustive, batchSize: sides.every(({ kind }) => kind === "table") ? 64 : 100 };
}
