/** Sizes, alignments and offsets of IR types. */
import type { FloatFormat, Type } from "./ir.js";

export interface DataLayout {
  readonly bigEndian: boolean;
  readonly pointerBytes: number;
  /** Address spaces whose pointers have another size. */
  readonly spacePointerBytes?: Readonly<Record<number, number>>;
  /** The alignment of `i64` and `double`, which is 4 on i686. */
  readonly doubleWordAlign: number;
  readonly quadWordAlign: number;
}

export const defaultLayout: DataLayout = { bigEndian: false, pointerBytes: 8, doubleWordAlign: 8, quadWordAlign: 16 };

/** The address space of which each workgroup of a GPU has its own: AMDGPU's LDS, and NVPTX's shared memory. */
export const workgroupSpace = 3;

export const floatBits: Readonly<Record<FloatFormat, number>> = {
  half: 16,
  bfloat: 16,
  float: 32,
  double: 64,
  fp128: 128,
};

export const alignUp = (offset: number, alignment: number): number => Math.ceil(offset / alignment) * alignment;

/** The width of a value in a register. An aggregate is as wide as its memory. */
export function bitsOf(type: Type, layout: DataLayout): number {
  if (type.kind === "int") return type.bits;
  if (type.kind === "float") return floatBits[type.format];
  if (type.kind === "pointer") return 8 * (layout.spacePointerBytes?.[type.space] ?? layout.pointerBytes);
  return 8 * sizeOf(type, layout);
}

/** The bytes that a load or store touches. */
export const storeSizeOf = (type: Type, layout: DataLayout): number => Math.ceil(bitsOf(type, layout) / 8);

/** The distance between neighbours in an array. */
export function sizeOf(type: Type, layout: DataLayout): number {
  if (type.kind === "void") return 0;
  if (type.kind === "array") return type.count * sizeOf(type.element, layout);
  const size = type.kind === "struct" ? offsetOf(type, type.fields.length, layout) : storeSizeOf(type, layout);
  return alignUp(size, alignOf(type, layout));
}

export function alignOf(type: Type, layout: DataLayout): number {
  if (type.kind === "void") return 1;
  if (type.kind === "array" && !type.isVector) return alignOf(type.element, layout);
  if (type.kind === "struct") {
    return type.packed ? 1 : type.fields.reduce((most, field) => Math.max(most, alignOf(field, layout)), 1);
  }
  const size = storeSizeOf(type, layout);
  if (size > 8) return layout.quadWordAlign;
  return size > 4 ? layout.doubleWordAlign : size === 3 ? 4 : size;
}

/** The offset of a member of an array or struct; one past the last gives the end. */
export function offsetOf(type: Type, index: number, layout: DataLayout): number {
  if (type.kind === "array") return index * sizeOf(type.element, layout);
  if (type.kind !== "struct") return 0;
  let offset = 0;
  for (const [position, field] of type.fields.entries()) {
    if (!type.packed) offset = alignUp(offset, alignOf(field, layout));
    if (position === index) break;
    offset += sizeOf(field, layout);
  }
  return offset;
}

export function memberOf(type: Type, index: number): Type | undefined {
  if (type.kind === "array") return type.element;
  return type.kind === "struct" ? type.fields[index] : undefined;
}
