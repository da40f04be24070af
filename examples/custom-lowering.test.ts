import fc from "fast-check";
import { checkLowering, defineLowering, programs } from "fenceline";
import "fenceline/vitest";
import { expect, test } from "vitest";

/** A JIT that has no `ldar`, and follows each acquire load with a barrier. */
const withBarrier = (barrier: string) =>
  defineLowering({
    name: "my-jit",
    target: "aarch64",
    table: { load: { acquire: ["ldr{size} {result}, [{address}]", barrier] } },
  });

test("dmb ishld is enough", () => {
  const lowering = withBarrier("dmb ishld");
  fc.assert(
    fc.property(programs({ lowering }), (program) => {
      expect(program).toPreserveSemantics({ lowering });
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("dmb ishst is not, and fast-check shrinks the proof to two threads", () => {
  const lowering = withBarrier("dmb ishst");
  const { counterexample } = fc.check(
    fc.property(programs({ lowering }), (program) => checkLowering(program, { lowering }).verdict !== "violated"),
    { seed: 1, numRuns: 300 },
  );
  expect(counterexample?.[0].text).toMatch(/load atomic i32, ptr @\w acquire/);
  expect(counterexample?.[0].text.match(/^define/gm)).toHaveLength(2);
});
