/**
 * A read is not given a value with which its thread would only wait, or drop an iteration. It is deferred instead.
 *
 * Argument. The thread would stop there, and no other would learn anything from it, so every execution with the read is
 * one without it but for that read. That matters in two ways. If every thread stops, the run may be a hang, and the end
 * of an execution tries the latest values for that. And the read itself may race or touch freed memory, so this is not
 * done where it could: `Faults.mayWait` says where.
 */

import type { Action } from "../program/graph.js";
import type { Ending } from "../program/path.js";
import type { Node } from "../search/graph/thread-tree.js";

/** Whether the thread stops after a read, with nothing between but fences and the write that puts the same value back. */
export function onlyWaits(read: Action, node: Node): boolean {
  if (node.segment.isSuspect) return false;
  switch (node.kind) {
    case "end":
      return node.segment.path.ending.kind === "wait" || node.segment.path.ending.kind === "dropped";
    case "choice":
      return node.options.every((option) => onlyWaits(read, option));
    case "step":
      return (node.event.kind === "fence" || node.event.pair === read.event.index) && onlyWaits(read, node.next);
    default:
      return false;
  }
}

/** Of a node that only waits, the ending in which it may wait for ever, if it has one. */
export function waitIn(node: Node): (Ending & { kind: "wait" }) | undefined {
  if (node.kind === "step") return waitIn(node.next);
  if (node.kind === "choice") return node.options.map(waitIn).find((ending) => ending);
  const { ending } = node.segment.path;
  return node.kind === "end" && ending.kind === "wait" ? ending : undefined;
}
