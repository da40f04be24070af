import { describe, expect, it } from "vitest";
import { createActor, SimulatedClock } from "xstate";
import { mostStatesDrawn } from "../../src/explorer/explain/state-space.js";
import { Walk } from "../../src/explorer/explain/walk.js";
import { graphOf } from "../../viz/graph.js";
import { positionOf, stepper } from "../../viz/page/stepper.js";
import { viewModelOf } from "../../viz/view-model.js";
import { load, lowered, program, ran, spinLoop, store, violations } from "./cases.js";

function started(explored) {
  const viewModel = viewModelOf(explored);
  const run = viewModel.rows[0].witnesses.at(-1);
  const walk = new Walk(viewModel.sides.at(-1), run);
  const clock = new SimulatedClock();
  const actor = createActor(stepper, { input: { walk, run }, clock }).start();
  const now = () => actor.getSnapshot().context;
  const choose = (effect) =>
    actor.send({
      type: "choose",
      move: walk.moves(positionOf(now())).find(({ lines }) => effect.test(lines.at(-1).effect)),
    });
  return { actor, clock, now, choose, endings: () => walk.endings(now().moves.at(-1).to) };
}

describe("the stepper", () => {
  it("stays within the run", () => {
    const { actor, now } = started(violations["message passing on AArch64"]());
    const cursors = ["back", "forward", "forward", "back", ...Array(4).fill("forward")].map((type) => {
      actor.send({ type });
      return now().cursor;
    });
    expect(cursors).toEqual([0, 1, 2, 1, 2, 3, 4, 4]);
  });

  it("plays to the end, and pauses on any other command", () => {
    const { actor, clock, now } = started(violations["message passing on AArch64"]());
    const wait = () => [1, 2, 3, 4, 5].map(() => clock.increment(1000));
    actor.send({ type: "play" });
    actor.send({ type: "forward" });
    wait();
    expect(now().cursor).toBe(2);
    actor.send({ type: "play" });
    wait();
    expect([now().cursor, actor.getSnapshot().value]).toEqual([4, "paused"]);
  });

  it("leaves the witness for another enabled step", () => {
    const { choose, endings } = started(violations["message passing on AArch64"]());
    expect(endings()).toEqual(["x=1 y=1 a=1 b=0"]);
    for (const effect of [/writes x/, /reads y = 0/, /reads x = 1/]) choose(effect);
    expect(endings()).toEqual(["x=1 y=1 a=0 b=1"]);
  });

  it("knows a dead end", () => {
    const { choose, now } = started(ran(spinLoop));
    choose(/reads y = 0/);
    expect(now().fate).toBe("dead end");
  });
});

describe("the state space", () => {
  it.each(Object.keys(violations))("of %s ends in just the outcomes of the search", (name) => {
    const { states, outcomes } = graphOf(viewModelOf(violations[name]()));
    const endings = states.nodes.filter(({ ending }) => ending).map(({ ending, isMarked }) => [ending, isMarked]);
    expect(states.isComplete).toBe(true);
    expect(endings.sort()).toEqual(
      outcomes
        .filter(({ target }) => target)
        .map(({ label, isMarked }) => [label, isMarked])
        .sort(),
    );
  });

  it("follows both ways of a branch", () => {
    const swap = (value) => [`%r = cmpxchg ptr @x, i32 0, i32 ${value} monotonic monotonic, align 4`];
    const { states } = graphOf(viewModelOf(lowered(program(["x"], [swap(1), swap(2)]), "riscv64")));
    expect(states.nodes.flatMap(({ ending }) => ending ?? []).sort()).toEqual(["x=1", "x=2"]);
  });

  it("marks just the states from which the violation can be reached", () => {
    const { nodes, edges } = graphOf(viewModelOf(violations["store buffering on x86"]())).states;
    for (const [id, { ending, isMarked }] of nodes.entries())
      if (!ending) expect(isMarked).toBe(edges.some(({ from, to }) => from === id && nodes[to].isMarked));
    expect(nodes.some(({ ending, isMarked }) => !ending && !isMarked)).toBe(true);
  });

  it("folds past its stated size, and loses no state", () => {
    const threads = ["a", "b", "c"].map((name, i) => [
      store("x", "monotonic", i + 1),
      store("y", "monotonic", i + 1),
      ...load("x", "monotonic", name),
    ]);
    const { states } = graphOf(viewModelOf(lowered(program(["x", "y", "a", "b", "c"], threads), "aarch64")));
    expect([states.isFolded, states.states > mostStatesDrawn, states.nodes.length < 50]).toEqual([true, true, true]);
    expect(states.nodes.reduce((sum, node) => sum + node.states, 0)).toBe(states.states);
  });
});
