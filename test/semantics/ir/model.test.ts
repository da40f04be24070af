import { describe, expect, it } from "vitest";
import { cProgram, irProgram, outcomes } from "../../../src/index.js";
import "../../../src/vitest.js";
import { c, load, report, store, threads } from "../../support/programs.js";

const messagePassing = (release, acquire) =>
  threads(
    `${store("x", 1, "monotonic")}; ${release}`,
    `${acquire}; ${load("b", "x", "monotonic")}; ${report("a", "b")}`,
  );
const stale = { a: 1, b: 0 };

describe("LLVM's memory model", () => {
  it.each([
    ["release", "acquire", false],
    ["release", "monotonic", true],
    ["monotonic", "acquire", true],
  ])("lets a %s store and a %s load pass stale data: %s", (write, read, isAllowed) => {
    const program = messagePassing(store("y", 1, write), load("a", "y", read));
    expect(outcomes(program).outcomes.some(({ a, b }) => a === "1" && b === "0")).toBe(isAllowed);
  });

  it("synchronises through fences, but not through singlethread ones", () => {
    const fenced = (scope) =>
      messagePassing(
        `fence ${scope} release; ${store("y", 1, "monotonic")}`,
        `${load("a", "y", "monotonic")}; fence ${scope} acquire`,
      );
    expect(fenced("")).toForbid(stale);
    expect(fenced('syncscope("singlethread")')).toAllow(stale);
  });

  it("continues a release sequence through updates only, where rc11 takes in later stores", () => {
    const followedBy = (next) => messagePassing(`${store("y", 2, "release")}; ${next}`, load("a", "y", "acquire"));
    expect(followedBy("%u = atomicrmw xchg ptr @y, i32 1 monotonic")).toForbid(stale);
    expect(followedBy(store("y", 1, "monotonic"))).toAllow(stale);
    expect(followedBy(store("y", 1, "monotonic"))).toForbid(stale, { model: "rc11" });
  });

  it("allows load buffering, which rc11 and sc forbid, and nothing out of thin air", () => {
    const buffering = (value) =>
      threads(
        `${load("a", "x", "monotonic")}; ${store("y", value ?? "%a", "monotonic")}; ${report("a")}`,
        `${load("b", "y", "monotonic")}; ${store("x", value ?? "%b", "monotonic")}; ${report("b")}`,
      );
    expect(buffering(1)).toAllow({ a: 1, b: 1 });
    for (const model of ["rc11", "sc"]) expect(buffering(1)).toForbid({ a: 1, b: 1 }, { model });
    expect(outcomes(buffering(undefined)).outcomes).toEqual([{ x: "0", y: "0", a: "0", b: "0" }]);
  });

  it("gives unordered reads no coherence, but hides what happens before them", () => {
    const twice = (order) =>
      threads(store("x", 1, order), `${load("a", "x", order)}; ${load("b", "x", order)}; ${report("a", "b")}`);
    expect(twice("unordered")).toAllow(stale);
    expect(twice("monotonic")).toForbid(stale);
    expect(
      threads(
        `${store("x", 1, "unordered")}; ${store("x", 2, "unordered")}; ${load("a", "x", "unordered")}; ${report("a")}`,
      ),
    ).toForbid("a=0 \\/ a=1");
  });

  it("lets only a weak cmpxchg fail for no reason", () => {
    const exchange = (weak) => threads(`%p = cmpxchg ${weak} ptr @x, i32 0, i32 1 seq_cst seq_cst`);
    expect(exchange("weak")).toAllow({ x: 0 });
    expect(exchange("")).toForbid({ x: 0 });
  });

  it("gives a racy read undef, which is undefined only in a branch", () => {
    const racy = (use) => outcomes(threads("store i32 1, ptr @x", `%a = load i32, ptr @x; ${use}`));
    expect(racy(report("a"))).toMatchObject({ outcomes: [{ x: "1", a: "undef" }], problems: [] });
    expect(racy(`%b = and i32 %a, 0; ${report("b")}`).outcomes).toEqual([{ x: "1", b: "0" }]);
    expect(racy("%c = icmp eq i32 %a, 0; br i1 %c, label %end, label %end; end:").problems).toMatchObject([
      { kind: "race" },
    ]);
  });

  it("treats poison as undef", () => {
    const sum = (flag) => outcomes(threads(`%a = add ${flag} i32 2147483647, 1; ${report("a")}`)).outcomes;
    expect(sum("")).toEqual([{ a: "-2147483648" }]);
    expect(sum("nsw")).toEqual([{ a: "undef" }]);
  });

  it("refuses overlapping atomics of different sizes", () => {
    expect(() => outcomes(threads(store("x", 1, "monotonic"), "store atomic i8 1, ptr @x monotonic, align 1"))).toThrow(
      /different sizes/,
    );
  });

  it("refuses them in an execution whose outcome is not new, too", () => {
    const program = c(
      "atomic_int x, y;",
      "if (!y) { short unused = *(_Atomic short *)&x; }",
      "x = 1; y = 1; if (y == 2) x = 2;",
    );
    expect(() => outcomes(program)).toThrow(/different sizes/);
  });

  it("refuses a call that it does not know only if some run reaches it", () => {
    const calling = (value) => c("atomic_int x; void outside(void);", `if (x == ${value}) outside();`, "x = 1;");
    expect(() => outcomes(calling(1))).toThrow(/outside is not modelled/);
    expect(outcomes(calling(2)).outcomes).toEqual([{ x: "1" }]);
  });

  it("names addresses, and follows a pointer that a later store enables", () => {
    const { text } = threads(
      `%p = load atomic ptr, ptr @POINTER monotonic, align 8; %a = load atomic i32, ptr %p monotonic, align 4; ${store("y", 1, "monotonic")}; ${report("a")}`,
      `${load("b", "y", "monotonic")}; %c = icmp eq i32 %b, 1; br i1 %c, label %t, label %e; t:; store atomic ptr @five, ptr @POINTER monotonic, align 8; br label %e; e:`,
    );
    const program = irProgram(
      text.replace(/@POINTER = .*/, "@POINTER = global ptr @y").replace(/@five = .*/, "@five = global i32 5"),
    );
    expect(program).toAllow("a=5 /\\ POINTER=five");
  });
});

