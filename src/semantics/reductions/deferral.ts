/**
 * A read takes a write that is in the graph, or else is deferred until another comes. It is deferred only if, with the
 * read taking the latest write, the rest of the search met a later write that does not follow from the read.
 *
 * Argument. Take an execution in which the read's source comes later, and stop just before the first new write to its
 * location. Add the read there, with the latest source: that closes no cycle. The search below that choice reaches this
 * graph, by induction, and then meets the write. If the read is an update it may have taken the very source that the
 * new write's own read needs, so for an update another thread's attempt at one is evidence too. Where the latest write
 * could not be tried there is no evidence, and the read is always deferred. So it is where it may be on a cycle of
 * load buffering, since what follows from the read may then be its source all the same.
 */
import { Annotation } from "../program/event.js";
import { type Clock, type GraphEvent, includes, type Location } from "../program/graph.js";

export const isUpdate = (annotations: number): boolean =>
  (annotations & (Annotation.update | Annotation.exclusive)) !== 0;

/** What the search below a read has shown about its other sources. */
export interface Evidence {
  /** Whether the read may be an update's. */
  readonly mayUpdate: boolean;
  hasLaterSource: boolean;
}

/** Notes a thread's write, or its attempt at an update, for the reads that it does not follow from. */
export function noteLaterWrite(
  thread: number,
  { accesses }: Location,
  porf: Clock,
  isAttempt: boolean,
  evidence: readonly Evidence[],
): void {
  for (let i = 0; i < accesses.length; i++) {
    const read: GraphEvent = accesses[i];
    if (read.writes || read.thread === thread || includes(porf, read)) continue;
    const noted = evidence[read.stamp];
    if (noted.mayUpdate || !isAttempt) noted.hasLaterSource = true;
  }
}
