/** Finds a step that can be taken before all others with no loss of outcomes. */
import type { State } from "../../semantics/program/machine.js";
import type { Access, GpuPlan, Operation } from "./plan.js";
import { dirtyCells, type GpuSteps, isPerformed, isQueued } from "./steps.js";

function issuesAlone({ threads, cached }: GpuPlan, steps: GpuSteps, state: State, operation: Operation): boolean {
  const { thread } = operation;
  const { wavefront, siblings } = threads[thread];
  if (siblings.length > 0 && !steps.isRunning(state, thread) && siblings.some((other) => steps.nextOf(state, other)))
    return false;
  if (operation.kind === "access" || operation.kind === "write-back") {
    for (const other of operation.blockers)
      if (state[other.slot] === 0 && threads[other.thread].wavefront !== wavefront) return false;
  } else if (operation.kind === "invalidate") {
    // An early invalidation leaves later loads the most stale values, but may take some from loads that are under way.
    const unit = operation.caches.includes("agent") ? "agent" : "workgroup";
    for (const load of cached) {
      if (threads[load.thread][unit] !== threads[thread][unit]) continue;
      if (load.thread === thread ? isQueued(state, load) : !isPerformed(state, load)) return false;
    }
  }
  return true;
}

/** Whether nothing that is left conflicts with it, or could lose a stale value by the floors that it raises. */
function performsAlone({ threads, levels }: GpuPlan, state: State, access: Access): boolean {
  const { workgroup } = threads[access.thread];
  for (const other of access.cell.accesses) {
    if (other === access || isPerformed(state, other)) continue;
    const isForeign = other.thread !== access.thread;
    if (other.cache && (threads[other.thread].workgroup === workgroup || levels.includes("memory"))) return false;
    if (isForeign && (other.write ?? access.write)) return false;
  }
  return true;
}

export function independentActor(plan: GpuPlan, steps: GpuSteps, state: State): number | undefined {
  for (let thread = 0; thread < plan.threads.length; thread++) {
    const operation = steps.nextOf(state, thread);
    if (operation && steps.canIssue(state, operation) && issuesAlone(plan, steps, state, operation)) return thread;
  }
  for (const entry of plan.entries) {
    if (!isQueued(state, entry) || steps.isBlocked(state, entry)) continue;
    // A write-back only takes stale values away, so none is lost by one that now has nothing to write.
    if (entry.kind === "access" ? performsAlone(plan, state, entry) : dirtyCells(state, plan.cells, entry).length === 0)
      return entry.slot;
  }
  return undefined;
}
