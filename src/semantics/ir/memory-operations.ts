/** The IR's loads, stores, updates and fences as micro-operations. */
import { notModelled } from "../../syntax/diagnostic.js";
import { acquires, type MemoryOperation, type Ordering, releases, type Type } from "../../syntax/ir.js";
import { bitsOf, type DataLayout, memberOf, offsetOf, storeSizeOf, workgroupSpace } from "../../syntax/layout.js";
import { Annotation, type Barrier, Pair } from "../program/event.js";
import type { LibraryAccess, Thread } from "../program/thread.js";
import { atomicCompareExchange, atomicLoad, atomicStore, atomicUpdate } from "../runtime/atomics.js";
import { add, extract, insert, trunc, zext } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";
import { type Environment, operandValue, requireLaneOrder, spaceOf, updated } from "./computations.js";
import { type Scope, scopeNamed } from "./scopes.js";

const fence: Barrier = { name: "fence", orders: Pair.none };

export function irAccess(kind: "load" | "store" | "update" | "fence", order: Ordering): LibraryAccess {
  const annotations =
    Annotation.atomic |
    (order === "unordered" ? Annotation.unordered : 0) |
    (order === "seq_cst" ? Annotation.sequential : 0);
  const acquire = acquires(order) ? Annotation.acquire : 0;
  const release = releases(order) ? Annotation.release : 0;
  return kind === "fence"
    ? { before: fence, read: annotations | acquire | release }
    : { read: annotations | acquire, write: annotations | release };
}

function scopeOf(name: string | undefined): Scope | undefined {
  const scope = name ? scopeNamed(name) : undefined;
  if (name && !scope) throw notModelled(`syncscope("${name}")`);
  return scope;
}

/** The scalars within a type, with their offsets. */
export function scalarsOf(
  type: Type,
  layout: DataLayout,
  offset = 0,
  path = "",
): { type: Type; offset: number; path: string }[] {
  if (type.kind !== "array" && type.kind !== "struct") return type.kind === "void" ? [] : [{ type, offset, path }];
  const count = type.kind === "array" ? type.count : type.fields.length;
  return Array.from({ length: count }, (_, index) => {
    const step = type.kind === "array" ? `[${index}]` : `.${index}`;
    return scalarsOf(memberOf(type, index) ?? type, layout, offset + offsetOf(type, index, layout), path + step);
  }).flat();
}

function loadPlain(thread: Thread, address: Value, type: Type, layout: DataLayout): Value {
  if (type.kind !== "array" && type.kind !== "struct")
    return trunc(thread.read(address, storeSizeOf(type, layout)), bitsOf(type, layout));
  return scalarsOf(type, layout).reduce(
    (whole, scalar) =>
      insert(
        whole,
        loadPlain(thread, add(address, constant(address.width, scalar.offset)), scalar.type, layout),
        8 * scalar.offset,
      ),
    constant(bitsOf(type, layout), 0),
  );
}

function storePlain(thread: Thread, address: Value, value: Value, type: Type, layout: DataLayout): void {
  if (type.kind === "int" || type.kind === "pointer" || type.kind === "float") {
    thread.write(address, zext(trunc(value, bitsOf(type, layout)), 8 * storeSizeOf(type, layout)));
    return;
  }
  for (const scalar of scalarsOf(type, layout)) {
    const part = zext(
      extract(value, 8 * scalar.offset, bitsOf(scalar.type, layout)),
      8 * storeSizeOf(scalar.type, layout),
    );
    thread.write(scalar.offset === 0 ? address : add(address, constant(address.width, scalar.offset)), part);
  }
}

export function perform(thread: Thread, operation: MemoryOperation, environment: Environment): Value | undefined {
  const detail = scopeOf(operation.scope);
  if (operation.op === "fence") {
    thread.fence(fence, irAccess("fence", operation.order).read, detail);
    return undefined;
  }
  const { layout } = environment;
  const space = spaceOf(operation.address.type);
  if (space === 2 || space > 5) throw notModelled(`address space ${space}`);
  const pointer = operandValue(operation.address, environment);
  const address =
    space === workgroupSpace ? add(pointer, constant(pointer.width, environment.workgroupBase())) : pointer;
  if (operation.order) {
    const accessed = operation.op === "load" ? operation.type : operation.value.type;
    requireLaneOrder(accessed, layout);
    const size = storeSizeOf(accessed, layout);
    if (Number(thread.resolve(address)) % Math.min(operation.align ?? size, size) !== 0)
      thread.fault("an atomic access lacks the alignment that it claims");
  }
  if (operation.op === "load") {
    const { order, type } = operation;
    return order
      ? atomicLoad(thread, { address, order, detail }, storeSizeOf(type, layout))
      : loadPlain(thread, address, type, layout);
  }
  const { type } = operation.value;
  const value = operandValue(operation.value, environment);
  if (operation.op === "store") {
    if (operation.order) atomicStore(thread, { address, order: operation.order, detail }, value);
    else storePlain(thread, address, value, type, layout);
    return undefined;
  }
  const { order } = operation;
  if (operation.op === "atomicrmw") {
    return atomicUpdate(thread, { address, order, detail }, value.width / 8, (old) =>
      updated(operation.operator, type, old, value),
    );
  }
  const { failureOrder, weak } = operation;
  const expected = operandValue(operation.expected, environment);
  const { old, stored } = atomicCompareExchange(thread, {
    address,
    order,
    detail,
    expected,
    desired: value,
    failureOrder,
    weak,
  });
  const pair: Type = { kind: "struct", fields: [type, { kind: "int", bits: 1 }], packed: false };
  return insert(zext(old, bitsOf(pair, layout)), stored, old.width);
}
