import { readFileSync } from "node:fs";
import { applyPatch } from "diff";
import { describe, expect, it } from "vitest";
import { rewritten, sitesOf } from "../../../src/explorer/orders/sites.js";
import { auditOrders, cProgram, irProgram, loadProgram } from "../../../src/index.js";
import { example, fenceline, scratch } from "../../support/cli.js";
import { describeWith } from "../../support/needs.js";
import { c, verdictOf } from "../../support/programs.js";

const { save } = scratch();
const changesOf = ({ changes }) => changes.map(({ of, from, to }) => `${of} ${from} ${to}`);
const passing = (send, receive) =>
  c("atomic_int flag; int data, seen;", `data = 1;\n${send}\n`, `\n${receive}\nseen = data;`);

describe("the audit of a program", () => {
  it("mends a lock with one change, whose patch is sound", () => {
    const lock = loadProgram(example("spin-lock.c"));
    const audit = auditOrders(lock);
    expect(audit).toMatchObject({
      verdict: "Undef",
      changes: [{ at: expect.stringMatching(/:10$/), from: "relaxed", to: "acquire" }],
    });
    expect(verdictOf(cProgram(applyPatch(lock.text, audit.patch)))).toBe("Ok");
  });

  it("strengthens both ends where both lack it", () => {
    const program = passing(
      "atomic_store_explicit(&flag, 1, memory_order_relaxed);",
      "while (!__atomic_load_n(&flag, __ATOMIC_RELAXED)) {}",
    );
    expect(changesOf(auditOrders(program))).toEqual(["store relaxed release", "load relaxed acquire"]);
  });

  it("weakens implied orders, and removes a fence that is spare", () => {
    const program = passing(
      "atomic_thread_fence(memory_order_seq_cst);\natomic_store(&flag, 1);",
      "int one = 1; while (!atomic_compare_exchange_strong(&flag, &one, 2)) one = 1;",
    );
    const audit = auditOrders(program);
    expect(changesOf(audit)).toEqual([
      "fence seq_cst none",
      "store seq_cst release",
      "update seq_cst acquire",
      "failure seq_cst relaxed",
    ]);
    const patched = applyPatch(program.text, audit.patch);
    expect(patched).not.toContain("fence");
    expect(auditOrders(cProgram(patched))).toMatchObject({ verdict: "Ok", changes: [] });
  });

  it("leaves alone what no run reaches, and what a claim needs", () => {
    const buffering = (mine, other, result) => `atomic_store(&${mine}, 1); ${result} = atomic_load(&${other});`;
    const program = c(
      "// forbidden: a=0 /\\ b=0\natomic_int x, y; int a, b; void unused(void) { atomic_store(&x, 2); }",
      buffering("x", "y", "a"),
      buffering("y", "x", "b"),
    );
    expect(auditOrders(program)).toMatchObject({ verdict: "Ok", changes: [] });
  });

  it("says so where no order helps, or the search is cut", () => {
    expect(auditOrders(c("int x;", "x = 1;", "x = 2;"))).toMatchObject({
      changes: [],
      reason: expect.stringContaining("no choice of orders"),
    });
    expect(auditOrders(passing("flag = 1;", "while (!flag) {}"), { limits: { states: 5 } }).verdict).toBe(
      "inconclusive",
    );
  });

  it("uses the IR's names for the IR", () => {
    const program = irProgram(
      "@x = global i32 0\ndefine void @P0() {\n  store atomic i32 1, ptr @x release, align 4\n  fence acquire\n  ret void\n}",
    );
    expect(changesOf(auditOrders(program))).toEqual(["store release monotonic", "fence acquire none"]);
  });

  it.each([
    [
      "c++",
      "// x.load()\nx.store(f(1)); y->load(std::memory_order::acquire);",
      "// x.load()\nx.store(f(1), std::memory_order_relaxed); y->load(std::memory_order::relaxed);",
    ],
    [
      "rust",
      "use a::{Acquire};\nx.load(Acquire); x.store(1, Ordering::SeqCst);",
      "use a::{Acquire};\nx.load(core::sync::atomic::Ordering::Relaxed); x.store(1, Ordering::Relaxed);",
    ],
  ])("rewrites %s", (dialect, text, relaxed) => {
    expect(rewritten(new Map(sitesOf({ file: "f", text }, dialect).map((site) => [site, "relaxed"])))[0].text).toBe(
      relaxed,
    );
  });
});

describeWith(["clang-22"], "fenceline audit FILE", () => {
  it.each([[[]], [["--clang", "clang-22"]]])("changes a header, with %j", (flags) => {
    save("flag.h", "#include <stdatomic.h>\nstatic void raise_(atomic_int *f) { atomic_store(f, 1); }\n");
    const file = save(
      "main.c",
      '#include "flag.h"\natomic_int flag; int data, seen;\nvoid P0(void) { data = 1; raise_(&flag); }\nvoid P1(void) { if (flag) seen = data; }',
    );
    const patch = save("out.patch", "");
    const { status, lines } = fenceline(["audit", file, "--json", "--patch", patch, ...flags]);
    expect([status, lines()]).toMatchObject([
      0,
      [{ at: expect.stringMatching(/flag.h:2$/), from: "seq_cst", to: "release" }, { verdict: "Ok" }],
    ]);
    expect(readFileSync(patch, "utf8")).toContain("atomic_store_explicit(f, 1, memory_order_release)");
  });
});
