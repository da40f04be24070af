/** Memory, cut at the edges of all accesses. With uniform sizes a fragment is a location. */

import { maskOf } from "../values/value.js";
import { isAccess } from "./event.js";
import { anonymousPlace, type Extent, type Image } from "./image.js";
import type { Path } from "./path.js";

export function cutIntoFragments(paths: readonly Path[]): Extent[] {
  const whole: Extent[] = [];
  let mixed = false;
  for (let thread = 0; thread < paths.length; thread++) {
    const { events } = paths[thread];
    for (let i = 0; i < events.length; i++) {
      const { address, size } = events[i];
      if (!isAccess(events[i]) || indexOfExtent(whole, address, size) >= 0) continue;
      for (let j = 0; j < whole.length; j++) mixed ||= intersects(whole[j], events[i]);
      whole.push({ address, size });
    }
  }
  return mixed ? cutAtEdges(whole) : whole;
}

export function indexOfExtent(extents: readonly Extent[], address: number, size: number): number {
  for (let i = 0; i < extents.length; i++) if (extents[i].address === address && extents[i].size === size) return i;
  return -1;
}

function cutAtEdges(whole: readonly Extent[]): Extent[] {
  const edges = [...new Set(whole.flatMap(({ address, size }) => [address, address + size]))].sort((a, b) => a - b);
  return edges
    .slice(1)
    .map((end, i) => ({ address: edges[i], size: end - edges[i] }))
    .filter((fragment) => whole.some((access) => contains(access, fragment)));
}

export const contains = (outer: Extent, inner: Extent): boolean =>
  outer.address <= inner.address && inner.address + inner.size <= outer.address + outer.size;

/** The indices of the fragments that an access covers. */
export function fragmentsOf(access: Extent, fragments: readonly Extent[]): number[] {
  const only = indexOfExtent(fragments, access.address, access.size);
  if (only >= 0) return [only];
  const covered: number[] = [];
  for (let i = 0; i < fragments.length; i++) if (contains(access, fragments[i])) covered.push(i);
  return covered;
}

/** The bit of an access's value at which a part of it starts. */
export const shiftOf = (whole: Extent, part: Extent, bigEndian: boolean): number =>
  8 * (bigEndian ? whole.address + whole.size - part.address - part.size : part.address - whole.address);

export function partOf(bits: bigint, whole: Extent, part: Extent, bigEndian: boolean): bigint {
  return whole.size === part.size ? bits : (bits >> BigInt(shiftOf(whole, part, bigEndian))) & maskOf(8 * part.size);
}

/** `bits`, the value of `whole`, with the bytes that it shares with `other` taken from `otherBits`. */
export function overlaid(bits: bigint, whole: Extent, otherBits: bigint, other: Extent, bigEndian: boolean): bigint {
  const address = Math.max(whole.address, other.address);
  const size = Math.min(whole.address + whole.size, other.address + other.size) - address;
  if (size <= 0) return bits;
  const part = partOf(otherBits, other, { address, size }, bigEndian);
  if (size === whole.size) return part;
  const shift = BigInt(shiftOf(whole, { address, size }, bigEndian));
  return (bits & ~(maskOf(8 * size) << shift)) | (part << shift);
}

/** The value of any memory, given the value of each fragment. The rest is as it was at the start. */
export function memoryFrom(
  wanted: Extent,
  fragments: readonly Extent[],
  bitsAt: (fragment: number) => bigint,
  image: Image,
): bigint {
  const { address, size } = wanted;
  const only = indexOfExtent(fragments, address, size);
  if (only >= 0) return bitsAt(only);
  let bits = image.load(address, size);
  for (let i = 0; i < fragments.length; i++) {
    if (intersects(wanted, fragments[i])) bits = overlaid(bits, wanted, bitsAt(i), fragments[i], image.bigEndian);
  }
  return bits;
}

export const intersects = (a: Extent, b: Extent): boolean =>
  a.address < b.address + b.size && b.address < a.address + a.size;

/** How a witness names some memory. */
export const placeName = (image: Image, address: number): string =>
  image.names?.nameOf(address) ?? image.nameOf(address) ?? anonymousPlace(address);

/** How a witness shows a value: signed at its width, or as the address that it is. */
export function valueName(image: Image, bits: bigint, size: number): string {
  const name =
    size >= 4 && bits > 0xffffn && bits < 0x8000_0000n
      ? (image.names?.pointeeAt(Number(bits)) ?? image.nameOf(Number(bits)))
      : undefined;
  return name ? `&${name}` : BigInt.asIntN(8 * size, bits).toString();
}
