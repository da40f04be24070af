import type { State } from "./machine.js";

const levels: State[] = [];

/** A scratch state of at least this width for one depth of a search. Searches do not nest, so all share these. */
export function stateAtDepth(depth: number, width: number): State {
  while (levels.length <= depth) levels.push(new Int32Array(Math.max(width, 64)));
  if (levels[depth].length < width) levels[depth] = new Int32Array(2 * width);
  return levels[depth];
}

export function copyToDepth(state: State, depth: number, width: number): State {
  const copy = stateAtDepth(depth, width);
  for (let i = 0; i < width; i++) copy[i] = state[i];
  return copy;
}
