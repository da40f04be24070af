/** The comparisons and string functions of the C library. Their accesses are plain, so they can race. */

import type { Thread } from "../program/thread.js";
import { add, eq, isZero, not, or, reverseBytes, select, ult } from "../values/integer.js";
import { constant, type Value } from "../values/value.js";
import { wordsOf } from "./memory.js";
import type { Routine } from "./routine.js";

const equal = constant(32, 0);
const plus = (address: Value, offset: number): Value => add(address, constant(address.width, offset));

/** C gives only the sign of a comparison. `tie` is the result where the two are equal. */
const order = (a: Value, b: Value, tie: Value): Value =>
  select(eq(a, b), tie, select(ult(a, b), constant(32, -1), constant(32, 1)));

const memcmp: Routine = {
  parameters: ["word", "word", "word"],
  result: "i32",
  run: (thread, [left, right, length]) => {
    const firstByteHighest = (address: Value, size: number): Value => {
      const value = thread.read(address, size);
      return thread.executable.image.bigEndian || size === 1 ? value : reverseBytes(value);
    };
    return wordsOf(thread, left, length)
      .map(({ offset, size }) => [left, right].map((start) => firstByteHighest(add(start, offset), size)))
      .reduceRight((tie, [a, b]) => order(a, b, tie), equal);
  },
};

function compareStrings(thread: Thread, left: Value, right: Value, most: number): Value {
  for (let offset = 0; offset < most; offset++) {
    const [a, b] = [left, right].map((start) => thread.read(plus(start, offset), 1));
    if (thread.branch(or(not(eq(a, b)), isZero(a)))) return order(a, b, equal);
  }
  return equal;
}

/** With the zero that ends it. */
function bytesOf(thread: Thread, start: Value): Value[] {
  const bytes: Value[] = [];
  do bytes.push(thread.read(plus(start, bytes.length), 1));
  while (!thread.branch(isZero(bytes[bytes.length - 1])));
  return bytes;
}

const strcpy: Routine = {
  parameters: ["word", "word"],
  result: "word",
  run: (thread, [to, from]) => {
    for (const [offset, byte] of bytesOf(thread, from).entries()) thread.write(plus(to, offset), byte);
    return to;
  },
};

export const stringRoutines: Readonly<Record<string, Routine>> = {
  memcmp,
  bcmp: memcmp,
  strcpy,
  __strcpy_chk: strcpy,
  strlen: {
    parameters: ["word"],
    result: "word",
    run: (thread, [start]) => constant(start.width, bytesOf(thread, start).length - 1),
  },
  strcmp: {
    parameters: ["word", "word"],
    result: "i32",
    run: (thread, [left, right]) => compareStrings(thread, left, right, Number.POSITIVE_INFINITY),
  },
  strncmp: {
    parameters: ["word", "word", "word"],
    result: "i32",
    run: (thread, [left, right, most]) => compareStrings(thread, left, right, Number(thread.resolve(most))),
  },
};
