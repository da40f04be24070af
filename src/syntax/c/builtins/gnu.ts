/** `__sync_*`, `__atomic_*`, `__scoped_atomic_*`, `__c11_atomic_*` and <stdatomic.h>. */
import { notModelled } from "../../diagnostic.js";
import type { UpdateOperator } from "../../ir.js";
import { booleanType } from "../../typing.js";
import { alignOfC, cBool, cByte, pointerTo } from "../types.js";
import type { Unit, Value } from "../unit.js";
import {
  addressInteger,
  callExternal,
  convert,
  dereference,
  fromTruth,
  initialise,
  intValue,
  noValue,
  sizeIn,
} from "../values.js";
import {
  type AtomicObject,
  type Builtin,
  compareExchange,
  compareExchangeInPlace,
  fence,
  load,
  objectAt,
  passedThrough,
  store,
  type UpdateOptions,
  update,
} from "./operations.js";

type Entry = [string, Builtin];
/** A builtin on the object that its first argument points to. `lower` gets the other arguments. */
type Method = readonly [arity: number, lower: (unit: Unit, object: AtomicObject, values: readonly Value[]) => Value];

const onObject = ([arity, lower]: Method): Builtin => ({
  arity,
  lower: (unit, [pointer, ...values]) => lower(unit, objectAt(unit, pointer), values),
});

const bitwise: readonly UpdateOperator[] = ["add", "sub", "and", "or", "xor", "nand"];
const fetching: readonly UpdateOperator[] = [...bitwise, "min", "max"];

function syncBuiltins(): Entry[] {
  const updating = (operator: UpdateOperator, givesNew = false): Method => [
    2,
    (unit, object, [operand]) => update(unit, object, operator, operand, "seq_cst", { givesNew }),
  ];
  const swapping = (result: (unit: Unit, outcome: ReturnType<typeof compareExchange>) => Value): Method => [
    3,
    (unit, object, [expected, desired]) =>
      result(unit, compareExchange(unit, object, { expected, desired, success: "seq_cst", failure: "seq_cst" })),
  ];
  const methods: Record<string, Method> = {
    val_compare_and_swap: swapping((_, { old }) => old),
    bool_compare_and_swap: swapping((unit, { stored }) => fromTruth(unit, stored, cBool)),
    swap: updating("xchg"),
    lock_test_and_set: updating("xchg"),
    lock_release: [1, (unit, object) => store(unit, object, intValue(0), "release")],
  };
  for (const operator of bitwise) methods[`${operator}_and_fetch`] = updating(operator, true);
  for (const operator of bitwise) methods[`fetch_and_${operator}`] = updating(operator);
  for (const operator of ["min", "max", "umin", "umax"] as const) {
    const [arity, lower] = updating(operator);
    // These four have a fixed signedness, whatever the pointer's.
    methods[`fetch_and_${operator}`] = [
      arity,
      (unit, object, values) =>
        lower(
          unit,
          object.type.kind === "int" ? { ...object, type: { ...object.type, signed: operator[0] !== "u" } } : object,
          values,
        ),
    ];
  }
  const entries = Object.entries(methods).flatMap(([name, [arity, lower]]) => {
    const builtin = onObject([
      arity,
      (unit, object, values) => lower(unit, { ...object, access: { address: object.access.address } }, values),
    ]);
    return ["", "_1", "_2", "_4", "_8", "_16"].map((size): Entry => [`__sync_${name}${size}`, builtin]);
  });
  return [...entries, ["__sync_synchronize", { arity: 0, lower: (unit) => fence(unit, "seq_cst") }]];
}

const loading: Method = [2, (unit, object, [order]) => load(unit, object, order)];
const storing: Method = [3, (unit, object, [value, order]) => store(unit, object, value, order)];
const updating = (operator: UpdateOperator, options?: UpdateOptions): Method => [
  3,
  (unit, object, [operand, order]) => update(unit, object, operator, operand, order, options),
];
const exchanging = (weak: boolean): Method => [
  5,
  (unit, object, [pointer, desired, success, failure]) =>
    compareExchangeInPlace(unit, object, {
      expected: passedThrough(unit, object, pointer),
      desired,
      success,
      failure,
      weak,
    }),
];

function isWeak(unit: Unit, { operand }: Value): boolean {
  if (operand.kind !== "constant") throw notModelled("a weak flag that is not a constant", unit.builder.span);
  return operand.bits !== 0n;
}

function atomicMethods(): Record<string, Method> {
  const into = (unit: Unit, object: AtomicObject, pointer: Value, value: Value): Value => {
    initialise(unit, passedThrough(unit, object, pointer), value);
    return noValue;
  };
  const methods: Record<string, Method> = {
    load_n: loading,
    store_n: storing,
    exchange_n: updating("xchg"),
    compare_exchange_n: [
      6,
      (unit, object, [expected, desired, weak, ...orders]) =>
        exchanging(isWeak(unit, weak))[1](unit, object, [expected, desired, ...orders]),
    ],
    load: [3, (unit, object, [result, order]) => into(unit, object, result, load(unit, object, order))],
    store: [3, (unit, object, [value, order]) => store(unit, object, passedThrough(unit, object, value), order)],
    exchange: [
      4,
      (unit, object, [value, result, order]) =>
        into(unit, object, result, update(unit, object, "xchg", passedThrough(unit, object, value), order)),
    ],
    compare_exchange: [
      6,
      (unit, object, [expected, desired, ...rest]) =>
        methods.compare_exchange_n[1](unit, object, [expected, passedThrough(unit, object, desired), ...rest]),
    ],
    fetch_uinc: updating("uinc_wrap"),
    fetch_udec: updating("udec_wrap"),
  };
  for (const operator of fetching) methods[`fetch_${operator}`] = updating(operator);
  for (const operator of fetching) methods[`${operator}_fetch`] = updating(operator, { givesNew: true });
  return methods;
}

