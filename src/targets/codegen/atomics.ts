/** Atomic operations: by the table's row, by a loop round its `cmpxchg`, or by a call to the library. */
import { scopeNamed } from "../../semantics/ir/scopes.js";
import { notModelled } from "../../syntax/diagnostic.js";
import {
  acquires,
  type IntPredicate,
  intType,
  type MemoryOperation,
  type Ordering,
  pointerType,
  releases,
  type Type,
  type UpdateOperator,
} from "../../syntax/ir.js";
import {
  asInteger,
  binary,
  branch,
  callRoutine,
  choose,
  compare,
  invert,
  pointerBits,
  resize,
  select,
  widthOf,
} from "./arithmetic.js";
import type { Builder } from "./builder.js";
import { floatBinary, formatOf } from "./floating.js";
import { type Place, placeOperands, placeWords, plainLoad, plainStore } from "./plain-access.js";
import type { Scalar, Template } from "./steps.js";
import type { Templates } from "./template.js";
import { type Datum, spaceOf, type Values } from "./values.js";

/** What the ways to lower one access have in common. */
interface Access {
  readonly b: Builder;
  readonly templates: Templates;
  readonly place: Place;
  readonly bits: number;
  readonly scope: string;
}

const selectorsOf = ({ bits, place, scope }: Access): string => `i${bits}${placeWords(place)} ${scope}`;

/** By the unit that it stands for, whichever target's name it has. */
function scopeWords(name: string): string {
  const scope = scopeNamed(name);
  if (!scope) throw notModelled(`syncscope("${name}")`);
  return `${scope.unit === "thread" ? "singlethread" : scope.unit}${scope.isOneSpace ? " one-as" : ""}`;
}

/** The weakest order that is as strong as both of a `cmpxchg`'s. */
function mergedOrder(success: Ordering, failure: Ordering): Ordering {
  if (failure === "seq_cst") return failure;
  if (acquires(success) || !acquires(failure)) return success;
  return releases(success) ? "acq_rel" : "acquire";
}

export function lowerAtomic(values: Values, templates: Templates, operation: MemoryOperation, isUsed: boolean): Datum {
  const b = values.builder;
  const scope = operation.scope === undefined ? "system" : scopeWords(operation.scope);
  const order = operation.order ?? "unordered";
  if (operation.op === "fence") {
    b.fill(templates.find("fence", `${scope} ${order}`) ?? templates.refuse("fence", order), 32, {});
    return [];
  }
  const type = operation.op === "load" ? operation.type : operation.value.type;
  if (type.kind === "array") throw notModelled("an atomic access of a vector in a built-in lowering");
  const bits = widthOf(b, type);
  if (8 * (operation.align ?? bits) < bits) throw notModelled("an atomic access with less than its natural alignment");
  const place = { address: values.scalar(operation.address), space: spaceOf(operation.address.type) };
  const access = { b, templates, place, bits, scope };
  const use = isUsed ? "used" : "unused";
  if (operation.op === "load") return [load(access, order, use)];
  const value = values.scalar(operation.value);
  if (operation.op === "cmpxchg") {
    const expected = values.scalar(operation.expected);
    const old = compareExchange(access, expected, value, order, operation.failureOrder, use);
    return [old, { predicate: "eq", left: old, right: expected }];
  }
  if (operation.op === "atomicrmw") return [update(access, operation.operator, type, value, order, use)];
  store(access, value, order);
  return [];
}

function load(access: Access, order: Ordering, use: string): Scalar {
  const { b, templates, place, bits } = access;
  const situation = `${selectorsOf(access)} ${use} ${order}`;
  const template = templates.find("load", situation) ?? templates.refuse("load", situation);
  if (template.strategy === "@call") return callLibrary(access, "load", [], [order], intType(bits));
  if (template.strategy) {
    const zero = b.constant(bits, 0);
    const both = order === "unordered" ? "monotonic" : order;
    return compareExchange(access, zero, zero, both, both, use);
  }
  const result = b.fresh(bits);
  b.fill(template, bits, placeOperands(place), result);
  return result;
}

function store(access: Access, value: Scalar, order: Ordering): void {
  const { b, templates, place, bits } = access;
  const situation = `${selectorsOf(access)} ${order}`;
  const template = templates.find("store", situation) ?? templates.refuse("store", situation);
  if (template.strategy === "@call") callLibrary(access, "store", [asInteger(value)], [order]);
  else if (template.strategy) retry(access, order === "unordered" ? "monotonic" : order, () => value);
  else b.fill(template, bits, placeOperands(place, value));
}

const libraryUpdates = ["add", "sub", "and", "or", "xor", "nand"];

function update(
  access: Access,
  operator: UpdateOperator,
  type: Type,
  value: Scalar,
  order: Ordering,
  use: string,
): Scalar {
  const { b, place, bits } = access;
  const template = access.templates.find("atomicrmw", `${selectorsOf(access)} ${operator} ${use} ${order}`);
  if (template?.strategy === "@call" && (operator === "xchg" || libraryUpdates.includes(operator))) {
    const name = operator === "xchg" ? "exchange" : `fetch_${operator}`;
    return callLibrary(access, name, [asInteger(value)], [order], intType(bits));
  }
  const next = (old: Scalar): Scalar => updated(b, operator, type, old, value);
  if (isWordLoop(template) && bits < 32) return retryOnWord(forWord(access, template), order, next);
  if (!template || template.strategy) return retry(access, order, next);
  const result = b.fresh(bits);
  b.fill(template, bits, placeOperands(place, value), result);
  return result;
}

