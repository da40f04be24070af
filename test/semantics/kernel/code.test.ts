import { describe, expect, it } from "vitest";
import { runLitmus } from "../../../src/index.js";

const macros = `
get(X) __load{once}(*X)
put(X,V) { __store{once}(*X,V); }
full() { __fence{mb}; }
swap(X,V) __xchg{mb}(X,V)
cas(X,A,B) __cmpxchg{mb}(X,A,B)
inc(X) { __atomic_op(X,+,1); }
dec_is_zero(X) __atomic_op_return{once}(X,-,1) == 0
lock(X) { __lock(X); }
try_lock(X) __trylock(X)
again(X) again(X)`;
const bell = "enum Tags = 'once || 'mb || 'noreturn\ninstructions R[Tags]";
const text = `include "cos.cat"
acyclic po-loc | rf | co | fr
empty rmw & (fre; coe)
acyclic fencerel(Mb) | (addr | data | ctrl); [W] | rfe | co | fr
flag ~empty [M \\ IW \\ Once \\ Noreturn] as plain
flag ~empty [LKR]; po-loc; [LKW] as locked
flag ~empty LF as busy`;
const model = {
  model: { file: "m.cat", text },
  bell: { file: "m.bell", text: bell },
  macros: { file: "m.def", text: macros },
  included: {},
  variants: [],
};

const run = (bodies, condition, state = "") =>
  runLitmus(
    `C T\n{ ${state} }\n${bodies.map((body, i) => `P${i}(int *x, atomic_t *y, int **p) { ${body} }`).join("\n")}\nexists (${condition})`,
    { model },
  );
const mirrored = (body) => [body, body.replace(/\b[xy]\b/g, (name) => (name === "x" ? "y" : "x"))];

describe("a test in the kernel's C", () => {
  it.each([
    ["", "Sometimes"],
    ["full();", "Never"],
    ["swap(p, 1);", "Never"],
    ["cas(p, 7, 1);", "Sometimes"],
    ["inc(p);", "Sometimes"],
  ])("orders a store and a load by %j: %s", (between, observation) => {
    expect(run(mirrored(`put(x, 1); ${between} int r = get(y);`), "0:r=0 /\\ 1:r=0").observation).toBe(observation);
  });

  it.each([
    ["if (r) put(y, 1);", "Never"],
    ["if (r) { } put(y, 1);", "Sometimes"],
    ["put(y, r - r + 1);", "Never"],
    ["put(y + (r & 0), 1);", "Never"],
  ])("has a dependency in %j: %s", (rest, observation) => {
    expect(run(mirrored(`r = get(x); ${rest}`), "0:r=1 /\\ 1:r=1").observation).toBe(observation);
  });

  it("computes with updates, loops, casts and pointers", () => {
    const body =
      "int i = 0, r; while (i < 2) { inc(y); i = i + 1; } r = dec_is_zero((int *)get(p)); s = atomic_add_unless(y, 5, 9);";
    expect(
      run([body], "0:r=1 /\\ 0:s=1 /\\ x=0 /\\ y=8", "x=1; atomic_t y = ATOMIC_INIT(1); int *p=&x;").observation,
    ).toBe("Always");
  });

  it("gives a model the plain accesses and the events of locks", () => {
    expect(run(["*x = 1;"], "x=1").flags).toEqual(["plain"]);
    expect(run(["lock(x);"], "y=0").flags).toEqual(["locked"]);
    expect(run(["r = try_lock(x);"], "0:r=1")).toMatchObject({ flags: ["busy", "locked"], observation: "Sometimes" });
  });

  it.each([
    ["r = gett(x);", "gett"],
    ["r = full();", "full has no value"],
    ["put(x);", "put is defined as put(X, V)"],
    ["r = again(x);", "the expansion of again does not end"],
    ["1 = 2;", "only a register or a location"],
    ["r = (;", "expected an expression"],
  ])("refuses %j", (body, message) => {
    expect(() => run([body], "x=0")).toThrow(message);
  });
});
