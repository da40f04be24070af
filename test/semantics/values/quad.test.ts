import fc from "fast-check";
import { expect, it } from "vitest";
import { quadArithmetic } from "../../../src/semantics/values/quad.js";

/** The binary128 that is `digits` times two to the `exponent`, for at most 113 digits. */
function quad(digits, exponent = 0) {
  if (digits <= 0n) return digits === 0n ? 0n : (1n << 127n) | quad(-digits, exponent);
  const length = digits.toString(2).length;
  return (BigInt(16382 + exponent + length) << 112n) | BigInt.asUintN(112, digits << BigInt(113 - length));
}
const { fadd, fsub, fmax, fminimum } = quadArithmetic;
const [infinity, nan, minusZero] = [0x7fffn << 112n, 0xffffn << 111n, 1n << 127n];

it("adds and compares exactly what fits", () => {
  const integers = fc.bigInt(-(1n << 111n), 1n << 111n);
  fc.assert(
    fc.property(integers, integers, fc.integer({ min: -9000, max: 9000 }), (a, b, exponent) => {
      const [x, y] = [quad(a, exponent), quad(b, exponent)];
      expect([fadd(x, y), fsub(x, y), fmax(x, y)]).toEqual(
        [a + b, a - b, b + (a > b ? a - b : 0n)].map((digits) => quad(digits, exponent)),
      );
    }),
    { seed: 1 },
  );
});

it.each([
  ["a tie to even", fadd(quad(1n, 113), quad(1n)), quad(1n, 113)],
  ["a tie up", fadd(quad((1n << 112n) + 1n, 1), quad(1n)), quad((1n << 112n) + 2n, 1)],
  ["subnormal numbers", fadd(3n, 4n), 7n],
  ["an overflow", fadd(infinity - 1n, infinity - 1n), infinity],
  ["opposite infinities", fsub(infinity, infinity), nan],
  ["a number beside a NaN", fmax(nan, quad(2n)), quad(2n)],
  ["the lesser zero", fminimum(0n, minusZero), minusZero],
])("gets %s right", (_, found, right) => {
  expect(found).toBe(right);
});
