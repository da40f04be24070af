/** Placements and scopes for GPU programs, drawn so that no two atomics race. */
import { scopeNamed } from "../../semantics/ir/scopes.js";
import { type Placement, shareUnit } from "../../syntax/program.js";
import type { RandomSource } from "./random-source.js";

/** A GPU's `syncscope` names, narrowest first. The system's, which is last, has none. */
export type Scopes = readonly (string | undefined)[];

/** A profile that names none is AMDGPU's, as the first release stored it. */
export const scopesOf = ({ scopes = ["wavefront", "workgroup", "agent"] }: { scopes?: readonly string[] }): Scopes => [
  ...scopes,
  undefined,
];

const unitOf = (scope: string | undefined): keyof Placement | undefined => {
  const unit = scopeNamed(scope ?? "")?.unit;
  return unit === "thread" || unit === "system" ? undefined : unit;
};

export function drawPlacement(random: RandomSource, threads: number, scopes: Scopes): Placement[] {
  const units = scopes.map(unitOf);
  const hasClusters = units.includes("cluster");
  const placement: Placement[] = [{ wavefront: 0, workgroup: 0, ...(hasClusters && { cluster: 0 }), agent: 0 }];
  for (let thread = 1; thread < threads; thread++) {
    const near = random.oneOf(placement);
    const distance = random.oneOf([0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3]);
    placement.push({
      wavefront: distance < 1 && units.includes("wavefront") ? near.wavefront : thread,
      workgroup: distance < 2 ? near.workgroup : thread,
      ...(hasClusters && { cluster: distance < 2 || (distance < 3 && random.percent(40)) ? near.cluster : thread }),
      agent: distance < 3 ? near.agent : thread,
    });
  }
  return placement;
}

/** The index of the narrowest scope that holds all these threads. */
export function narrowestScope(placement: readonly Placement[], threads: readonly number[], scopes: Scopes): number {
  return scopes
    .map(unitOf)
    .findIndex((unit) => !unit || threads.every((thread) => shareUnit(placement[thread], placement[threads[0]], unit)));
}

export const workgroupScope = (scopes: Scopes): number => scopes.map(unitOf).indexOf("workgroup");

/** Only AMDGPU's names have a form that orders one address space. */
export function oneSpace(scope: string | undefined, scopes: Scopes): string[] {
  return scopes.includes("workgroup") ? [scope ? `${scope}-one-as` : "one-as"] : [];
}
