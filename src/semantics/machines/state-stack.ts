import type { State } from "../program/machine.js";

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

let pool = new ArrayBuffer(0);
let pooled = 0;

/** Zeros, cut from a larger buffer, since one of its own would cost a small search more than all its steps. */
export function freshCells(length: number): Int32Array {
  if (pooled + 4 * length > pool.byteLength) {
    pool = new ArrayBuffer(Math.max(4 * length, 1 << 16));
    pooled = 0;
  }
  pooled += 4 * length;
  return new Int32Array(pool, pooled - 4 * length, length);
}
