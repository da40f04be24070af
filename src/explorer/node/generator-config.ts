import { hardwareOf } from "../../targets/hardware.js";
import type { Drawing } from "../campaign/batches.js";
import type { Subject } from "../check/config.js";
import { profileOf } from "../generate/profile.js";
import { llvmVersionOf } from "./tools.js";

/** How to draw programs for a subject. A compiler gets larger batches, which spread the cost of starting it. */
export function drawingFor({ route, machine, model, limits }: Subject, seed: number, exhaustive?: number): Drawing {
  const sides = route.kind === "mix" ? route.sides : [route];
  const profile = profileOf({
    hardware: machine && hardwareOf(machine),
    model,
    llvmVersion: Math.min(
      ...sides.map((side) => ("path" in side ? llvmVersionOf(side.path) : Number.POSITIVE_INFINITY)),
    ),
    isC: sides.some(({ kind }) => kind === "cc"),
    isMixed: route.kind === "mix",
    mostThreads: Math.max(2, Math.min(4, limits.threads)),
  });
  return { profile, seed, exhaustive, batchSize: sides.every(({ kind }) => kind === "table") ? 64 : 100 };
}
