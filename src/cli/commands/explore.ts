/** `fenceline explore` */
import { randomInt } from "node:crypto";
import { initialState } from "../../explorer/campaign/state.js";
import { nameOfLowering } from "../../explorer/check/config.js";
import { configOf } from "../../explorer/check/node/resolve.js";
import { readCampaign } from "../../explorer/node/campaign-folder.js";
import { generatorConfigFor } from "../../explorer/node/generator-config.js";
import { InputError } from "../../syntax/diagnostic.js";
import type { Exit } from "../exit.js";
import { loweringOptionsOf } from "../library-options.js";
import type { Options } from "../options.js";
import { summarise } from "../print/campaign.js";
import { defaultOut, search, untilInterrupted } from "../search.js";
import { tour } from "./tour.js";

const defaults = { runs: 10_000, seconds: 60 };

export const seedOf = ({ seed }: Options): number => seed ?? randomInt(2 ** 31);

export async function explore(_: string[], options: Options): Promise<Exit> {
  const out = options.out ?? defaultOut;
  const namesLowering = (["target", "triple", "lowering", "mix", "llc", "cc", "opt"] as const).some(
    (name) => options[name] !== undefined,
  );
  const stray = (["mattr", "mcpu", "exhaustive", "queue", "baseline", "passes"] as const).find(
    (name) => options[name] !== undefined,
  );
  if (stray && !namesLowering && !options.resume) {
    throw new InputError(undefined, `--${stray} needs something to search`, {
      help: "add --target, --lowering or a compiler",
    });
  }
  if (!namesLowering && !options.resume)
    return untilInterrupted((signal) => tour(seedOf(options), out, options, signal));
  const asked = namesLowering ? configOf(await loweringOptionsOf(options)) : undefined;
  const state =
    options.resume || !asked
      ? readCampaign(out)
      : initialState(asked, generatorConfigFor(asked, seedOf(options), options.exhaustive));
  const { config, generator } = state;
  const differs =
    asked &&
    JSON.stringify([asked.loweringSource, asked.machine, asked.model]) !==
      JSON.stringify([config.loweringSource, config.machine, config.model]);
  if (differs || (options.seed ?? generator.seed) !== generator.seed) {
    throw new InputError(
      undefined,
      `the campaign in ${out} is another: ${nameOfLowering(config.loweringSource)} with seed ${generator.seed}`,
      { help: "give --resume alone, or another --out" },
    );
  }
  // Giving one limit lifts the other's default. A resumed campaign keeps its own unless new ones are given.
  if (options.runs !== undefined || options.time !== undefined)
    state.until = { runs: options.runs, seconds: options.time };
  else if (!options.resume && generator.exhaustive === undefined) state.until = defaults;
  return untilInterrupted(async (signal) => summarise(await search(state, out, options, signal), options));
}
