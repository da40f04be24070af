/** How soon the search finds each planted fault, and that it reports no sound look-alike. */
import { clashes, mutants } from "./mutants.js";
import { printTable } from "./process.js";
import { configOf, searchFor } from "./search.js";

const secondsAllowed = 30;
const soundPrograms = 5000;

/** Prints a Markdown table, and tells whether every row holds. */
export async function mutationTable(seeds: number, filter: RegExp): Promise<boolean> {
  const rows = [
    ...mutants.map(({ name, sound, witnessSize, lowering, model }) => ({
      name,
      sound,
      witnessSize,
      config: configOf([lowering], model),
    })),
    ...clashes.map(({ lowerings, sound, witnessSize }) => ({
      name: lowerings.map(({ name }) => name).join(" mixed with "),
      sound,
      witnessSize,
      config: configOf(lowerings),
    })),
  ].filter(({ name, sound }) => filter.test(`${name} ${sound ? "(sound)" : "(unsound)"}`));
  const row = printTable(`Planted faults, with ${seeds} seeds`, [
    "change",
    "expected",
    "worst seconds",
    "worst programs",
    "operations (witness)",
    "holds",
  ]);
  let allHold = true;
  for (const { name, sound, witnessSize, config } of rows) {
    const runs = [];
    for (let seed = 1; seed <= (sound ? 1 : seeds); seed++) {
      runs.push(
        await searchFor(config, seed, sound ? { runs: soundPrograms } : { seconds: secondsAllowed }, witnessSize),
      );
    }
    const seconds = Math.max(...runs.map((run) => run.seconds));
    const programs = Math.max(...runs.map(({ state }) => state.programs));
    const operations = Math.max(...runs.map(({ smallest }) => smallest?.operations ?? Number.POSITIVE_INFINITY));
    const holds = sound
      ? runs[0].state.checked === soundPrograms && !runs[0].smallest
      : operations <= (witnessSize ?? 8) && seconds <= secondsAllowed;
    allHold &&= holds;
    const size = Number.isFinite(operations) ? `${operations} (${witnessSize})` : "none found";
    row(name, sound ? "sound" : "unsound", seconds, programs, size, holds ? "yes" : "NO");
  }
  return allHold;
}
