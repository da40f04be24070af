/** The atomic operations that all families of builtins come down to. */
import { InputError, notModelled } from "../../diagnostic.js";
import { intType, type Operand, type Ordering, type Type, type UpdateOperator } from "../../ir.js";
import { legalOrderings, orderingsOfC } from "../../orderings.js";
import { intConstant } from "../../typing.js";
import { field } from "../operators.js";
import { type CType, cBool, cInt, irTypeOf, isScalar, isSigned, unqualified } from "../types.js";
import type { Unit, Value } from "../unit.js";
import {
  addressInteger,
  convert,
  dereference,
  fromTruth,
  initialise,
  intValue,
  noValue,
  reinterpret,
  sizeIn,
  temporary,
} from "../values.js";

export interface Builtin {
  readonly arity: number;
  readonly lower: (unit: Unit, values: readonly Value[]) => Value;
}

/** An order that the builtin's name fixes, or C's number for it, which may be known only at run time. */
export type Order = Ordering | Value;

export interface AtomicObject {
  readonly type: CType;
  /** The type in which the instruction moves it: for a struct, an integer. */
  readonly bits: Type;
  readonly access: { readonly address: Operand; readonly volatile?: boolean; readonly scope?: string };
}

export function objectAt(unit: Unit, pointer: Value, scope?: string): AtomicObject {
  const { type, operand } = dereference(unit, pointer);
  const size = sizeIn(unit, type);
  if ((!isScalar(type) && type.kind !== "record") || ![1, 2, 4, 8, 16].includes(size)) {
    throw notModelled("an atomic object that does not have 1, 2, 4, 8 or 16 bytes", unit.builder.span);
  }
  const volatile = (type.volatile && !unit.litmus) || undefined;
  return { type: unqualified(type), bits: intType(8 * size), access: { address: operand, volatile, scope } };
}

function toBits(unit: Unit, object: AtomicObject, given: Value): Operand {
  const { operand, isPlace } = convert(unit, given, object.type);
  return isPlace
    ? unit.builder.emit({ op: "load", type: object.bits, address: operand })
    : reinterpret(unit, operand, object.bits);
}

function fromBits(unit: Unit, { type }: AtomicObject, bits: Operand): Value {
  if (type.kind !== "record") return { type, operand: reinterpret(unit, bits, irTypeOf(type)) };
  const place = temporary(unit, type, "temporary", sizeIn(unit, type));
  unit.builder.emit({ op: "store", address: place.operand, value: bits });
  return place;
}

type Use = keyof typeof legalOrderings;

/** Consume is as invalid on a store as acquire is. A relaxed fence is valid, and does nothing. */
const isValid = (order: Ordering | undefined, use: Use): order is Ordering =>
  order !== undefined && (order === "monotonic" || legalOrderings[use].includes(order));

/** As in clang, a run-time order gives one copy of the operation for each valid order, and otherwise is relaxed. */
function withOrder<T extends Operand | undefined>(unit: Unit, given: Order, use: Use, emit: (order: Ordering) => T): T {
  if (typeof given === "string") return emit(given);
  const { builder } = unit;
  const code = convert(unit, given, cInt).operand;
  if (code.kind === "constant") {
    const order: Ordering | undefined = orderingsOfC[Number(code.bits)];
    if (isValid(order, use) || (order && unit.litmus)) return emit(order);
    if (use === "failure") return emit("monotonic");
    const cause = `the memory order ${order ?? code.bits} is not valid for this ${use === "atomicrmw" ? "update" : use}`;
    throw new InputError(builder.span, cause);
  }
  const blocks = new Map(
    orderingsOfC.filter((order) => isValid(order, use)).map((order) => [order, builder.newBlock(order)]),
  );
  const cases = orderingsOfC.flatMap((order, number) => {
    const block = number > 0 && blocks.get(order);
    return block ? [{ bits: BigInt(number), target: block.label }] : [];
  });
  const join = builder.newBlock("ordered");
  builder.emit({ op: "switch", value: code, otherwise: [...blocks.values()][0].label, cases });
  const incoming = [...blocks].flatMap(([order, block]) => {
    builder.start(block);
    const value = emit(order);
    builder.emit({ op: "jump", target: join.label });
    return value ? [{ value, block: builder.current.label }] : [];
  });
  builder.start(join);
  return (incoming[0] && builder.emit({ op: "phi", type: incoming[0].value.type, incoming })) as T;
}

export function load(unit: Unit, object: AtomicObject, given: Order): Value {
  const { address, volatile, scope } = object.access;
  const emit = (order: Ordering): Operand =>
    unit.builder.emit({ op: "load", type: object.bits, order, address, volatile, scope });
  return fromBits(unit, object, withOrder(unit, given, "load", emit));
}

export function store(unit: Unit, object: AtomicObject, stored: Value, given: Order): Value {
  const value = toBits(unit, object, stored);
  const { address, volatile, scope } = object.access;
  withOrder(
    unit,
    given,
    "store",
    (order) => void unit.builder.emit({ op: "store", value, order, address, volatile, scope }),
  );
  return noValue;
}

