import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { bitsOfNumber, numberOfBits } from "../../../src/semantics/values/float.js";
import * as int from "../../../src/semantics/values/integer.js";
import { constant, evaluate, resultOfRead } from "../../../src/semantics/values/value.js";

const width = 16;
const number = fc.oneof(fc.constantFrom(0, 1, 4, 8, 15, 16, 255, 0x8000, 0xffff), fc.nat(0xffff));
const binary = ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "umin", "smax"];
const shapes = {
  ...Object.fromEntries(Object.entries(int).filter(([name]) => binary.includes(name))),
  equal: (a, b) => int.zext(int.eq(a, b), width),
  less: (a, b) => int.sext(int.slt(a, b), width),
  narrow: (a) => int.zext(int.trunc(a, 8), width),
  signed: (a) => int.sext(int.extract(a, 4, 8), width),
  halves: (a, b) => int.concat(int.extract(a, 8, 8), int.trunc(b, 8)),
  choice: (a, b) => int.select(int.signBit(a), b, constant(width, 4)),
  not: int.not,
};
const { tree } = fc.letrec((tie) => ({
  tree: fc.oneof({ maxDepth: 4 }, fc.record({ read: fc.nat(1) }), fc.record({ bits: number }), {
    weight: 5,
    arbitrary: fc.tuple(fc.constantFrom(...Object.keys(shapes)), tie("tree"), tie("tree")),
  }),
}));
const build = (node, leaf) =>
  Array.isArray(node)
    ? shapes[node[0]](build(node[1], leaf), build(node[2], leaf))
    : "read" in node
      ? leaf(node.read)
      : constant(width, node.bits);

describe("symbolic values", () => {
  it("fold only to what the constants would give", () => {
    fc.assert(
      fc.property(tree, number, number, (node, ...results) => {
        const symbolic = build(node, (read) => resultOfRead(read, width));
        expect(evaluate(symbolic, (read) => BigInt(results[read]))).toBe(
          build(node, (read) => constant(width, results[read])).bits,
        );
      }),
      { seed: 1, numRuns: 20_000 },
    );
  });

  it("keep the dependencies of every read that they were made from", () => {
    const reads = (node) =>
      Array.isArray(node)
        ? reads(node[1]) | (shapes[node[0]].length > 1 ? reads(node[2]) : 0n)
        : "read" in node
          ? 1n << BigInt(node.read)
          : 0n;
    fc.assert(
      fc.property(tree, (node) => {
        expect(build(node, (read) => resultOfRead(read, width)).dependencies).toBe(reads(node));
      }),
      { seed: 1, numRuns: 5000 },
    );
  });
});

describe("floating point", () => {
  it("rounds to single precision as the hardware does", () => {
    fc.assert(
      fc.property(fc.oneof(fc.double({ noNaN: true }), fc.float({ noNaN: true })), (value) => {
        const bits = BigInt(new Uint32Array(Float32Array.of(value).buffer)[0]);
        expect(bitsOfNumber(value, "float")).toBe(bits);
        expect(numberOfBits(bits, "float")).toBe(Math.fround(value));
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  it.each([
    [1, 0x3c00n],
    [65504, 0x7bffn],
    [65520, 0x7c00n],
    [2049, 0x6800n],
    [-(2 ** -24), 0x8001n],
  ])("rounds %d to the half %d", (value, bits) => {
    expect(bitsOfNumber(value, "half")).toBe(bits);
  });
});
