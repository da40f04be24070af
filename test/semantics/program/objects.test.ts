import { describe, expect, it } from "vitest";
import { c, spawning, verdictOf } from "../../support/programs.js";

const publishing = (allocation, order) =>
  spawning("atomic_int *_Atomic slot;", [
    `atomic_store_explicit(&slot, ${allocation}, memory_order_${order});`,
    "atomic_int *p = atomic_load_explicit(&slot, memory_order_acquire); if (p) assert(*p == 0);",
  ]);

/** One thread publishes a node of which only `set` has a value, and another uses it. */
const halfSet = (use) =>
  spawning("struct n { long set, unset; } *_Atomic slot, copy; long seen;", [
    "struct n *p = malloc(sizeof *p); p->set = 1; slot = p;",
    `struct n *p = slot; if (p) { ${use} }`,
  ]);

const parking = (afterWaking) =>
  spawning(
    `struct waiter { atomic_int go, wakes; }; struct waiter *_Atomic parked;
    void park(void) { struct waiter me = {0, 0}; parked = &me; while (!me.go) {} parked = 0; }`,
    ["park();", `struct waiter *w; while (!(w = parked)) {} w->wakes++; w->go = 1; ${afterWaking}`],
  );

describe.each([
  ["the search", {}],
  ["the reference explorer", { limits: { noReductions: true, unroll: 2 } }],
])("%s", (_, options) => {
  it.each([
    ["a block that is not initialised", publishing("malloc(4)", "release"), /uninitialised/],
    [
      "a block whose allocation is not ordered",
      publishing("calloc(1, 4)", "relaxed"),
      /allocation does not happen before/,
    ],
    [
      "a shared local that is not initialised",
      c(
        "void *f(void *p) { if (*(int *)p) return 0; return p; }\nint main(void) { int v; pthread_t t; pthread_create(&t, 0, f, &v); pthread_join(t, 0); }",
      ),
      /P0's v is uninitialised|undef or poison reaches a branch/,
    ],
    ["a field that is not initialised", halfSet("seen = p->unset;"), /uninitialised when it is read by another/],
    ["a frame that another thread has left", parking("w->wakes++;"), /after its function has returned: P1's me.wakes/],
    [
      "a frame that the thread itself has left",
      c("int r; int *f(void) { int v = 1; return &v; }", "r = *f();"),
      /after its function has returned/,
    ],
    ["the end of a global", c("int a[2], b; atomic_int i = 2;", "a[i] = 1;"), /past the end of a/],
    ["a global far past its end", c("int a[2], b[64]; atomic_int i = 12;", "a[i] = 1;"), /past the end of a/],
    ["a global through a pointer", c("int a[3]; int *_Atomic p = a;", "p[3] = 1;"), /past the end of a/],
    ["the start of a local", c("atomic_int i = -1;", "int a[2]; a[i] = 1;"), /before the start of a local/],
    [
      "a local through a pointer",
      c("void set(int *p) { p[2] = 1; }", "int a[2], b[2]; set(b); set(a);"),
      /outside any local/,
    ],
  ])("finds the misuse of %s", (_, program, cause) => expect(verdictOf(program, options)).toMatch(cause));

  it.each([
    ["a zeroed block that is released", publishing("calloc(1, 4)", "release")],
    ["a copy of a struct with a field that has no value", halfSet("struct n own = *p; seen = own.set;")],
    ["a frame that outlives its uses", parking("")],
    [
      "a copy of a struct with padding",
      c(
        "struct s { char a; long b; } copy;",
        "struct s *p = malloc(16); p->a = 1; p->b = 2; copy = *p; assert(copy.a == 1);",
      ),
    ],
  ])("finds no fault with %s", (_, program) => expect(verdictOf(program, options)).toMatch(/^Ok|--unroll/));
});

describe("a heap that is reused", () => {
  const aba = spawning(
    "void *_Atomic current; atomic_int generation;",
    [
      "void *seen = current; int g = generation; if (seen && atomic_compare_exchange_strong(&current, &seen, 0)) assert(g == generation);",
      "void *old = atomic_exchange(&current, 0); if (old) { free(old); generation++; current = malloc(8); }",
    ],
    { before: "current = malloc(8);" },
  );

  it("shows ABA", () => {
    expect(verdictOf(aba)).toBe("Ok");
    expect(verdictOf(aba, { reuseHeap: true })).toMatch(/assertion/);
  });

  it("orders a block's new life after its old one", () => {
    const cycle = "int *p = malloc(4); *p = 1; assert(*p == 1); free(p); p = calloc(1, 4); assert(!*p); free(p);";
    expect(verdictOf(spawning("", [cycle, cycle]), { reuseHeap: true })).toBe("Ok");
  });
});
