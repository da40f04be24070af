/** `fenceline explore` */
import { randomInt } from "node:crypto";
import { newLedger } from "../../explorer/campaign/state.js";
import { nameOfRoute } from "../../explorer/check/config.js";
import { readLedger } from "../../explorer/node/campaign-folder.js";
import { drawingFor } from "../../explorer/node/generator-config.js";
import { InputError } from "../../syntax/diagnostic.js";
import type { Exit } from "../exit.js";
import type { Options } from "../options.js";
import { defaultOut, search, untilInterrupted } from "../search.js";
import { subjectOf } from "../subject.js";
import { summarise } from "../print/campaign.js";
import { tour } from "../tour.js";

const defaults = { runs: 10_000, seconds: 60 };

export const seedOf = ({ seed }: Options): number => seed ?? randomInt(2 ** 31);

export async function explore(_: string[], options: Options): Promise<Exit> {
  const out = options.out ?? defaultOut;
  const namesSubject = (["target", "triple", "lowering", "mix", "llc", "cc", "opt"] as const).some(
    (name) => options[name] !== undefined,
  );
  const stray = (["mattr", "mcpu", "exhaustive", "queue", "baseline", "passes"] as const).find(
    (name) => options[name] !== undefined,
  );
  if (stray && !namesSubject && !options.resume) {
    throw new InputError(undefined, `--${stray} needs something to search`, {
      help: "add --target, --lowering or a compiler",
    });
  }
  if (!namesSubject && !options.resume)
    return untilInterrupted((signal) => tour(seedOf(options), out, options, signal));
  const asked = namesSubject ? await subjectOf(options) : undefined;
  const ledger =
    options.resume || !asked
      ? readLedger(out)
      : newLedger(asked, drawingFor(asked, seedOf(options), options.exhaustive));
  const { subject, drawing } = ledger;
  const differs =
    asked &&
    JSON.stringify([asked.route, asked.machine, asked.model]) !==
      JSON.stringify([subject.route, subject.machine, subject.model]);
  if (differs || (options.seed ?? drawing.seed) !== drawing.seed) {
    throw new InputError(
      undefined,
      `the campaign in ${out} is another: ${nameOfRoute(subject.route)} with seed ${drawing.seed}`,
      { help: "give --resume alone, or another --out" },
    );
  }
  // Giving one limit lifts the other's default. A resumed campaign keeps its own unless new ones are given.
  if (options.runs !== undefined || options.time !== undefined)
    ledger.until = { runs: options.runs, seconds: options.time };
  else if (!options.resume && drawing.exhaustive === undefined) ledger.until = defaults;
  return untilInterrupted(async (signal) => summarise(await search(ledger, out, options, signal), options));
}
