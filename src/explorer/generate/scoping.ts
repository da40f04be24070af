/** Placements and scopes for GPU programs, drawn so that no two atomics race. */
import type { Placement } from "../../syntax/program.js";
import type { RandomSource } from "./random-source.js";

/** Narrowest first. The system's has no name. */
export const scopes = ["wavefront", "workgroup", "agent", undefined] as const;

export function drawPlacement(random: RandomSource, threads: number): Placement[] {
  const placement: Placement[] = [{ wavefront: 0, workgroup: 0, agent: 0 }];
  for (let thread = 1; thread < threads; thread++) {
    const near = random.oneOf(placement);
    const distance = random.oneOf([0, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3]);
    placement.push({
      wavefront: distance < 1 ? near.wavefront : thread,
      workgroup: distance < 2 ? near.workgroup : thread,
      agent: distance < 3 ? near.agent : thread,
    });
  }
  return placement;
}

/** The index of the narrowest scope that holds all these threads. */
export function narrowestScope(placement: readonly Placement[], threads: readonly number[]): number {
  return scopes.findIndex(
    (unit) => unit === undefined || threads.every((thread) => placement[thread][unit] === placement[threads[0]][unit]),
  );
}

export const workgroupScope = scopes.indexOf("workgroup");
export const oneSpace = (scope: string | undefined): string => (scope ? `${scope}-one-as` : "one-as");
