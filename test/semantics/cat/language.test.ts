import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { runLitmus } from "../../../src/index.js";
import { example } from "../../support/cli.js";

const storeBuffering = readFileSync(example("store-buffering.litmus"), "utf8");
const readsOwnFuture = "X86_64 T\n{ }\nP0 ;\nmovl (x),%eax ;\nmovl $1,(x) ;\nexists (0:rax=1)";

const under = (text, test = storeBuffering, more = {}) =>
  runLitmus(test, { model: { model: { file: "m.cat", text }, included: {}, variants: [], ...more } });
const withCo = (text) => `include "cos.cat"\n${text}`;

function errorOf(text, more?) {
  try {
    under(text, storeBuffering, more);
  } catch ({ span, message }) {
    return `${span?.source.file}:${span?.line}: ${message}`;
  }
  return "no error";
}

describe("the cat language", () => {
  it.each([
    ["a plain axiom", "acyclic po | rf | co | fr"],
    ["a closure", "irreflexive (po | fr)+"],
    ["a function", "let twice r = r; r\nirreflexive twice(po; fr)"],
    ["a recursion", "let rec a = po | fr | b and b = a; a\nirreflexive a"],
    [
      "a recursive function",
      "let rec all s = match s with {} -> 0 || r ++ rest -> r | all rest end\nacyclic all {po, fr}",
    ],
    [
      "a match on tags",
      "enum E = 'a || 'b\nlet pick t = match t with 'a -> po || _ -> fr end\nacyclic pick 'a | pick 'b",
    ],
    ["a procedure", "procedure none(a, b) = acyclic a | b end\ncall none(po, fr)"],
    ["a loop", "forall r in {po | fr, rf} do acyclic r end"],
    ["a total order", "with order from linearisations(M, po)\nempty (rf | fr) \\ order"],
    ["a choice of relations", "with r from {po, po | rf}\nacyclic r | fr"],
    ["a name that may be missing", "acyclic fr | (try missing with po)"],
    ["a negated check", "~empty rf \\ (IW * R)"],
  ])("forbids store buffering by %s", (_, text) => {
    expect(under(withCo(text))).toMatchObject({ observation: "Never", outcomes: { length: 3 } });
  });

  it("assumes no coherence", () => {
    expect(under("", readsOwnFuture).observation).toBe("Sometimes");
    expect(under("acyclic po-loc | rf", readsOwnFuture).observation).toBe("Never");
  });

  it("does not give up early by a check that a later read can mend", () => {
    expect(under("empty R \\ range([W \\ IW]; rf)").outcomes).toEqual([{ "0:rax": "1", "1:rax": "1" }]);
  });

  it("raises only the flags of allowed runs", () => {
    const flags = "flag ~acyclic po | fr as relaxed\nflag ~empty rfe as seen";
    expect(under(withCo(flags)).flags).toEqual(["relaxed", "seen"]);
    expect(under(withCo(`${flags}\nacyclic po | fr`)).flags).toEqual(["seen"]);
  });

  it("can make a test undefined", () => {
    expect(under("undefined_unless empty rfe as racy").verdict).toBe("Undef");
  });

  it("follows variants, and skips checks by name", () => {
    const text = withCo('acyclic fr | (if "strong" then po else 0) as order');
    const observation = (more) => under(text, storeBuffering, more).observation;
    expect([{}, { variants: ["strong"] }, { variants: ["strong"], skipped: ["order"] }].map(observation)).toEqual([
      "Sometimes",
      "Never",
      "Sometimes",
    ]);
  });

  it("reads a file again each time that it is included", () => {
    const included = { "step.cat": { file: "step.cat", text: "let r = r | next" } };
    const text = withCo('let r = 0 let next = po include "step.cat" let next = fr include "step.cat" acyclic r');
    expect(under(text, storeBuffering, { included }).observation).toBe("Never");
  });

  it.each([
    ["\nacyclic po | rff", /^m.cat:2: .*rff/],
    ["acyclic W", /^m.cat:1: .*needs a relation/],
    ["\n\nlet = po", /^m.cat:3: expected/],
    ["(* open", /^m.cat:1: this comment is never closed/],
    ['include "nowhere.cat"', /^m.cat:1: cannot find the file nowhere.cat/],
    ["acyclic iico_data", /^m.cat:1: iico_data, which is about register events/],
    ["let rec f x = f x\nacyclic f po", /^m.cat:\d: /],
    ["let rec r = po \\ r\nacyclic r", /^m.cat:1: .*converge/],
  ])("places the error in %j", (text, expected) => {
    expect(errorOf(text)).toMatch(expected);
  });

  it("refuses a file that includes itself", () => {
    const text = 'include "again.cat"';
    expect(errorOf(text, { included: { "again.cat": { file: "again.cat", text } } })).toBe(
      "again.cat:1: again.cat includes itself",
    );
  });
});
