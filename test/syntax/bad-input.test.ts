import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { programOfLitmus } from "../../src/syntax/c/litmus.js";
import { printProgram } from "../../src/syntax/llvm/print.js";
import { c, cLitmusSample, cSample, ir, irSample, litmus, litmusSample, refusal } from "./samples.js";

/** The sample with a few of its tokens dropped, or replaced by others of its own. */
function damaged(sample) {
  const tokens = sample.match(/\w+|\s+|./g);
  const position = fc.nat(tokens.length - 1);
  const edit = fc.tuple(
    position,
    fc.oneof(
      fc.constant(""),
      position.map((index) => tokens[index]),
      fc.string({ maxLength: 2 }),
    ),
  );
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) => edits.reduce((all, [at, text]) => all.with(at, text), tokens).join(""));
}

describe("damaged input is read, or refused with a place", () => {
  it.each([
    ["IR", irSample, ir],
    ["C", cSample, (text) => printProgram(c(text))],
    ["litmus", litmusSample, litmus],
    ["C litmus", cLitmusSample, (text) => programOfLitmus(litmus(text), ["0:r0"])],
  ])(
    "%s",
    (_, sample, read) => {
      const property = fc.property(damaged(sample), (text) => {
        expect(refusal(() => read(text))).toMatch(/^(?:\d+:\d+: .|accepted)/);
      });
      fc.assert(property, { seed: 1, numRuns: 1000 });
    },
    60_000,
  );
});

describe("deep nesting is refused", () => {
  const deep = (text) => text.repeat(20_000);
  it.each([
    ["an IR type", () => ir(`@x = global ${deep("[1 x ")}i8${deep("]")} zeroinitializer`)],
    ["a condition", () => litmus(`ARM t {} P0; exists ${deep("(")}`)],
    ["a C expression", () => c(`int x = ${deep("(")}1;`)],
    ["C operators", () => c(`int x = ${deep("!")}1;`)],
    ["C blocks", () => c(`void P0(void) ${deep("{")}`)],
    ["a C initialiser", () => c(`int x = ${deep("{")}`)],
  ])("%s", (_, read) => {
    expect(refusal(read)).toContain("nested deeper than the limit of 200");
  });
});
