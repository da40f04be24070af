import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { faultInMatrix } from "../../../bench/matrix.js";
import { mutants } from "../../../bench/mutants.js";
import { configOf } from "../../../bench/search.js";
import { newSession } from "../../../src/explorer/harness/node/session.js";
import { matrixOf } from "../../../src/explorer/qualify/node/matrix-worker.js";
import { checkCells } from "../../../src/explorer/qualify/node/part.js";
import { causeText, rowsOf } from "../../../src/explorer/qualify/rows.js";
import { standardLowering } from "../../../src/targets/codegen/lowering.js";
import { weakenings } from "../../../src/targets/codegen/weakenings.js";
import { hardwareOf } from "../../../src/targets/hardware.js";
import { targets } from "../../../src/targets/registry.js";
import { every } from "../../support/sample.js";

const session = await newSession();
const tableOf = (target) => standardLowering(hardwareOf({ target }));
const matrixFor = (lowering) => matrixOf(configOf([lowering]), { machine: true, level: true });
const fresh = () => ({ ...session, memo: new Map() });

describe("the matrix", () => {
  it("has every pair of orders, strong and weak, and the operands that select other code", () => {
    const { cells } = matrixFor(tableOf("aarch64"));
    const exchanges = cells.filter(({ kind, type }) => kind === "cmpxchg" && type === "i128");
    expect(new Set(exchanges.map(({ order, failureOrder, weak }) => [order, failureOrder, !weak].join())).size).toBe(
      30,
    );
    const operands = cells.filter(({ operator, type }) => operator === "umax" && type === "i8");
    expect(new Set(operands.map(({ operand }) => operand))).toEqual(
      new Set([undefined, 0n, 1n, -1n, 128n, "signext", "zeroext"]),
    );
  });

  it.each(
    every(
      2,
      targets.map(({ name }) => name),
    ),
  )("finds nothing in a sample of the built-in table of %s", (target) => {
    const { cells, configurations } = matrixFor(tableOf(target));
    const sample = fc.sample(fc.constantFrom(...cells), { seed: 1, numRuns: 2 });
    const { counts, sightings } = checkCells(sample, 0, configurations, fresh());
    expect([sightings, counts.functions, counts.inconclusive]).toEqual([[], 2, 0]);
  });

  // `npm run bench -- matrix` has them all.
  const faults = mutants.filter(({ sound }) => !sound);
  it.each(faults.filter(({ name }, i) => i % 6 === 0 || name.includes("fused branch")))("catches $name", (mutant) => {
    expect(faultInMatrix(mutant, session)).toContain(":");
  });

  it("gives one row to one fault, whatever its widths and orders", () => {
    const { lowering } = mutants.find(({ name }) => name === "x86_64: xadd without lock");
    const { cells, configurations } = matrixFor(lowering);
    const some = cells.filter(
      ({ operator, type, operand, use }) => operator === "add" && /i32|i64/.test(type) && !operand && use === "value",
    );
    const rows = rowsOf(checkCells(some, 0, configurations, fresh()).sightings);
    expect(rows.map(causeText)).toEqual([expect.stringContaining("atomicrmw add: is not atomic")]);
    expect(rows[0].operations.toSorted()).toEqual(["atomicrmw add i32", "atomicrmw add i64"]);
  });
});

describe("sharing harnesses between sequences with the same events", () => {
  it("changes no answer", () => {
    const weakened = ["aarch64", "riscv64"].flatMap((target) => weakenings(tableOf(target)));
    let violated = 0;
    fc.assert(
      fc.property(fc.constantFrom(...weakened), fc.nat(), ({ lowering, description }, seed) => {
        const { cells, configurations } = matrixFor(lowering);
        const kind = /^(load|store|fence|cmpxchg)/.exec(description)?.[1] ?? "atomicrmw";
        const alike = cells.filter((cell) => cell.kind === kind && cell.order === "seq_cst" && cell.type !== "i128");
        const sample = fc.sample(fc.constantFrom(...alike), { seed, numRuns: 4 });
        const [shared, alone] = [new Map(), undefined].map((memo) =>
          checkCells(sample, 0, configurations, { ...session, memo }),
        );
        violated += shared.sightings.length;
        expect(shared).toEqual(alone);
      }),
      { seed: 1, numRuns: 6 },
    );
    expect(violated).toBeGreaterThan(0);
  });
});
