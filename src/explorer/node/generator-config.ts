import { randomInt } from "node:crypto";
import { hardwareOf } from "../../targets/hardware.js";
import type { GeneratorConfig } from "../campaign/batches.js";
import { type CheckConfig, compilersIn, partsOf } from "../check/config.js";
import { type Profile, profileOf } from "../generate/profile.js";
import { type Probe, probe } from "./tools.js";

export function profileFor({ loweringSource, machine, model, limits }: CheckConfig, toolAt: Probe = probe): Profile {
  const parts = partsOf(loweringSource);
  return profileOf({
    hardware: machine && hardwareOf(machine),
    model,
    llvmVersion: Math.min(...parts.flatMap((part) => ("path" in part ? toolAt(part.path).llvmVersion : []))),
    isC: parts.some(({ kind }) => kind === "cc"),
    isMixed: loweringSource.kind === "mix",
    mostThreads: Math.max(2, Math.min(4, limits.threads)),
  });
}

/** How to draw a campaign's programs. A compiler gets larger batches, which spread the cost of starting it. */
export function generatorConfigFor(
  config: CheckConfig,
  seed = randomInt(2 ** 31),
  exhaustive?: number,
  toolAt?: Probe,
): GeneratorConfig {
  const hasCompiler = compilersIn(config.loweringSource).length > 0;
  return { profile: profileFor(config, toolAt), seed, exhaustive, batchSize: hasCompiler ? 100 : 64 };
}