describe("scopes", () => {
  const scoped = (scope, placement) => {
    const { text } = messagePassing(
      store("y", 1, `syncscope("${scope}") release`),
      load("a", "y", `syncscope("${scope}") acquire`),
    );
    return irProgram(`; scopes: (agent ${placement})\n${text}`);
  };
  const [together, apart] = [
    "(workgroup (wavefront P0) (wavefront P1))",
    "(workgroup (wavefront P0)) (workgroup (wavefront P1))",
  ];

  it("synchronise threads that they hold, and race otherwise", () => {
    expect(scoped("workgroup", together)).toForbid(stale);
    expect(scoped("agent", apart)).toForbid(stale);
    expect(outcomes(scoped("workgroup", apart)).problems).toMatchObject([
      { kind: "race", cause: expect.stringMatching(/scopes exclude/) },
    ]);
  });
});

describe("the thread library and the heap", () => {
  const problems = (body, worker = "") =>
    outcomes(
      cProgram(`#include <assert.h>
        #include <pthread.h>
        #include <stdlib.h>
        pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;
        int count; _Thread_local int own = 5;
        void *work(void *argument) { ${worker}; return argument; }
        int main(void) { pthread_t t; ${body}; }`),
    ).problems.map(({ kind, cause }) => `${kind}: ${cause}`);
  const locked = "pthread_mutex_lock(&a); count++; pthread_mutex_unlock(&a)";
  const beside = (body, argument = "0") => `pthread_create(&t, 0, work, ${argument}); ${body}; pthread_join(t, 0)`;

  it.each([
    ["a mutex", `${beside(locked)}; assert(count == 2)`, locked, []],
    ["no mutex", beside("count++"), "count++", ["race: a data race on count"]],
    ["thread-locals", `${beside("own++")}; assert(own == 6)`, "own += 2; assert(own == 7)", []],
    [
      "a joined result",
      "void *r; pthread_create(&t, 0, work, (void *)7); pthread_join(t, &r); assert(r == (void *)7)",
      "",
      [],
    ],
    ["a variable on the stack", `int v = 1; ${beside("", "&v")}; assert(v == 2)`, "++*(int *)argument", []],
    [
      "a failed assertion",
      `${beside("")}; assert(count == 0)`,
      "count = 1",
      ["assertion: the assertion count == 0 fails"],
    ],
    [
      "a use after free",
      `int *p = malloc(4); ${beside("free(p)", "p")}`,
      "*(int *)argument = 1",
      ["trap: a use after free: the block allocated at program.c:7"],
    ],
    [
      "a double free",
      "int *p = malloc(4); free(p); free(p)",
      "",
      ["trap: a block is freed twice: the block allocated at program.c:7"],
    ],
    ["an overrun", "int *p = malloc(4); p[1] = 0", "", ["trap: an access outside any allocated block"]],
    [
      "locks taken in two orders",
      beside("pthread_mutex_lock(&a); pthread_mutex_lock(&b); pthread_mutex_unlock(&b); pthread_mutex_unlock(&a)"),
      "pthread_mutex_lock(&b); pthread_mutex_lock(&a); pthread_mutex_unlock(&a); pthread_mutex_unlock(&b)",
      ["hang: it waits for ever"],
    ],
  ])("judges %s", (_, body, worker, expected) => {
    expect([...new Set(problems(body, worker))]).toEqual(expected);
  });
});
