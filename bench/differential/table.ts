/** The long run of the differential test. */
import fc from "fast-check";
import { printTable } from "../process.js";
import { differenceOf, sides } from "./difference.js";
import { sketches, textOf } from "./programs.js";

const programsInRow = 5000;

/** Whether the search and the reference agree on so many programs. A difference is shrunk and printed. */
export function differences(programs: number, seed: number): boolean {
  const row = printTable("The search beside the reference explorer", [
    "programs that agree",
    "too large",
    "CPU seconds",
  ]);
  let [agreed, skipped] = [0, 0];
  const { counterexample, errorInstance } = fc.check(
    fc.property(sketches, sides, (sketch, side) => {
      const difference = differenceOf({ sketch, side, without: [] });
      skipped += difference === "skipped" ? 1 : 0;
      fc.pre(difference !== "skipped");
      if (difference.length > 0) throw new Error(difference.join("\n"));
      if (++agreed % programsInRow === 0 || agreed === programs)
        row(agreed, skipped, Math.round(process.cpuUsage().user / 1e6));
    }),
    { seed, numRuns: programs },
  );
  if (!counterexample) return true;
  const [sketch, side] = counterexample;
  console.log(`\nAs ${sketch.language} on ${Object.values(side)}: ${errorInstance}\n${textOf(sketch)}`);
  return false;
}
