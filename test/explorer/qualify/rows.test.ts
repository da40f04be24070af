import { expect, it } from "vitest";
import { losesFlag } from "../../../src/explorer/qualify/root-cause.js";
import { rowsOf } from "../../../src/explorer/qualify/rows.js";

const seen = (what, ...configurations) => ({
  kind: "value",
  family: "cmpxchg",
  target: "aarch64",
  operations: ["cmpxchg i128"],
  count: 1,
  what,
  configurations,
});
const rows = (...sightings) => rowsOf(sightings).map(({ what }) => what);

it("gives a lost flag a row only where one exchange alone is right", () => {
  const wrong = seen("computes a wrong value", "big-endian");
  expect(rows(wrong, seen(losesFlag, "big-endian"))).toEqual([wrong.what]);
  expect(rows(wrong, seen(losesFlag, "big-endian", "little-endian"))).toEqual([wrong.what, losesFlag]);
});
