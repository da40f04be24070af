import { cProgram } from "fenceline";
import "fenceline/vitest";
import { expect, test } from "vitest";

/** The owner of a Chase-Lev deque takes from the bottom while a thief steals twice from the top. It holds 10 and 20. */
const deque = (fence: string) =>
  cProgram(`
    #include <stdatomic.h>
    atomic_int top = 0, bottom = 2, items[2] = {10, 20};
    int taken, stolen_first, stolen_second;

    static int take(void) {
      int b = atomic_load_explicit(&bottom, memory_order_relaxed) - 1;
      atomic_store_explicit(&bottom, b, memory_order_relaxed);
      atomic_thread_fence(${fence});
      int t = atomic_load_explicit(&top, memory_order_relaxed);
      int item = t <= b ? atomic_load_explicit(&items[b], memory_order_relaxed) : 0;
      if (t < b) return item;
      if (t == b && !atomic_compare_exchange_strong(&top, &t, t + 1)) item = 0;
      atomic_store_explicit(&bottom, b + 1, memory_order_relaxed);
      return item;
    }

    static int steal(void) {
      int t = atomic_load_explicit(&top, memory_order_acquire);
      atomic_thread_fence(${fence});
      if (t >= atomic_load_explicit(&bottom, memory_order_acquire)) return 0;
      int item = atomic_load_explicit(&items[t], memory_order_relaxed);
      return atomic_compare_exchange_strong(&top, &t, t + 1) ? item : 0;
    }

    void P0(void) { taken = take(); }
    void P1(void) { stolen_first = steal(); stolen_second = steal(); }
  `);

const takenTwice = { taken: 20, stolen_second: 20 };

test("no item is both taken and stolen", () => {
  expect(deque("memory_order_seq_cst")).toForbid(takenTwice);
  expect(deque("memory_order_seq_cst")).toPreserveSemantics({ target: "aarch64" });
});

test("the fences must be seq_cst", () => {
  expect(deque("memory_order_acq_rel")).toAllow(takenTwice);
});
