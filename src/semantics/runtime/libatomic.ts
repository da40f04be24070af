/** The `__atomic_*` and `__sync_*` helpers. Each is taken to be one operation of the order passed or implied. */
import { notModelled } from "../../syntax/diagnostic.js";
import type { Ordering, UpdateOperator } from "../../syntax/ir.js";
import { orderingsOfC } from "../../syntax/orderings.js";
import type { Thread } from "../program/thread.js";
import { zext } from "../values/integer.js";
import { applyUpdate } from "../values/updates.js";
import { constant, type Value } from "../values/value.js";
import { atomicCompareExchange, atomicFence, atomicLoad, atomicStore, atomicUpdate } from "./atomics.js";
import type { Routine, Scalar } from "./routine.js";

const orderOf = (thread: Thread, order: Value | undefined): Ordering =>
  (order && orderingsOfC[Number(thread.resolve(order))]) ?? "seq_cst";

const update = "(add|sub|and|or|xor|nand|u?min|u?max)";
const updates = new RegExp(`^(?:fetch_(?:and_)?${update}|${update}_(?:and_)?fetch|exchange|swap|lock_test_and_set)$`);

function sizedRoutine(isSync: boolean, operation: string, size: number): Routine | undefined {
  const scalar = `i${8 * size}` as Scalar;
  const order: Scalar[] = isSync ? [] : ["i32"];
  const match = updates.exec(operation);
  if (match) {
    const operator = (match[1] ?? match[2] ?? "xchg") as UpdateOperator;
    return {
      parameters: ["word", scalar, ...order],
      result: scalar,
      run: (thread, [address, operand, number]) => {
        const old = atomicUpdate(thread, { address, order: orderOf(thread, number) }, size, (value) =>
          applyUpdate(operator, value, operand),
        );
        return match[2] ? applyUpdate(operator, old, operand) : old;
      },
    };
  }
  if (isSync && /^(val|bool)_compare_and_swap$/.test(operation)) {
    const givesOld = operation.startsWith("val");
    return {
      parameters: ["word", scalar, scalar],
      result: givesOld ? scalar : "i32",
      run: (thread, [address, expected, desired]) => {
        const { old, stored } = atomicCompareExchange(thread, {
          address,
          expected,
          desired,
          order: "seq_cst",
          failureOrder: "seq_cst",
        });
        return givesOld ? old : zext(stored, 32);
      },
    };
  }
  if (isSync) return undefined;
  if (operation === "load") {
    return {
      parameters: ["word", "i32"],
      result: scalar,
      run: (thread, [address, number]) => atomicLoad(thread, { address, order: orderOf(thread, number) }, size),
    };
  }
  if (operation === "store") {
    return {
      parameters: ["word", scalar, "i32"],
      run: (thread, [address, value, number]) => {
        atomicStore(thread, { address, order: orderOf(thread, number) }, value);
        return undefined;
      },
    };
  }
  if (operation !== "compare_exchange") return undefined;
  return {
    parameters: ["word", "word", scalar, "i32", "i32"],
    result: "i32",
    run: (thread, [address, expectedAt, desired, success, failure]) => {
      const orders = { order: orderOf(thread, success), failureOrder: orderOf(thread, failure) };
      const { old, stored } = atomicCompareExchange(thread, {
        address,
        expected: thread.read(expectedAt, size),
        desired,
        ...orders,
      });
      if (stored.bits === 0n) thread.write(expectedAt, old);
      return zext(stored, 32);
    },
  };
}

/** libatomic's forms for any size pass values through pointers. At the sizes of integers they do as the sized ones. */
function unsizedRoutine(operation: string): Routine {
  const pointers = { load: 1, store: 1, exchange: 2, compare_exchange: 2 }[operation] ?? 0;
  const isCompare = operation === "compare_exchange";
  return {
    parameters: [
      "word",
      "word",
      ...Array<Scalar>(pointers).fill("word"),
      "i32",
      ...(isCompare ? (["i32"] as const) : []),
    ],
    result: isCompare ? "i32" : undefined,
    run: (thread, [bytes, address, ...rest]) => {
      const size = Number(thread.resolve(bytes));
      const sized = [1, 2, 4, 8, 16].includes(size) && sizedRoutine(false, operation, size);
      if (!sized) throw notModelled(`__atomic_${operation} of ${size} bytes`);
      const [first, second] = rest;
      const operands = isCompare
        ? [first, thread.read(second, size)]
        : operation === "load"
          ? []
          : [thread.read(first, size)];
      const result = sized.run(thread, [address, ...operands, ...rest.slice(pointers)]);
      if (result && !isCompare) thread.write(rest[pointers - 1], result);
      return isCompare ? result : undefined;
    },
  };
}

export function atomicHelper(name: string): Routine | undefined {
  if (name === "__sync_synchronize") {
    return {
      parameters: [],
      run: (thread) => {
        atomicFence(thread, "seq_cst");
        return undefined;
      },
    };
  }
  if (name === "__atomic_is_lock_free") {
    // The library has more to say only about sizes that the compiler could not answer for, which it does with a lock.
    return {
      parameters: ["word", "word"],
      result: "i32",
      run: (thread, [size]) => constant(32, [1n, 2n, 4n, 8n].includes(thread.resolve(size)) ? 1 : 0),
    };
  }
  const [, family, operation, size] = /^__(atomic|sync)_(\w+)_(1|2|4|8|16)$/.exec(name) ?? [];
  const unsized = /^__atomic_(load|store|exchange|compare_exchange)$/.exec(name)?.[1];
  const routine = family
    ? sizedRoutine(family === "sync", operation, Number(size))
    : unsized
      ? unsizedRoutine(unsized)
      : undefined;
  return (
    routine && {
      ...routine,
      run: (thread, values) => {
        thread.note(`${name} is taken to be one atomic operation of the order that it is given`);
        return routine.run(thread, values);
      },
    }
  );
}