export function fence(unit: Unit, given: Order, scope?: string): Value {
  withOrder(
    unit,
    given,
    "fence",
    (order) => void (order !== "monotonic" && unit.builder.emit({ op: "fence", order, scope })),
  );
  return noValue;
}

function operatorFor(unit: Unit, name: UpdateOperator, type: CType): UpdateOperator {
  if (name === "xchg") return name;
  const isFloatUpdate = name === "add" || name === "sub" || name === "min" || name === "max";
  if (type.kind === "float" && isFloatUpdate) return `f${name}`;
  if (type.kind !== "int" && type.kind !== "pointer")
    throw new InputError(unit.builder.span, `an atomic ${name} needs an integer`);
  return (name === "min" || name === "max") && !isSigned(type) ? `u${name}` : name;
}

/** The update again, in registers. */
function recompute(unit: Unit, operator: UpdateOperator, left: Operand, right: Operand): Operand {
  const { builder } = unit;
  const choose = (condition: Operand): Operand =>
    builder.emit({ op: "select", condition, ifTrue: left, ifFalse: right });
  switch (operator) {
    case "add":
    case "sub":
    case "and":
    case "or":
    case "xor":
    case "fadd":
    case "fsub":
      return builder.emit({ op: "binary", operator, left, right });
    case "nand":
      return recompute(
        unit,
        "xor",
        recompute(unit, "and", left, right),
        intConstant(left.type.kind === "int" ? left.type.bits : 0, -1),
      );
    case "min":
    case "max":
    case "umin":
    case "umax": {
      const predicate = ({ min: "slt", max: "sgt", umin: "ult", umax: "ugt" } as const)[operator];
      return choose(builder.emit({ op: "icmp", predicate, left, right }));
    }
    default: {
      const isBetter = builder.emit({ op: "fcmp", predicate: operator === "fmin" ? "olt" : "ogt", left, right });
      return choose(
        recompute(unit, "or", isBetter, builder.emit({ op: "fcmp", predicate: "uno", left: right, right })),
      );
    }
  }
}

export interface UpdateOptions {
  readonly givesNew?: boolean;
  /** Whether an operand that is added to a pointer counts elements, and not bytes. */
  readonly scaled?: boolean;
}

export function update(
  unit: Unit,
  object: AtomicObject,
  name: UpdateOperator,
  operand: Value,
  given: Order,
  options: UpdateOptions = {},
): Value {
  const { builder } = unit;
  const { type } = object;
  const operator = operatorFor(unit, name, type);
  let value: Operand;
  if (operator === "xchg") value = toBits(unit, object, operand);
  else value = convert(unit, operand, type.kind === "pointer" ? addressInteger(unit, true) : type).operand;
  if (options.scaled && type.kind === "pointer" && operator !== "xchg") {
    const right = intValue(sizeIn(unit, type.to), addressInteger(unit, true)).operand;
    value = builder.compute({ op: "binary", operator: "mul", left: value, right });
  }
  const old = withOrder(unit, given, "atomicrmw", (order) =>
    builder.emit({ op: "atomicrmw", operator, value, order, ...object.access }),
  );
  return fromBits(unit, object, options.givesNew ? recompute(unit, operator, old, value) : old);
}

export interface Exchange {
  readonly expected: Value;
  readonly desired: Value;
  readonly success: Order;
  readonly failure: Order;
  readonly weak?: boolean;
}

export function compareExchange(unit: Unit, object: AtomicObject, exchange: Exchange): { old: Value; stored: Operand } {
  const expected = toBits(unit, object, exchange.expected);
  const value = toBits(unit, object, exchange.desired);
  const pair = withOrder(unit, exchange.success, "cmpxchg", (order) =>
    withOrder(unit, exchange.failure, "failure", (failureOrder) =>
      unit.builder.emit({
        op: "cmpxchg",
        expected,
        value,
        order,
        failureOrder,
        weak: exchange.weak || undefined,
        ...object.access,
      }),
    ),
  );
  return { old: fromBits(unit, object, field(unit, pair, 0)), stored: field(unit, pair, 1) };
}

/** The plain object behind a pointer through which a builtin passes a value. */
export function passedThrough(unit: Unit, object: AtomicObject, pointer: Value): Value {
  const place = dereference(unit, pointer);
  const isOwnType = unit.litmus && isScalar(place.type);
  return { ...place, type: isOwnType ? unqualified(place.type) : object.type };
}

/** C11's form: `expected` is a place, which only a failure overwrites. */
export function compareExchangeInPlace(unit: Unit, object: AtomicObject, exchange: Exchange): Value {
  const { builder } = unit;
  const { old, stored } = compareExchange(unit, object, exchange);
  const [failed, done] = [builder.newBlock("failed"), builder.newBlock("exchanged")];
  builder.branch(stored, done, failed, failed);
  initialise(unit, exchange.expected, old);
  builder.jump(done, done);
  return fromTruth(unit, stored, cBool);
}
