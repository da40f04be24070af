import { expect, it } from "vitest";
import { CycleCatalogue } from "../../../../src/explorer/harness/cycles.js";
import { newSession, renewed } from "../../../../src/explorer/harness/node/session.js";
import { loadZ3 } from "../../../../src/explorer/qualify/node/z3.js";
import { Solver } from "../../../../src/explorer/qualify/proof/solver.js";
import * as int from "../../../../src/semantics/values/integer.js";
import { constant, resultOfRead } from "../../../../src/semantics/values/value.js";

it("stops a question that takes too long, and trusts no answer until Z3 has been loaded again", async () => {
  const solver = new Solver(await loadZ3(20));
  const [a, b] = [0, 1].map((read) => int.zext(resultOfRead(read, 64), 128));
  const factors = int.eq(int.mul(a, b), constant(128, (2n ** 64n - 59n) * (2n ** 64n - 83n)));
  const easy = int.eq(int.add(a, constant(128, 1)), constant(128, 0));
  expect([factors, easy].map((claim) => solver.solve(claim).kind)).toEqual(["unknown", "unknown"]);
  const session = await renewed({ solver, cycles: new CycleCatalogue() });
  expect(session.solver.solve(easy).kind).toBe("never");
  expect(await renewed(session)).toBe(session);
});

it("loads Z3 once for all sessions", async () => {
  const [first, second] = [await newSession(), await newSession()];
  expect(first.solver.z3).toBe(second.solver.z3);
});
