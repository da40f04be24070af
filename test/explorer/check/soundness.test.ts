import { describe, expect, it } from "vitest";
import { checkLowering, cProgram, irProgram, outcomes } from "../../../src/index.js";
import "../../../src/vitest.js";
import { describeWith } from "../../support/needs.js";
import { c, load, store, threads } from "../../support/programs.js";

const causes = (program, options?) => outcomes(program, options).problems.map(({ cause }) => cause);
const against = (source, other) => checkLowering(source, { against: other }).verdict;
const ir = (globals, ...bodies) =>
  irProgram(
    [globals, ...bodies.map((body, i) => `define void @P${i}() {; ${body}; ret void; }`)]
      .join("; ")
      .replaceAll("; ", "\n"),
  );
const onX86 = (program, data, ...bodies) =>
  checkLowering(program, {
    target: "x86_64",
    asm: [
      ...bodies.map((body, i) => `P${i}: ${body}; retq`),
      ".data",
      ...data.map((name) => `.p2align 3; ${name}: .quad 0`),
    ]
      .join("; ")
      .replaceAll("; ", "\n"),
  }).verdict;

describe.each([
  ["the search", {}],
  ["the reference explorer", { limits: { noReductions: true, unroll: 5 } }],
])("%s", (_, options) => {
  it("sees a use after free in an iteration that fails", () => {
    const pop =
      "struct node *old = head; while (old && !atomic_compare_exchange_strong(&head, &old, old->next)) {} free(old);";
    const program = c(
      "struct node { struct node *_Atomic next; }; struct node *_Atomic head;",
      `head = calloc(1, sizeof(struct node)); ${pop}`,
      pop,
    );
    expect(causes(program, options)).toContainEqual(expect.stringContaining("use after free"));
  });

  it.each(["if (n) { int peek = data; } n = 1;", "if (++n % 4 == 0) { int peek = data; }"])(
    "sees a race in a later iteration of a spin that does `%s`",
    (body) => {
      const program = c("atomic_int flag; int data;", `int n = 0; while (!flag) { ${body} }`, "data = 1; flag = 1;");
      expect(causes(program, options)).toEqual([expect.stringContaining("data race")]);
    },
  );

  it("keeps a repeated store that follows another thread's", () => {
    const program = c(
      "atomic_int go, ack, done; int data;",
      "int sent = 0; while (!done) { if (!sent) { data = 1; go = 1; sent = 1; } else if (ack) data = 1; }",
      "while (!go) {} data = 2; ack = 1; done = 1;",
    );
    const limits = { ...options.limits, unroll: 3 };
    expect(outcomes(program, { limits }).outcomes.map(({ data }) => data)).toEqual(["1", "2"]);
  });

  it("returns a spin's counter through pthread_join", () => {
    const program = c(`atomic_int flag;
      void *spin(void *_) { long n = 1; while (!flag) n++; return (void *)n; }
      int main(void) { pthread_t t; void *n; pthread_create(&t, 0, spin, 0); flag = 1; pthread_join(t, &n); assert((long)n < 4); }`);
    expect(outcomes(program, options).problems).toMatchObject([{ kind: "assertion" }]);
  });

  const buffering = (between) =>
    c(
      "atomic_int x, y; int table[2] = {1, 2}, a, b;",
      `int v = atomic_load_explicit(&x, memory_order_relaxed); a = v; ${between} atomic_store_explicit(&y, 1, memory_order_relaxed);`,
      "b = atomic_load_explicit(&y, memory_order_relaxed); atomic_store_explicit(&x, b, memory_order_relaxed);",
    );

  it.each([
    ["if (v) table[0] = 3;", true],
    ["table[0] = table[v];", true],
    ["if (v) atomic_store_explicit(&y, 1, memory_order_relaxed); else", true],
    ["if (v)", false],
  ])("orders a store after `%s` only if it really depends on the load", (between, passes) => {
    expect(outcomes(buffering(between), options).outcomes.some(({ a }) => a === "1")).toBe(passes);
  });

  it.each(["exit(0);", "return 0;"])("ends the process at `%s`, and leaves no hang", (end) => {
    const program = c(`atomic_int stop, seen;
      void *poll(void *_) { assert(!seen); while (!stop) {} return 0; }
      int main(void) { pthread_t t; pthread_create(&t, 0, poll, 0); seen = 1; ${end} }`);
    expect(outcomes(program, options)).toMatchObject({ outcomes: [{ seen: "1" }], problems: [{ kind: "assertion" }] });
    expect(outcomes(program, options).notes).toEqual([expect.stringContaining("left waiting")]);
  });

  it("may branch on a NaN", () => {
    const program = c("float x; int odd;", "float q = x / x; if (q != q) odd = 1;");
    expect(outcomes(program, options)).toMatchObject({ outcomes: [{ odd: "1" }], problems: [] });
  });

  it("gives a frozen value one number at each use", () => {
    const program = ir("@r = global i32 1", "%f = freeze i32 undef; %d = sub i32 %f, %f; store i32 %d, ptr @r");
    expect(outcomes(program, options).outcomes).toEqual([{ r: "0" }]);
  });
});

