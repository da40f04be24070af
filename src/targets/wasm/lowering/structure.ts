/** Turns jumps to labels into WebAssembly's nested blocks and loops. */
import { notModelled } from "../../../syntax/diagnostic.js";
import type { Step } from "../../codegen/steps.js";

/** It holds the steps from `start` up to but not including `end`. */
export interface Construct {
  readonly kind: "block" | "loop";
  readonly label: string;
  start: number;
  end: number;
}

/** In the order in which they open. */
export function constructsOf(steps: readonly Step[]): Construct[] {
  const positions = new Map<string, number>();
  for (const [index, { kind, label }] of steps.entries()) if (kind === "label" && label) positions.set(label, index);
  const loops = new Map<string, Construct>();
  const blocks = new Map<string, Construct>();
  for (const [index, { kind, label }] of steps.entries()) {
    if (kind === "label" || !label) continue;
    const target = positions.get(label) ?? 0;
    if (target < index) loops.set(label, { kind: "loop", label, start: target, end: index + 1 });
    else if (!blocks.has(label)) blocks.set(label, { kind: "block", label, start: index, end: target });
  }
  const crosses = (a: Construct, b: Construct): boolean => a.start < b.start && b.start < a.end && a.end < b.end;
  const all: Construct[] = [];
  for (const loop of [...loops.values()].sort((a, b) => b.start - a.start)) {
    for (const inner of all.toReversed()) if (crosses(loop, inner)) loop.end = inner.end;
    all.push(loop);
  }
  for (const block of [...blocks.values()].sort((a, b) => a.end - b.end)) {
    if (all.some((loop) => crosses(block, loop))) throw notModelled("a loop with two entries in the built-in lowering");
    block.start = all.reduce(
      (start, other) => (crosses(other, block) ? Math.min(start, other.start) : start),
      block.start,
    );
    all.push(block);
  }
  return all.sort((a, b) => a.start - b.start || b.end - a.end);
}
