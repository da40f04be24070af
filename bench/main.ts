/** `npm run bench`. It prints Markdown tables, as docs/benchmarks.md has them. */

import { existsSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Argument, Command } from "commander";
import { lockFreeChecks, lockFreePrograms } from "./against-genmc.js";
import { catSets, litmusSets, scalingSet } from "./against-herd.js";
import { campaignMemory, searchRates } from "./campaigns.js";
import { differences } from "./differential/table.js";
import { matrixTable } from "./matrix.js";
import { mutationTable } from "./mutation-table.js";
import { objectTable } from "./objects.js";

const command = new Command("npm run bench --")
  .addArgument(
    new Argument("[parts...]", "what to measure")
      .choices([
        "litmus",
        "cat",
        "scaling",
        "lock-free",
        "search",
        "mutants",
        "matrix",
        "memory",
        "objects",
        "differential",
      ])
      .default(["litmus", "cat", "scaling", "lock-free", "search"]),
  )
  .option("--herd <path>", "herd7, to run side by side")
  .option("--genmc <path>", "GenMC, to run side by side")
  .option("--clang <path>", "the clang that reads the lock-free programs", "clang-22")
  .option("--llc <path>", "an llc, to measure the search through it")
  .option(
    "--references <dir>",
    "the folder with litmus/, perf/ and scale/",
    fileURLToPath(new URL("../../shared", import.meta.url)),
  )
  .option("--seconds <n>", "the length of each search", "30")
  .option("--programs <n>", "programs to hold to the reference explorer", "100000")
  .option("--seed <n>", "the seed of those programs", "1")
  .option("--seeds <n>", "seeds for each planted fault", "5")
  .option("--only <pattern>", "only the litmus sets, targets, planted faults and look-alikes whose names match", "")
  .parse();
const [parts]: string[][] = command.processedArgs;
const { herd, genmc, clang, llc, references: folder, seconds, seeds, only, programs, seed } = command.opts();

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}`);
for (const [part, measure] of [
  ["litmus", litmusSets],
  ["cat", catSets],
  ["scaling", scalingSet],
] as const) {
  if (!parts.includes(part)) continue;
  if (existsSync(join(folder, "perf"))) measure({ folder, herd, only: new RegExp(only) });
  else console.log(`\nskipped: ${part} (needs the reference tests; give --references)`);
}
if (parts.includes("lock-free") && existsSync(join(folder, "scale"))) {
  if (!lockFreePrograms(folder, clang, genmc, new RegExp(only))) process.exitCode = 1;
  lockFreeChecks(folder, clang);
} else if (parts.includes("lock-free"))
  console.log("\nskipped: lock-free (needs the reference programs; give --references)");
if (parts.includes("search")) searchRates(Number(seconds), llc);
if (parts.includes("memory")) campaignMemory();
if (parts.includes("mutants") && !(await mutationTable(Number(seeds), new RegExp(only)))) process.exitCode = 1;
if (parts.includes("objects") && !objectTable(llc ?? "llc-22", new RegExp(only))) process.exitCode = 1;
if (parts.includes("matrix") && !(await matrixTable(new RegExp(only)))) process.exitCode = 1;
if (parts.includes("differential") && !differences(Number(programs), Number(seed))) process.exitCode = 1;
