/** The classic shapes in any CPU's assembly, with given instructions between the accesses. */
import { run } from "./loader/machine.js";

const data = ".data\n.p2align 4\nx: .zero 16\ny: .zero 16\na: .zero 16\nb: .zero 16\n";

/**
 * `start` puts the address of x in a register and 1 in `one`. `load` and `store` take a register and an offset from x.
 * `first` and `second` are two free registers.
 */
export function shapesOf(machine, { start, end, load, store, one, first, second }) {
  const [x, y, a, b] = [0, 16, 32, 48];
  const outcomes = (threads, observed = ["a", "b"], other = {}) =>
    run(
      { ...machine, ...other },
      threads.map((lines, i) => `P${i}:\n${[start, ...lines, end].join("\n")}\n`).join("") + data,
      observed,
    ).outcomes;
  const twoLoads = (from, between, to) => [
    load(first, from),
    between,
    load(second, to),
    store(first, a),
    store(second, b),
  ];
  return {
    outcomes,
    buffersStores: (between) =>
      outcomes([
        [store(one, x), between, load(first, y), store(first, a)],
        [store(one, y), between, load(first, x), store(first, b)],
      ]).includes("0 0"),
    missesMessage: (release, acquire) =>
      outcomes([[store(one, x), release, store(one, y)], twoLoads(y, acquire, x)]).includes("1 0"),
    buffersLoads: (between) =>
      outcomes([
        [load(first, x), between, store(one, y), store(first, a)],
        [load(first, y), between, store(one, x), store(first, b)],
      ]).includes("1 1"),
    readsBackwards: (between, other) =>
      outcomes([[store(one, x)], twoLoads(x, between, x)], undefined, other).includes("1 0"),
  };
}
