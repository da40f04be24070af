/** What became of the cells, summed for each operation, type and order. A report draws one tile for each. */

import type { Ordering } from "../../syntax/ir.js";
import { type Cell, operationOf } from "./cell.js";

/** `refused` includes what a limit cut short. */
export const fates = ["wrong", "crashed", "refused", "untried", "sampled", "proved"] as const;
export type Fate = (typeof fates)[number];

/** By `keyOfTile`. */
export type Tiles = Readonly<Record<string, Readonly<Partial<Record<Fate, number>>>>>;

export interface Tile {
  readonly target: string;
  /** Such as `atomicrmw add`. */
  readonly operation: string;
  readonly type?: string;
  readonly order: Ordering;
  readonly failureOrder?: Ordering;
}

export const keyOfTile = ({ target, operation, type, order, failureOrder }: Tile): string =>
  [target, operation, type, order, failureOrder].join();

export function tileOfKey(key: string): Tile {
  const [target, operation, type, order, failureOrder] = key.split(",");
  return { target, operation, type: type || undefined, order, failureOrder: failureOrder || undefined } as Tile;
}

export const tileOfCell = (target: string, cell: Cell): string =>
  keyOfTile({ ...cell, target, operation: operationOf(cell) });

export type FateCount = readonly [key: string, Fate, count: number];

export function sumOfTiles(tiles: Tiles, more: Iterable<FateCount>): Tiles {
  const sum = { ...tiles };
  for (const [key, fate, count] of more) sum[key] = { ...sum[key], [fate]: (sum[key]?.[fate] ?? 0) + count };
  return sum;
}
