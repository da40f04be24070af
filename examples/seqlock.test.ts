import { buildProgram, type Operation } from "fenceline";
import "fenceline/vitest";
import { expect, test } from "vitest";

const writer: Operation[] = [
  { store: "sequence", value: 1, order: "monotonic" },
  { fence: "release" },
  { store: "low", value: 7, order: "monotonic" },
  { store: "high", value: 7, order: "monotonic" },
  { store: "sequence", value: 2, order: "release" },
];

const reader = (fence: Operation[]): Operation[] => [
  { load: "sequence", order: "acquire" }, // P1_r0
  { load: "low", order: "monotonic" }, // P1_r1
  { load: "high", order: "monotonic" }, // P1_r2
  ...fence,
  { load: "sequence", order: "monotonic" }, // P1_r3
];

/** The reader saw the same even sequence number twice, and yet two halves that differ. */
const torn = "(P1_r0=0 /\\ P1_r3=0 \\/ P1_r0=2 /\\ P1_r3=2) /\\ ~([P1_r1]=[P1_r2])";

test("a reader that validates its read sees no torn value", () => {
  const seqlock = buildProgram([writer, reader([{ fence: "acquire" }])]);
  expect(seqlock).toForbid(torn);
  expect(seqlock).toPreserveSemantics({ target: "ppc64le" });
});

test("without the reader's fence it can", () => {
  expect(buildProgram([writer, reader([])])).toAllow(torn);
});
