/** How a program's author sees some memory: its fields and elements by name, which the IR's types have lost. */

export type Shape = { readonly size: number } & (
  | { readonly kind: "scalar"; readonly isPointer?: boolean }
  | { readonly kind: "array"; readonly element: Shape }
  | {
      readonly kind: "record";
      readonly name: string | undefined;
      /** An anonymous member and a base class have the name "". */
      readonly fields: readonly { readonly name: string; readonly offset: number; readonly shape: Shape }[];
      /** The fields of a standard library's type mean nothing to its user. */
      readonly isLibrary?: boolean;
    }
  /** A mutex or its like, which holds only the thread library's bookkeeping. */
  | { readonly kind: "bookkeeping" }
);

export const isBookkeepingType = (name: string | undefined): boolean =>
  /^(pthread_\w*t|condition_variable|mtx_t|cnd_t|sem_t|thrd_t|once_flag|UnsafeCell<\[u64; 3\]>)$/.test(name ?? "");

export interface Leaf {
  /** Such as `.slots[2].next`. */
  readonly path: string;
  readonly offset: number;
  readonly shape: Shape;
}

/** The innermost part that holds a byte, or nothing for padding. In a union, one of the given size goes first. */
export function leafAt(shape: Shape, offset: number, size?: number): Leaf | undefined {
  if (offset < 0 || offset >= shape.size) return undefined;
  if (shape.kind === "scalar" || shape.kind === "bookkeeping") return { path: "", offset: 0, shape };
  const within = (step: string, start: number, part: Shape): Leaf[] => {
    const leaf = leafAt(part, offset - start, size);
    return leaf ? [{ path: step + leaf.path, offset: start + leaf.offset, shape: leaf.shape }] : [];
  };
  if (shape.kind === "array") {
    const index = Math.floor(offset / shape.element.size);
    return within(`[${index}]`, index * shape.element.size, shape.element)[0];
  }
  const isNamed = !shape.isLibrary || shape.fields.filter((field) => field.shape.size > 0).length > 1;
  const leaves = shape.fields.flatMap((field) =>
    within(isNamed && field.name ? `.${field.name}` : "", field.offset, field.shape),
  );
  return leaves.find((leaf) => leaf.shape.size === size) ?? leaves[0];
}

export function leavesOf(shape: Shape): Leaf[] {
  const leaves: Leaf[] = [];
  for (let offset = 0; offset < shape.size; offset++) {
    const leaf = leafAt(shape, offset);
    if (leaf?.offset === offset) leaves.push(leaf);
    if (leaf) offset = leaf.offset + leaf.shape.size - 1;
  }
  return leaves;
}
