/** `fenceline audit` */
import { audit } from "../../explorer/campaign/audit.js";
import type { Finding } from "../../explorer/campaign/finding.js";
import { configOf } from "../../explorer/check/node/resolve.js";
import { indented, outcomeText } from "../../explorer/check/report.js";
import { generatorConfigFor } from "../../explorer/node/generator-config.js";
import { Exit } from "../exit.js";
import { loweringOptionsOf } from "../library-options.js";
import type { Options } from "../options.js";
import { count, print, printJson, progress } from "../print/output.js";
import { findingText } from "../search.js";
import { seedOf } from "./explore.js";

const defaults = { runs: 5000, seconds: 60 };

function briefly({ program, violation }: Finding): string {
  const threads = program.match(/^define[\s\S]*?^}/gm) ?? [];
  const lines = threads.map(
    (text, thread) =>
      `P${thread}: ${text
        .match(/\b(load atomic|store atomic|atomicrmw|cmpxchg|fence|(load|store) (?!.*@P\d)).*/g)
        ?.map((line) => line.replace(/, align \d+/, ""))
        .join("; ")}`,
  );
  return [
    ...lines,
    violation.problem
      ? `${violation.problem.kind}: ${violation.problem.cause}`
      : `forbidden: ${outcomeText(violation.outcome)}`,
  ].join("\n");
}

export async function auditCommand(_: string[], options: Options): Promise<Exit> {
  const config = configOf(await loweringOptionsOf(options));
  if (config.loweringSource.kind !== "table") throw new Error("audit has no option that names a compiler");
  const { lowering } = config.loweringSource;
  const start = Date.now();
  const seed = seedOf(options);
  const { runs = Number.POSITIVE_INFINITY, seconds = Number.POSITIVE_INFINITY } =
    options.runs || options.time ? { runs: options.runs, seconds: options.time } : defaults;
  const { programs, results, unsound } = audit({
    config,
    lowering,
    runs,
    generator: generatorConfigFor(config, seed),
    goesOn: (done, sofar) => {
      progress(
        `${count(done, "program")}; ${sofar.filter(({ finding }) => finding).length} of ${sofar.length} weakenings shown to be wrong`,
      );
      return Date.now() - start < 1000 * seconds;
    },
  });
  if (unsound) {
    if (options.json) printJson({ verdict: "violated", lowering: lowering.name, finding: unsound });
    else print(`${findingText(unsound)}\n\n${lowering.name} is wrong as it stands, so there is nothing to audit.`);
    return Exit.violation;
  }
  for (const { description, tried, finding } of results) {
    if (options.json)
      printJson({
        weakening: description,
        needed: finding !== undefined,
        tried,
        operations: finding?.operations,
        program: finding?.program,
        outcome: finding?.violation.outcome,
      });
    else
      print(
        finding
          ? `needed: ${description}\n${indented(briefly(finding), "    ")}`
          : `no program found: ${description} (${count(tried, "program")} used it)`,
      );
  }
  const needed = results.filter(({ finding }) => finding).length;
  if (options.json)
    printJson({
      lowering: lowering.name,
      weakenings: results.length,
      needed,
      checked: programs,
      seed,
      seconds: (Date.now() - start) / 1000,
    });
  else
    print(
      `\n${lowering.name}: ${needed} of ${count(results.length, "weakening")} are wrong. For the other ${results.length - needed}, none was found within ${count(programs, "program")} (seed ${seed}), which is no proof.`,
    );
  return Exit.ok;
}
