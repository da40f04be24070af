import { describe, expect, it } from "vitest";
import { outcomes } from "../../../src/index.js";
import "../../../src/vitest.js";
import { fenceline, scratch } from "../../support/cli.js";
import { c, spawning, verdictOf } from "../../support/programs.js";

const within = (states, without?) => ({ limits: { states, without } });
const locking = (pause) =>
  spawning(
    "atomic_int lock; int count;",
    Array(2).fill(`int n = 1; while (atomic_exchange(&lock, 1)) { ${pause} } count++; lock = 0;`),
    { after: "assert(count == 2);" },
  );
const pushing = (count) =>
  spawning(
    "struct node { struct node *_Atomic next; }; struct node *_Atomic top;",
    Array.from(
      { length: count },
      (_, i) =>
        `struct node *n = malloc(8), *old; do { old = top; n->next = old; } while (!atomic_compare_exchange_strong(&top, &old, n)); /* ${i} */`,
    ),
  );

describe("within a small budget, the search ends on", () => {
  it.each([
    ["a long run of updates", c("atomic_int x;", "for (int i = 0; i < 30; i++) x++;", "x++;")],
    ["a spin that yields", locking("if (++n > 100) { sched_yield(); n = 0; }")],
    ["exponential back-off", locking("for (int i = 0; i < n; i++) sched_yield(); if (n < 1024) n *= 2;")],
    [
      "a weak compare-and-swap that copies",
      spawning(
        "int *_Atomic current;",
        Array(2).fill(
          "int *next = malloc(4), *old = current; do *next = old ? *old + 1 : 1; while (!atomic_compare_exchange_weak(&current, &old, next));",
        ),
        { after: "assert(*current == 2);" },
      ),
    ],
  ])("%s", (_, program) => expect(verdictOf(program, within(150_000))).toBe("Ok"));

  it.each([
    [
      "set-up",
      spawning("atomic_int a[512];", ["assert(a[511] == 511);"], { before: "for (int i = 0; i < 512; i++) a[i] = i;" }),
      20_000,
    ],
    ["symmetry", spawning("atomic_int x;", Array(9).fill("x++;"), { after: "assert(x == 9);" }), 100_000],
    ["private-stores", pushing(5), 40_000],
  ])("what only %s makes small", (reduction, program, states) => {
    expect(verdictOf(program, within(states))).toBe("Ok");
    expect(verdictOf(program, within(states, [reduction]))).toMatch(/--max/);
  });
});

describe("a long set-up", () => {
  const fill = "for (int i = 0; i < 40; i++) a[i] = i;";

  it.each([
    ["int *p = malloc(4); free(p); slot = p;", "*slot = 1;", /use after free/],
    ["slot = malloc(8); slot[0] = 1;", "if (slot[1]) a[0] = 1;", /uninitialised/],
    ["int *p = malloc(4); free(p); free(p);", "", /freed twice/],
    ["int own = 5; slot = &own;", "assert(*slot == 5 && a[39] == 39);", /^Ok$/],
  ])("keeps what `%s` does", (before, body, verdict) => {
    expect(verdictOf(spawning("atomic_int a[40]; int *slot;", [body], { before: `${fill} ${before}` }))).toMatch(
      verdict,
    );
  });

  it("is the same on a target", () => {
    const program = spawning("atomic_int a[300];", ["a[0] += a[299];"], {
      before: "for (int i = 0; i < 300; i++) a[i] += i;",
    });
    expect(program).toPreserveSemantics({ target: "riscv64" });
  });
});

describe("twins are told apart by", () => {
  const twins = (main, result = "0") =>
    c(`atomic_int x; long r; void *f(void *_) { long me = x++; return (void *)${result}; }
      int main(void) { pthread_t a, b; pthread_create(&a, 0, f, 0); pthread_create(&b, 0, f, 0); ${main} }`);

  it.each([
    ["their results", twins("pthread_join(a, (void **)&r); pthread_join(b, 0);", "me")],
    ["what is done between their joins", twins("pthread_join(b, 0); r = x; pthread_join(a, 0);")],
    ["a join of only one", twins("pthread_join(b, 0); r = x;")],
  ])("%s", (_, program) => expect(outcomes(program).outcomes).toHaveLength(2));
});

describe("fenceline run", () => {
  const { save } = scratch();

  it("stops soon after the first problem, unless it is told to go on", () => {
    const turns = (i) =>
      `for (int i = 0; i < 12; i++) { want[${i}] = 1; while (want[${1 - i}]) {} inside = ${i}; want[${i}] = 0; }`;
    const file = save("deadlock.c", spawning("atomic_int want[2], inside;", [turns(0), turns(1)]).text);
    expect(fenceline(["run", file, "--json"]).last()).toMatchObject({
      problems: [{ kind: "hang" }],
      reason: expect.stringContaining("--all-problems"),
    });
    expect(fenceline(["run", file, "--json", "--all-problems", "--max-states", "300000"]).last().reason).toContain(
      "--max-states",
    );
  });

  it("finds with two jobs just what it finds with one", () => {
    const bodies = Array.from(
      { length: 8 },
      (_, i) => `if (atomic_fetch_add(&x, 1) == ${7 - i}) atomic_fetch_or(&y, ${i < 3 ? 1 << i : 0});`,
    );
    const file = save("long.c", spawning("atomic_int x, y;", bodies).text);
    const [one, two] = ["1", "2"].map((jobs) => fenceline(["run", file, "--json", "--jobs", jobs]).last());
    expect(one.outcomes).toHaveLength(8);
    expect(two).toEqual(one);
  });

  it("names a shortcut that it does not have", () => {
    const { status, stderr } = fenceline(["run", save("small.c", "void P0(void) {}"), "--without", "spin"]);
    expect([status, stderr]).toEqual([2, expect.stringContaining("spins")]);
  });
});