describe("a comparison", () => {
  it("tells blocks of the heap apart", () => {
    const buffering = (order) =>
      cProgram(`#include <pthread.h>\n#include <stdatomic.h>\n#include <stdlib.h>
        int *_Atomic x, *_Atomic y; int *a, *b;
        void *left(void *_) { atomic_store_explicit(&x, malloc(4), memory_order_${order}); a = y; return 0; }
        int main(void) { pthread_t t; x = y = malloc(4); pthread_create(&t, 0, left, 0);
          atomic_store_explicit(&y, malloc(4), memory_order_${order}); b = x; pthread_join(t, 0); }`);
    expect(against(buffering("seq_cst"), buffering("release"))).toBe("violated");
    expect(against(buffering("release"), buffering("seq_cst"))).toBe("preserved");
  });

  it("observes a pointer that is only declared", () => {
    const storing = (value) => ir("@head = external global ptr; @node = global i32 0", `store ptr ${value}, ptr @head`);
    expect(against(storing("@node"), storing("null"))).toBe("violated");
  });

  it("leaves only the raced byte of a read undefined", () => {
    const reading = (code) =>
      ir(
        "@s = global [2 x i8] [i8 5, i8 0], align 2; @r = global i8 0",
        "store i8 1, ptr getelementptr (i8, ptr @s, i64 1)",
        `${code}; store i8 %v, ptr @r`,
      );
    expect(against(reading("%v = load i8, ptr @s"), reading("%w = load i16, ptr @s; %v = trunc i16 %w to i8"))).toBe(
      "preserved",
    );
  });

  it.each([
    ["movzbl", "preserved"],
    ["movsbl", "violated"],
  ])("holds %s of a racy byte to the bits that are defined", (extend, verdict) => {
    const program = ir(
      "@d = global i8 0; @r = global i32 0",
      "store i8 -1, ptr @d",
      "%v = load i8, ptr @d; %w = zext i8 %v to i32; store i32 %w, ptr @r",
    );
    expect(onX86(program, ["d", "r"], "movb $-1, d(%rip)", `${extend} d(%rip), %eax; movl %eax, r(%rip)`)).toBe(
      verdict,
    );
  });

  it("lets each use of a racy read differ", () => {
    const program = threads("store i32 1, ptr @d", "%v = load i32, ptr @d; %w = sub i32 %v, %v; store i32 %w, ptr @r");
    const twice = "movl d(%rip), %eax; subl d(%rip), %eax; movl %eax, r(%rip)";
    expect(onX86(program, ["d", "r"], "movl $1, d(%rip)", twice)).toBe("preserved");
  });

  it("finds nothing in a new local of what an earlier frame left", () => {
    const frames = `@r = global i32 0; define void @first() {; %s = alloca i32; store i32 7, ptr %s; ret void; }; define void @second() {; %s = alloca i32; %v = load i32, ptr %s; store i32 %v, ptr @r; ret void; }`;
    expect(outcomes(ir(frames, "call void @first(); call void @second()")).outcomes).toEqual([{ r: "undef" }]);
  });

  it("does not take a number for a NaN", () => {
    const updating = (name) =>
      ir("@x = global float 1.0", `%old = atomicrmw ${name} ptr @x, float 0x7FF8000000000000 seq_cst`);
    expect(against(updating("fadd"), updating("fmax"))).toBe("violated");
    expect(against(updating("fadd"), updating("fsub"))).toBe("preserved");
  });

  it("does not let one assertion excuse another, or an abort excuse a null store", () => {
    const passing = (order) =>
      c(
        "atomic_int data, flag;",
        `atomic_store_explicit(&data, 1, memory_order_relaxed); atomic_store_explicit(&flag, 1, memory_order_${order});`,
        "int seen = atomic_load_explicit(&flag, memory_order_acquire); assert(seen); assert(atomic_load_explicit(&data, memory_order_relaxed));",
      );
    expect(against(passing("release"), passing("relaxed"))).toBe("violated");
    expect(onX86(c("", "abort();"), [], "movl $0, 0")).toBe("violated");
  });

  it("takes no value out of thin air", () => {
    const copying = (value) =>
      threads(...["xy", "yx"].map(([from, to]) => `${load("r", from, "monotonic")}; ${store(to, value, "monotonic")}`));
    expect(against(copying("%r"), copying(42))).toBe("violated");
  });

  it("checks the target's heap", () => {
    const program = c("int r;", "int *p = malloc(4); *p = 7; r = *p; free(p);");
    const [start, use, free] = [
      "pushq %rbx; movl $4, %edi; callq malloc; movq %rax, %rbx; movl $7, (%rbx)",
      "movl (%rbx), %eax; movl %eax, r(%rip)",
      "movq %rbx, %rdi; callq free",
    ];
    expect(onX86(program, ["r"], `${start}; ${use}; ${free}; popq %rbx`)).toBe("preserved");
    expect(onX86(program, ["r"], `${start}; ${free}; ${use}; popq %rbx`)).toBe("violated");
  });
});

describeWith(["llc-22", "clang-22"], "a compiler may choose", () => {
  it("the order of globals", () => {
    const program = ir(
      "@a = global i32 0; @b = global i32 1; @c = global i32 0; define void @bump(ptr %p, ptr %q) {; %lt = icmp ult ptr %p, %q; %first = select i1 %lt, ptr %p, ptr %q; %old = atomicrmw add ptr %first, i32 10 seq_cst; ret void; }",
      "call void @bump(ptr @a, ptr @b); call void @bump(ptr @b, ptr @c)",
    );
    expect(program).toPreserveSemantics({ target: "aarch64", llc: ["llc-22"] });
  });

  it("the order in which threads get their ids", () => {
    const program = c(`atomic_int flag; pthread_t worker;
      void *quick(void *_) { return 0; }\nvoid *slow(void *_) { return 0; }\nvoid *set(void *_) { flag = 1; return 0; }
      int main(void) { pthread_t s; pthread_create(&s, 0, set, 0); pthread_create(&worker, 0, flag ? quick : slow, 0);
        pthread_join(worker, 0); pthread_join(s, 0); }`);
    expect(program).toPreserveSemantics({ target: "x86_64", cc: ["clang-22", "-O1"] });
  });
});
