import { describe, expect, it } from "vitest";
import { checkLowering, defineLowering, outcomes } from "../../../src/index.js";
import "../../../src/vitest.js";
import { awaitFlag, c, load, report, store, threads } from "../../support/programs.js";

describe("loops", () => {
  it("end a spin with no bound", () => {
    const program = threads(
      `${store("x", 1, "monotonic")}; ${store("y", 1, "release")}`,
      `${awaitFlag("y", "acquire")}; ${load("a", "x", "monotonic")}; ${report("a")}`,
    );
    expect(outcomes(program, { limits: { unroll: 0 } })).toEqual({
      outcomes: [{ x: "1", y: "1", a: "1" }],
      problems: [],
      cut: undefined,
    });
  });

  it("hang where the last write never satisfies them", () => {
    const program = threads(
      `${store("y", 1, "monotonic")}; ${store("y", 0, "monotonic")}`,
      awaitFlag("y", "monotonic"),
    );
    expect(outcomes(program)).toMatchObject({ outcomes: [{ y: "0" }], problems: [{ kind: "hang", thread: 1 }] });
  });

  it("retry a compare-and-swap as often as other writes make it", () => {
    const double = "int old = atomic_load(&x); while (!atomic_compare_exchange_weak(&x, &old, 2 * old + 1)) {}";
    expect(outcomes(c("atomic_int x;", double, double, double, "x += 8;"))).toMatchObject({
      cut: undefined,
      problems: [],
    });
    const finals = outcomes(c("atomic_int x;", double, double, "x += 8;")).outcomes.map(({ x }) => x);
    expect(finals).toEqual(["11", "19", "35"]);
  });

  const push = (i) =>
    `int old = atomic_load(&head); do next[${i}] = old; while (!atomic_compare_exchange_weak(&head, &old, ${i}));`;

  it("retry a weak compare-and-swap that stores an atomic in each turn", () => {
    const program = c("atomic_int head, next[3];", push(1), push(2));
    expect(outcomes(program)).toEqual({
      outcomes: [
        { head: "1", "next[0]": "0", "next[1]": "2", "next[2]": "0" },
        { head: "2", "next[0]": "0", "next[1]": "0", "next[2]": "1" },
      ],
      problems: [],
      cut: undefined,
    });
    expect(program).toPreserveSemantics({ target: "aarch64" });
  });

  it("keep the turns whose store another thread overwrites", () => {
    const spoil =
      "a = atomic_exchange(&next[1], 7); b = atomic_exchange(&next[1], 7); d = atomic_exchange(&next[1], 7);";
    const program = c("atomic_int head, next[2] = {7, 7}; int a, b, d;", push(1), spoil);
    expect(outcomes(program, { limits: { unroll: 4 } }).outcomes).toContainEqual(
      expect.objectContaining({ a: "0", b: "0", d: "0" }),
    );
  });

  it("keep the turns of an atomic store that a lowering sinks into a spin", () => {
    const take = (result) => `${result} = atomic_exchange(&x, 0);`;
    const program = c(
      "atomic_int x, f; int a, b, d;",
      `${"atomic_store_explicit(&x, 1, memory_order_relaxed); ".repeat(2)}while (!f) {}`,
      `${take("a")} ${take("b")} ${take("d")} f = 1;`,
    );
    const asm = [
      "P0: movl $1, x(%rip); cmpl $0, f(%rip); je P0; ret",
      "P1:",
      ...["a", "b", "d"].map((result) => `xorl %eax, %eax; xchgl %eax, x(%rip); movl %eax, ${result}(%rip)`),
      "movl $1, f(%rip); ret",
      ...["x", "f", "a", "b", "d"].map((name) => `.comm ${name}, 4, 4`),
    ].join("\n");
    expect(checkLowering(program, { target: "x86_64", asm, limits: { unroll: 4 } }).violations).toContainEqual(
      expect.objectContaining({ outcome: expect.objectContaining({ a: "1", b: "1", d: "1" }) }),
    );
  });

  it("tell a sunk atomic store on the heap from a non-atomic one beside it", () => {
    const results = ["a", "b", "d"];
    const program = c(
      "#include <stdlib.h>\natomic_int f, go; _Atomic(atomic_int *) p; int a, b, d;",
      `atomic_int *x = malloc(8); int *n = (int *)x + 1; *x = 0; *n = 0; p = x; while (!go) *n = 1;
       ${"atomic_store_explicit(x, 1, memory_order_relaxed); ".repeat(2)}while (!f) {}`,
      `atomic_int *x; while (!(x = p)) {} ${results.map((r) => `${r} = atomic_exchange(x, 0);`).join(" ")} f = 1;`,
      "go = 1;",
    );
    const asm = [
      "P0: pushq %rbx; movl $8, %edi; call malloc; movl $0, (%rax); movl $0, 4(%rax); movq %rax, p(%rip); mfence",
      "1: cmpl $0, go(%rip); jne 2f; movl $1, 4(%rax); jmp 1b",
      "2: movl $1, (%rax); cmpl $0, f(%rip); je 2b; popq %rbx; ret",
      "P1: movq p(%rip), %rcx; testq %rcx, %rcx; je P1",
      ...results.map((r) => `xorl %eax, %eax; xchgl %eax, (%rcx); movl %eax, ${r}(%rip)`),
      "movl $1, f(%rip); ret",
      "P2: movl $1, go(%rip); ret",
      ".comm p, 8, 8",
      ...["f", "go", ...results].map((name) => `.comm ${name}, 4, 4`),
    ].join("\n");
    expect(checkLowering(program, { target: "x86_64", asm, limits: { unroll: 4 } }).violations).toContainEqual(
      expect.objectContaining({ outcome: expect.objectContaining({ a: "1", b: "1", d: "1" }) }),
    );
  });

  it.each(["x86_64", "aarch64", "riscv64", "ppc64le", "armv7"])(
    "end a spin round a non-atomic store to what another thread has handed over, on %s",
    (target) => {
      const program = c(
        "atomic_int ready, done; int data;",
        "data = 5; ready = 1; done = 1;",
        "while (!ready) {} while (!done) data = 1;",
      );
      expect(program).toPreserveSemantics({ target });
    },
  );

  it("keep a retry whose count is observed", () => {
    const counted =
      "int old = atomic_load(&x), n = 0; while (!atomic_compare_exchange_strong(&x, &old, 9)) n++; retries = n;";
    expect(
      new Set(
        outcomes(c("atomic_int x; int retries;", counted, "x = 1; x = 2;")).outcomes.map(({ retries }) => retries),
      ),
    ).toEqual(new Set(["0", "1", "2"]));
  });

  it("keep a retry whose first load is observed", () => {
    const program = c(
      "atomic_int x; int first, last;",
      "int old = atomic_load(&x), f = old; while (!atomic_compare_exchange_strong(&x, &old, 9)) {} first = f; last = old;",
      "x = 1;",
    );
    expect(program).toAllow({ first: 0, last: 1 });
  });

  it("keep a turn that only sets a result", () => {
    for (const loop of ["while (!flag) waited = 1;", "for (;;) { if (flag) break; waited = 1; }"]) {
      expect(c("atomic_int flag; int waited;", loop, "flag = 1;")).toAllow({ waited: 1 });
    }
  });

  it("ignore a back-off counter, and still find the hang", () => {
    const backOff = "for (unsigned n = 0; !flag; n++) if (n > 100) sched_yield();";
    expect(outcomes(c("atomic_int flag;", backOff, "flag = 1;"))).toMatchObject({ cut: undefined, problems: [] });
    expect(outcomes(c("atomic_int flag;", backOff, "flag = 0;"))).toMatchObject({
      cut: undefined,
      problems: [{ kind: "hang" }],
    });
  });

  it("make no hang of a spin that gives up", () => {
    const result = outcomes(
      c("atomic_int flag; int gave_up;", "int n = 0; while (!flag && n < 5) n++; gave_up = n == 5;", "flag = 0;"),
    );
    expect(result).toMatchObject({ outcomes: [{ flag: "0", gave_up: "1" }], problems: [], cut: undefined });
  });

  it("make no hang of a spin that gives up, where giving up shows in no outcome", () => {
    const spin = "int n = 0, last = 0, v; while ((v = flag) != 1 && n < 5) { n++; last = v; }";
    const program = c(
      "atomic_int flag, other; int seen;",
      `${spin} if (other + last == 9) seen = 1;`,
      "flag = 1; flag = 2; other = 1;",
    );
    expect(outcomes(program)).toEqual({
      outcomes: [{ flag: "2", other: "1", seen: "0" }],
      problems: [],
      cut: undefined,
    });
  });

  it("find a race that only an idle turn has", () => {
    const relaxed = "memory_order_relaxed";
    const program = c(
      "atomic_int go, done; int data;",
      `while (!atomic_load_explicit(&go, ${relaxed})) { int seen = data; } atomic_store_explicit(&done, 1, ${relaxed});`,
      `atomic_store_explicit(&go, 1, ${relaxed}); if (atomic_load_explicit(&done, ${relaxed})) data = 1;`,
    );
    expect(outcomes(program).problems).toMatchObject([{ kind: "race" }]);
  });

  it("are inconclusive, never preserved, past the bound", () => {
    const program = c("atomic_int flag; int turns;", "int n = 0; while (!flag) n++; turns = n;", "flag = 1;");
    expect(checkLowering(program, { target: "x86_64", limits: { unroll: 4 } })).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringMatching(/more than 4 turns/),
    });
  });

  it("make a violation of a hang that only the lowering has", () => {
    // If neither thread sees the other's flag, neither sets `done`.
    const raise = (own, other) => `${own} = 1; if (${other}) done = 1; while (!done) {}`;
    const program = c("atomic_int a, b, done;", raise("a", "b"), raise("b", "a"));
    const lowering = defineLowering({
      target: "x86_64",
      table: { store: { seq_cst: ["mov{size} {value:imm}, {place}"] } },
    });
    expect(program).toPreserveSemantics({ target: "x86_64" });
    expect(checkLowering(program, { lowering }).violations).toMatchObject([{ problem: { kind: "hang" } }]);
  });
});