function compareExchange(
  access: Access,
  expected: Scalar,
  value: Scalar,
  success: Ordering,
  failure: Ordering,
  use: string,
): Scalar {
  const { b, templates, place, bits } = access;
  const situation = `${selectorsOf(access)} ${use} success=${success} failure=${failure} ${mergedOrder(success, failure)}`;
  const template = templates.find("cmpxchg", situation);
  if (isWordLoop(template) && bits < 32) {
    const next = (old: Scalar): Scalar => choose(b, { predicate: "eq", left: old, right: expected }, value, old);
    return retryOnWord(forWord(access, template), mergedOrder(success, failure), next);
  }
  if (template?.strategy === "@call") {
    const cell = { address: { bits: pointerBits(b), words: [b.allocate(bits / 8, bits / 8)] }, space: "flat" };
    plainStore(b, cell, expected);
    const operands: [Type, Scalar][] = [[pointerType, cell.address], asInteger(value)];
    callLibrary(access, "compare_exchange", operands, [mergedOrder(success, failure), failure], intType(8));
    return plainLoad(b, cell, bits);
  }
  if (!template || template.strategy) return templates.refuse("cmpxchg", situation);
  const result = b.fresh(bits);
  b.fill(template, bits, placeOperands(place, value, expected), result);
  b.latestExchange = { old: result, expected, end: b.steps.length };
  return result;
}

/** The plain load only guesses the old value: a stale or torn one costs a turn. */
function retry(access: Access, order: Ordering, next: (old: Scalar) => Scalar): Scalar {
  const { b, bits } = access;
  const [guess, old] = [b.fresh(bits), b.fresh(bits)];
  const label = b.newLabel("retry");
  b.assign(guess, plainLoad(b, access.place, bits));
  b.push("label", { label });
  b.assign(old, guess);
  const seen = compareExchange(access, old, next(old), order, "monotonic", "used");
  b.assign(guess, seen);
  branch(b, { predicate: "ne", left: seen, right: old }, label);
  return seen;
}

const isWordLoop = (template: Template | undefined): boolean => template?.strategy?.endsWith("word-loop") ?? false;
const forWord = (access: Access, template: Template | undefined): Access =>
  template?.strategy === "@system-word-loop" ? { ...access, scope: "system" } : access;

/** Updates a byte or a halfword by a loop on the 32-bit word that holds it. */
function retryOnWord(access: Access, order: Ordering, next: (old: Scalar) => Scalar): Scalar {
  const { b, bits, place } = access;
  const number = (value: number): Scalar => b.constant(32, value);
  const address = binary(b, "and", place.address, b.constant(place.address.bits, -4));
  const byte = binary(b, "and", resize(b, place.address, 32), number(3));
  const lowest = b.context.hardware.layout.bigEndian ? binary(b, "xor", byte, number(4 - bits / 8)) : byte;
  const shift = binary(b, "shl", lowest, number(3));
  const partOf = (word: Scalar): Scalar => resize(b, binary(b, "lshr", word, shift), bits);
  const word = retry({ ...access, bits: 32, place: { ...place, address } }, order, (old) => {
    const part = partOf(old);
    return binary(b, "xor", old, binary(b, "shl", resize(b, binary(b, "xor", part, next(part)), 32), shift));
  });
  return partOf(word);
}

const orderCodes: Readonly<Record<Ordering, number>> = {
  unordered: 0,
  monotonic: 0,
  acquire: 2,
  release: 3,
  acq_rel: 4,
  seq_cst: 5,
};

function callLibrary(
  access: Access,
  name: string,
  operands: [Type, Scalar][],
  orders: Ordering[],
  result?: Type,
): Scalar {
  const { b, place, bits } = access;
  const codes = orders.map((order) => asInteger(b.constant(32, orderCodes[order])));
  return callRoutine(b, `__atomic_${name}_${bits / 8}`, [[pointerType, place.address], ...operands, ...codes], result);
}

const keepsOld: Readonly<Record<string, IntPredicate>> = { max: "sgt", min: "slt", umax: "ugt", umin: "ult" };

/** What a read-modify-write stores. */
export function updated(b: Builder, operator: UpdateOperator, type: Type, old: Scalar, value: Scalar): Scalar {
  const number = (constant: number): Scalar => b.constant(old.bits, constant);
  const reaches = { predicate: "uge", left: old, right: value } as const;
  switch (operator) {
    case "xchg":
      return value;
    case "add":
    case "sub":
    case "and":
    case "or":
    case "xor":
      return binary(b, operator, old, value);
    case "nand":
      return invert(b, binary(b, "and", old, value));
    case "max":
    case "min":
    case "umax":
    case "umin":
      return choose(b, { predicate: keepsOld[operator], left: old, right: value }, old, value);
    case "uinc_wrap":
      return choose(b, reaches, number(0), binary(b, "add", old, number(1)));
    case "udec_wrap": {
      // Zero wraps round to the largest number, so one comparison covers both cases.
      const less = binary(b, "sub", old, number(1));
      return select(b, compare(b, { predicate: "uge", left: less, right: value }), value, less);
    }
    case "usub_cond":
    case "usub_sat":
      return choose(b, reaches, binary(b, "sub", old, value), operator === "usub_sat" ? number(0) : old);
    default:
      return floatBinary(b, operator, formatOf(type), old, value);
  }
}
