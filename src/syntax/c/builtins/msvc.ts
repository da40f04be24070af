/** MSVC's `_Interlocked*` and bit tests. The name fixes the width, and without a suffix that is 32 bits. */
import { notModelled } from "../../diagnostic.js";
import type { Ordering, UpdateOperator } from "../../ir.js";
import { binary } from "../operators.js";
import { isX86 } from "../platform.js";
import { type CType, cBool, cByte, cVoid, integer, pointerTo } from "../types.js";
import type { Unit, Value } from "../unit.js";
import { assign, convert, dereference, fromTruth, intValue, rvalue } from "../values.js";
import {
  type AtomicObject,
  type Builtin,
  compareExchange,
  fence,
  load,
  objectAt,
  store,
  update,
} from "./operations.js";

type Entry = [string, Builtin];

const orders: readonly (readonly [suffix: string, order: Ordering, failure: Ordering])[] = [
  ["", "seq_cst", "seq_cst"],
  ["_acq", "acquire", "acquire"],
  ["_rel", "release", "monotonic"],
  ["_nf", "monotonic", "monotonic"],
];
const widths = Object.entries({ "8": 8, "16": 16, "": 32, "64": 64 });

const updates: readonly (readonly [name: string, operator: UpdateOperator, givesNew?: boolean, operand?: Value])[] = [
  ["Exchange", "xchg"],
  ["ExchangeAdd", "add"],
  ["ExchangeSub", "sub"],
  ["And", "and"],
  ["Or", "or"],
  ["Xor", "xor"],
  ["Add", "add", true],
  ["Increment", "add", true, intValue(1)],
  ["Decrement", "sub", true, intValue(1)],
];

const objectAs = (unit: Unit, pointer: Value, type: CType): AtomicObject =>
  objectAt(unit, convert(unit, pointer, pointerTo(type)));

function interlocked(suffix: string, success: Ordering, failure: Ordering): Entry[] {
  const updating = (type: CType, operator: UpdateOperator, givesNew?: boolean, fixed?: Value): Builtin => ({
    arity: fixed ? 1 : 2,
    lower: (unit, [pointer, operand]) =>
      update(unit, objectAs(unit, pointer, type), operator, fixed ?? operand, success, { givesNew }),
  });
  // The new value comes before the comparand, the reverse of the IR.
  const comparing = (type: CType): Builtin => ({
    arity: 3,
    lower: (unit, [pointer, desired, expected]) =>
      compareExchange(unit, objectAs(unit, pointer, { ...type, volatile: true }), {
        expected,
        desired,
        success,
        failure,
      }).old,
  });
  const comparingPair: Builtin = {
    arity: 4,
    lower: (unit, [pointer, high, low, comparand]) => {
      const wide = integer(128, false);
      const half = (value: Value): Value => convert(unit, convert(unit, value, integer(64, false)), wide);
      const desired = binary(unit, "|", binary(unit, "<<", half(high), intValue(64)), half(low));
      const expected = dereference(unit, convert(unit, comparand, pointerTo(wide)));
      const { old, stored } = compareExchange(unit, objectAs(unit, pointer, { ...wide, volatile: true }), {
        expected,
        desired,
        success,
        failure,
      });
      assign(unit, expected, old);
      return fromTruth(unit, stored, cByte);
    },
  };
  const entries: Entry[] = [
    ["ExchangePointer", updating(pointerTo(cVoid), "xchg")],
    ["CompareExchangePointer", comparing(pointerTo(cVoid))],
    ["CompareExchange128", comparingPair],
    ...widths.flatMap(([width, bits]): Entry[] => [
      [`CompareExchange${width}`, comparing(integer(bits, true))],
      ...updates.map(([name, ...rest]): Entry => [name + width, updating(integer(bits, true), ...rest)]),
    ]),
  ];
  return entries.map(([name, builtin]) => [`_Interlocked${name}${suffix}`, builtin]);
}

const bitActions = { "": undefined, andset: "or", andreset: "and", andcomplement: "xor" } as const;
const symbols = { or: "|", and: "&", xor: "^" } as const;

/** x86's `bts` works on a word, and clang's code for ARM on one byte. The index is signed. */
function bitTest(wordBits: number, operator: keyof typeof symbols | undefined, order?: Ordering): Builtin {
  return {
    arity: 2,
    lower: (unit, [base, given]) => {
      if (order && order !== "seq_cst" && isX86(unit.platform))
        throw notModelled("an order suffix on an x86 bit test", unit.builder.span);
      const bits = isX86(unit.platform) ? wordBits : 8;
      const type = integer(bits, false);
      const index = convert(unit, given, integer(wordBits, true));
      const pointer = binary(
        unit,
        "+",
        convert(unit, base, pointerTo(type)),
        binary(unit, ">>", index, intValue(Math.log2(bits))),
      );
      const bit = binary(unit, "<<", intValue(1, type), binary(unit, "&", index, intValue(bits - 1)));
      const mask = operator === "and" ? binary(unit, "^", bit, intValue(-1)) : bit;
      const old =
        operator && order
          ? update(unit, objectAt(unit, pointer), operator, mask, order)
          : rvalue(unit, dereference(unit, pointer));
      if (operator && !order) assign(unit, dereference(unit, pointer), binary(unit, symbols[operator], old, mask));
      return convert(unit, convert(unit, binary(unit, "&", old, bit), cBool), cByte);
    },
  };
}

function bitTests(width: string, bits: number): Entry[] {
  return [
    ...Object.entries(bitActions).map(
      ([action, operator]): Entry => [`_bittest${action}${width}`, bitTest(bits, operator)],
    ),
    ...orders.flatMap(([suffix, order]) =>
      (["andset", "andreset"] as const).map(
        (action): Entry => [`_interlockedbittest${action}${width}${suffix}`, bitTest(bits, bitActions[action], order)],
      ),
    ),
  ];
}

function volatileAccesses(bits: number): Entry[] {
  const at = (unit: Unit, pointer: Value): AtomicObject =>
    objectAs(unit, pointer, { ...integer(bits, true), volatile: true });
  return [
    [
      `__iso_volatile_load${bits}`,
      { arity: 1, lower: (unit, [pointer]) => load(unit, at(unit, pointer), "monotonic") },
    ],
    [
      `__iso_volatile_store${bits}`,
      { arity: 2, lower: (unit, [pointer, value]) => store(unit, at(unit, pointer), value, "monotonic") },
    ],
  ];
}

export function msvcBuiltins(): Entry[] {
  const compilerBarrier: Builtin = { arity: 0, lower: (unit) => fence(unit, "seq_cst", "singlethread") };
  return [
    ...orders.flatMap((order) => interlocked(...order)),
    ...bitTests("", 32),
    ...bitTests("64", 64),
    ...widths.flatMap(([, bits]) => volatileAccesses(bits)),
    ...["_ReadWriteBarrier", "_ReadBarrier", "_WriteBarrier"].map((name): Entry => [name, compilerBarrier]),
    ["__faststorefence", { arity: 0, lower: (unit) => fence(unit, "seq_cst") }],
  ];
}