function scopeOf(unit: Unit, { operand }: Value): string | undefined {
  const { scopes } = unit.platform.dialect;
  if (!scopes) return undefined;
  if (operand.kind !== "constant") throw notModelled("a memory scope that is not a constant", unit.builder.span);
  return scopes[Number(operand.bits)];
}

const scoped = ([arity, lower]: Method): Builtin => ({
  arity: arity + 1,
  lower: (unit, [pointer, ...values]) =>
    lower(unit, objectAt(unit, pointer, scopeOf(unit, values[arity - 1])), values.slice(0, -1)),
});

const byteAt = (unit: Unit, pointer: Value): AtomicObject => objectAt(unit, convert(unit, pointer, pointerTo(cByte)));
const testAndSet: Builtin = {
  arity: 2,
  lower: (unit, [pointer, order]) =>
    convert(unit, update(unit, byteAt(unit, pointer), "xchg", intValue(1), order), cBool),
};
const clear: Builtin = {
  arity: 2,
  lower: (unit, [pointer, order]) => store(unit, byteAt(unit, pointer), intValue(0), order),
};

function isAlwaysLockFree(unit: Unit, size: Value, pointer?: Value): boolean {
  const bytes = size.operand.kind === "constant" ? Number(size.operand.bits) : 0;
  if (!Number.isInteger(Math.log2(bytes)) || 8 * bytes > (unit.platform.widestAtomicBits ?? 64)) return false;
  if (pointer?.type.kind !== "pointer" || pointer.operand.kind === "constant") return true;
  return alignOfC(pointer.type.to, unit.platform.layout) >= bytes;
}

/** Where clang cannot say yes, it leaves the answer to the library, which knows the processor and the address. */
function isLockFree(unit: Unit, size: Value, pointer?: Value): Value {
  if (isAlwaysLockFree(unit, size, pointer)) return intValue(1, cBool);
  const bytes = convert(unit, size, addressInteger(unit, false)).operand;
  const values = [bytes, convert(unit, pointer ?? intValue(0), pointerTo(cByte)).operand];
  return fromTruth(unit, callExternal(unit, "__atomic_is_lock_free", booleanType, values), cBool);
}

const seqCst = intValue(5);
const implicitly = ({ arity, lower }: Builtin, orders: number): Builtin => ({
  arity: arity - orders,
  lower: (unit, values) => lower(unit, [...values, ...new Array(orders).fill(seqCst)]),
});

function c11Builtins(): Entry[] {
  const methods: Record<string, Method> = {
    load: loading,
    store: storing,
    exchange: updating("xchg"),
    compare_exchange_strong: exchanging(false),
    compare_exchange_weak: exchanging(true),
  };
  for (const operator of fetching) methods[`fetch_${operator}`] = updating(operator, { scaled: true });
  const standard = (name: string, builtin: Builtin): Entry[] => [
    [`atomic_${name}_explicit`, builtin],
    [`atomic_${name}`, implicitly(builtin, name.startsWith("compare") ? 2 : 1)],
  ];
  const init: Builtin = {
    arity: 2,
    lower: (unit, [pointer, value]) => {
      initialise(unit, dereference(unit, pointer), value);
      return noValue;
    },
  };
  return [
    ...Object.entries(methods).flatMap(([name, method]): Entry[] => [
      [`__c11_atomic_${name}`, onObject(method)],
      ...standard(name, onObject(method)),
    ]),
    ...standard("flag_test_and_set", testAndSet),
    ...standard("flag_clear", clear),
    ["atomic_init", init],
    ["__c11_atomic_init", init],
    ["__c11_atomic_is_lock_free", { arity: 1, lower: (unit, [size]) => isLockFree(unit, size) }],
    [
      "atomic_is_lock_free",
      {
        arity: 1,
        lower: (unit, [pointer]) => isLockFree(unit, intValue(sizeIn(unit, dereference(unit, pointer).type))),
      },
    ],
  ];
}

export function gnuBuiltins(): Entry[] {
  return [
    ...syncBuiltins(),
    ...c11Builtins(),
    ...Object.entries(atomicMethods()).flatMap(([name, method]): Entry[] => [
      [`__atomic_${name}`, onObject(method)],
      [`__scoped_atomic_${name}`, scoped(method)],
    ]),
    ...["", "__", "__c11_"].flatMap((prefix): Entry[] => [
      [`${prefix}atomic_thread_fence`, { arity: 1, lower: (unit, [order]) => fence(unit, order) }],
      [`${prefix}atomic_signal_fence`, { arity: 1, lower: (unit, [order]) => fence(unit, order, "singlethread") }],
    ]),
    [
      "__scoped_atomic_thread_fence",
      { arity: 2, lower: (unit, [order, scope]) => fence(unit, order, scopeOf(unit, scope)) },
    ],
    ["__atomic_test_and_set", testAndSet],
    ["__atomic_clear", clear],
    ["__atomic_is_lock_free", { arity: 2, lower: (unit, [size, pointer]) => isLockFree(unit, size, pointer) }],
    [
      "__atomic_always_lock_free",
      { arity: 2, lower: (unit, [size, pointer]) => intValue(Number(isAlwaysLockFree(unit, size, pointer)), cBool) },
    ],
  ];
}
