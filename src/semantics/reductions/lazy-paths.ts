/**
 * A path stops at a frontier: after many branches, at each iteration of a loop, and at an address that depends on
 * shared memory. What lies beyond is built only once some run has reached it.
 *
 * Argument. Every write beyond a frontier waits for the branches and addresses before it. So the accesses that decide
 * them, and all that these wait for, can be done with no event from beyond any closed frontier. A guard on other reads
 * proves nothing, and is left off the shortened path. In the IR a write may pass a branch or an address that it does
 * not really depend on, which `syntactic-dependencies` sees to.
 */
import { Annotation, type Event } from "../program/event.js";
import type { Guard } from "../program/path.js";
import { indicesIn } from "../values/value.js";

/** Past this many forks, a path waits until some run gets that far. */
export const eagerBranches = 4;

/** The guards that no write from beyond a frontier could satisfy. `awaited` has the reads that all such writes wait for. */
export const guardsBeforeFrontier = (guards: readonly Guard[], events: readonly Event[], awaited: bigint): Guard[] =>
  guards.filter(
    ({ condition: { needs } }) =>
      (needs & ~awaited) === 0n || indicesIn(needs).every((read) => events[read].annotations & Annotation.acquire),
  );
