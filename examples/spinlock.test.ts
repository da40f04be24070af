import { cProgram, outcomes } from "fenceline";
import "fenceline/vitest";
import { expect, test } from "vitest";

const spinlock = (unlock: string) =>
  cProgram(`
    #include <stdatomic.h>
    atomic_int held;
    int counter;

    static void increment(void) {
      while (atomic_exchange_explicit(&held, 1, memory_order_acquire)) {}
      counter++;
      atomic_store_explicit(&held, 0, ${unlock});
    }

    void P0(void) { increment(); }
    void P1(void) { increment(); }
  `);

test("the lock loses no increment", () => {
  expect(spinlock("memory_order_release")).toForbid({ counter: 1 });
  expect(spinlock("memory_order_release")).toAllow({ counter: 2, held: 0 });
});

test("a relaxed unlock leaves a race on the counter", () => {
  const { problems } = outcomes(spinlock("memory_order_relaxed"));
  expect(problems).toMatchObject([{ kind: "race", cause: "a data race on counter" }]);
});

test.each(["x86_64", "aarch64", "riscv64", "ppc64le", "armv7", "wasm32"])(
  "it survives the lowering to %s",
  (target) => {
    expect(spinlock("memory_order_release")).toPreserveSemantics({ target });
  },
);
