import { describe, expect, it } from "vitest";
import { outcomes } from "../../../src/index.js";
import { example, fenceline } from "../../support/cli.js";
import { c } from "../../support/programs.js";

const passing = (send, receive) =>
  outcomes(
    c(
      "atomic_int flag; int plain; struct node { int key, value; } *node;",
      `\nnode = malloc(8); node->value = 1;\n${send}`,
      `\n${receive}\nplain = node->value;`,
    ),
  ).problems;
const store = (order) => `atomic_store_explicit(&flag, 1, memory_order_${order});`;
const await_ = (order) => `while (!atomic_load_explicit(&flag, memory_order_${order})) {}`;
const fence = (order) => `atomic_thread_fence(memory_order_${order});`;

describe("a report", () => {
  it("makes one short problem of a relaxed acquire, and names the line to change", () => {
    const { stdout } = fenceline(["run", example("spin-lock.c")]);
    expect(stdout.match(/^(race|assertion)/gm)).toEqual(["race"]);
    expect(stdout).toMatch(/lacks acquire. Change \S*spin-lock.c:10: while/);
    expect(stdout.split("\n").length).toBeLessThan(25);
  });

  it.each([
    [store("relaxed"), await_("acquire"), ["write lacks release"]],
    [store("release"), await_("relaxed"), ["read lacks acquire"]],
    [fence("release") + store("relaxed"), await_("relaxed"), ["read lacks acquire"]],
    [store("relaxed"), await_("relaxed") + fence("acquire"), ["write lacks release"]],
    [store("relaxed"), await_("relaxed"), ["write lacks release", "read lacks acquire"]],
  ])("says what `%s` and `%s` lack", (send, receive, lacks) => {
    const problems = passing(send, receive);
    expect(problems).toHaveLength(1);
    expect(problems[0].advice.join().match(/\w+ lacks \w+/g)).toEqual(lacks);
  });

  it("keeps two faults apart", () => {
    const { problems } = outcomes(c("int a, b;", "a = 1; b = 1;", "a = 2; b = 2;"));
    expect(problems.map(({ cause }) => cause)).toEqual(["a data race on a", "a data race on b"]);
    expect(problems[0].advice).toEqual([expect.stringContaining("No synchronisation")]);
  });

  it("names a field of a block by where the block was allocated", () => {
    const program = c(
      "struct node { int key, value; } *_Atomic head;",
      "\nstruct node *n = malloc(8); head = n; n->value = 1;",
      "struct node *n = head; if (n) n->value = 2;",
    );
    expect(outcomes(program).problems[0].cause).toBe(
      "a data race on the field value of the node allocated at program.c:8",
    );
  });
});
