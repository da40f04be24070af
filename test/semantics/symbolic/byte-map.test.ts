import fc from "fast-check";
import { expect, it } from "vitest";
import { ByteMap } from "../../../src/semantics/symbolic/byte-map.js";

const extent = fc.record({
  address: fc.integer({ min: 0x5000_0000 - 40, max: 0x5000_0000 + 40 }),
  size: fc.integer({ min: 1, max: 36 }),
});

it("a byte map holds what a plain map does, across the edges of its chunks", () => {
  fc.assert(
    fc.property(fc.array(extent, { maxLength: 6 }), extent, (stores, { address, size }) => {
      const [bytes, plain] = [new ByteMap(), new Map()];
      for (const store of stores) {
        bytes.fill(store.address, store.size, store);
        for (let i = 0; i < store.size; i++) plain.set(store.address + i, store);
      }
      const items = Array.from({ length: size }, (_, i) => plain.get(address + i));
      for (const [i, item] of items.entries()) expect(bytes.get(address + i)).toBe(item);
      expect(bytes.runAt(address, size)).toBe([...items, "end"].findIndex((item) => item !== items[0]));
      expect(bytes.some((at) => at === address)).toBe(plain.has(address));
    }),
    { seed: 1, numRuns: 500 },
  );
});
