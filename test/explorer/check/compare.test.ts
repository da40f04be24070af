import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { programOf } from "../../../bench/differential/difference.js";
import { sketchesOf, textOf, themes } from "../../../bench/differential/programs.js";
import { sourceBehaviour } from "../../../src/explorer/check/behaviour.js";
import { checkLowering, cProgram, irProgram } from "../../../src/index.js";
import { defaultLimits } from "../../../src/syntax/limits.js";

const verdictOf = (source, against) => checkLowering(source, { against }).verdict;
const verdictFor = (isAllowed) => (isAllowed ? "preserved" : "violated");
const holds = (numRuns, ...property) => fc.assert(fc.property(...property), { seed: 1, numRuns, endOnFailure: true });

describe("a comparison agrees with an answer that is worked out apart", () => {
  it("on pointers, which are blocks and offsets up to renaming", () => {
    const pointer = fc.tuple(fc.constantFrom("a", "b", "c", "a", "b", "g", "h"), fc.constantFrom(0, 0, 0, 1));
    const pointers = fc.array(pointer, { minLength: 3, maxLength: 3 });
    const program = (all) =>
      cProgram(`#include <stdlib.h>\nint g[2], h[2], *out[3];
        void P0(void) { int *a = malloc(8), *b = malloc(8), *c = malloc(8);
        ${all.map(([base, offset], i) => `out[${i}] = ${base} + ${offset};`).join(" ")} }`);
    const renamed = (all) =>
      all.map(([base, offset]) => [base > "c" ? base : all.findIndex(([other]) => other === base), offset]).join();
    holds(
      150,
      pointers,
      fc.shuffledSubarray(["a", "b", "c"], { minLength: 3 }),
      fc.nat(5),
      pointer,
      (own, names, at, changed) => {
        const theirs = own.map(([base, offset], i) =>
          i === at ? changed : [names["abc".indexOf(base)] ?? base, offset],
        );
        expect(verdictOf(program(own), program(theirs))).toBe(verdictFor(renamed(own) === renamed(theirs)));
      },
    );
  });

  const storing = (type, code, result) =>
    irProgram(
      `@r = global ${type} zeroinitializer\ndefine void @P0() {\n${code}\nstore ${type} ${result}, ptr @r\nret void\n}`,
    );

  it("on undefined bits, which stand for each number that they could make", () => {
    const steps = {
      and: (a, b) => a & b,
      or: (a, b) => a | b,
      xor: (a, b) => a ^ b,
      shl: (a, b) => (a << b) & 255,
      lshr: (a, b) => a >> b,
    };
    const step = fc.tuple(fc.constantFrom(...Object.keys(steps)), fc.nat(7));
    holds(150, fc.array(step, { minLength: 1, maxLength: 3 }), fc.nat(255), fc.nat(15), (chain, start, flipped) => {
      const compute = (bits) => chain.reduce((a, [name, b]) => steps[name](a, b), bits);
      const code = chain.map(([name, b], i) => `%v${i + 1} = ${name} i8 ${i ? `%v${i}` : "undef"}, ${b}`).join("\n");
      const number = compute(start) ^ ((1 << flipped) % 256);
      const isPossible = Array.from({ length: 256 }, (_, bits) => compute(bits)).includes(number);
      expect(verdictOf(storing("i8", code, `%v${chain.length}`), storing("i8", "", number))).toBe(
        verdictFor(isPossible),
      );
    });
  });

  it("on floats, of which a NaN stands for every NaN and no number", () => {
    const numberOf = (bits) => new Float64Array(BigUint64Array.of(BigInt(bits)).buffer)[0];
    const double = fc.constantFrom(
      "0x0000000000000000",
      "0x3FF0000000000000",
      "0x7FF0000000000000",
      "0x7FF8000000000000",
      "0xFFF8000000000001",
    );
    const operators = { fadd: (a, b) => a + b, fsub: (a, b) => a - b, fmul: (a, b) => a * b };
    holds(100, fc.constantFrom(...Object.keys(operators)), double, double, double, (name, a, b, result) => {
      const isSame = Object.is(operators[name](numberOf(a), numberOf(b)), numberOf(result));
      expect(verdictOf(storing("double", `%v = ${name} double ${a}, ${b}`, "%v"), storing("double", "", result))).toBe(
        verdictFor(isSame),
      );
    });
  });

  const asserting = fc.oneof(
    themes["straight code"],
    fc
      .shuffledSubarray([0, 1, 2], { minLength: 1 })
      .map((all) => `r = x; ${all.map((n) => `assert(r != ${n});`).join(" ")}`),
    fc.constantFrom(1, 2).map((n) => `atomic_store_explicit(&x, ${n}, memory_order_relaxed);`),
  );

  it.each([
    ["assertions, each of which excuses only itself", asserting],
    ["load buffering, where nothing comes out of thin air", themes["load buffering"]],
  ])("on %s", (_, statement) => {
    const limits = { ...defaultLimits, noReductions: true, states: 100_000 };
    const numbered = (sketch) => ({
      ...sketch,
      start: "together",
      language: "c",
      threads: sketch.threads.map((own) => own.map((text, i) => text.replaceAll("assert(", `assert(${i + 1} && `))),
    });
    const change = fc.constantFrom(
      [/, r,/g, ", 2,"],
      [/, 1,/, ", 2,"],
      [/, 2,/, ", 1,"],
      [/release|acquire|seq_cst/g, "relaxed"],
    );
    holds(100, sketchesOf(statement).map(numbered), change, (sketch, [from, to]) => {
      const changed = { ...sketch, threads: sketch.threads.map((own) => own.map((text) => text.replace(from, to))) };
      const [own, theirs] = [sketch, changed].map((each) => sourceBehaviour(programOf(each), { limits }).exploration);
      fc.pre([own, theirs].every(({ cut, problems }) => !cut && !problems.some(({ isUndefined }) => isUndefined)));
      const factsOf = ({ outcomes, problems }) => [
        ...outcomes.keys(),
        ...problems.map(({ thread, cause }) => thread + cause),
      ];
      const isAllowed = factsOf(theirs).every((fact) => factsOf(own).includes(fact));
      expect(verdictOf(cProgram(textOf(sketch)), cProgram(textOf(changed))), textOf(sketch)).toBe(
        verdictFor(isAllowed),
      );
    });
  });
});
