import fc from "fast-check";
import { expect, it } from "vitest";
import { newSession } from "../../../../src/explorer/harness/node/session.js";
import { floatBinary } from "../../../../src/semantics/values/float.js";
import * as int from "../../../../src/semantics/values/integer.js";
import { constant, resultOfRead } from "../../../../src/semantics/values/value.js";
import { overflowOfSubtraction } from "../../../../src/targets/loader/arithmetic.js";

const { solver } = await newSession();
const named = `add sub mul and or xor udiv urem sdiv srem shl lshr ashr rotl eq ult slt concat countLeadingZeros
  countTrailingZeros countOnes reverseBits reverseBytes not`.split(/\s+/);
const operations = {
  ...Object.fromEntries(Object.entries(int).filter(([name]) => named.includes(name))),
  overflowOfSubtraction,
  sum: (a, b) => int.sumOf(a, b, int.signBit(a)),
  "a sum and 1": (a, b) => int.sumOf(a, b, constant(1, 1)),
  carry: (a, b) => int.carryOf(a, b, int.signBit(a)),
  overflow: (a, b) => int.overflowOf(a, b, int.signBit(b)),
  select: (a, b) => int.select(int.signBit(a), a, b),
  extension: (a, b) => int.xor(int.sext(a, 24), int.zext(int.extract(b, 3, 9), 24)),
};
const bits = fc.oneof(fc.constantFrom(0n, 1n, 15n, 16n, 0x8000n, 0xffffn), fc.bigInt(0n, 0xffffn));

it.each(Object.entries(operations))("Z3's form of %s computes what the machines do", (_, operation) => {
  const [a, b] = [0, 1].map((read) => resultOfRead(read, 16));
  fc.assert(
    fc.property(bits, bits, (x, y) => {
      const [left, right] = [constant(16, x), constant(16, y)];
      const given = int.and(int.eq(a, left), int.eq(b, right));
      expect(solver.solve(int.and(given, int.ne(operation(a, b), operation(left, right)))).kind).toBe("never");
    }),
    { seed: 1, numRuns: 12 },
  );
});

it("finds the one value in four thousand million", () => {
  const a = resultOfRead(0, 32);
  const { model } = solver.solve(int.eq(int.add(a, constant(32, 5)), constant(32, 0x1234_5678)));
  expect(model.get(0)).toBe(0x1234_5673n);
});

it("knows of a float's operator only that it is a function", () => {
  const [a, b, c] = [0, 1, 2].map((read) => resultOfRead(read, 32));
  const differ = int.ne(floatBinary("fadd", "float", a, c), floatBinary("fadd", "float", b, c));
  expect([int.and(int.eq(a, b), differ), differ].map((claim) => solver.solve(claim).kind)).toEqual([
    "never",
    "unknown",
  ]);
});
