/** From a caller's options to the matrix of each target. */

import { InputError } from "../../../syntax/diagnostic.js";
import { hardwareOf } from "../../../targets/hardware.js";
import { targets } from "../../../targets/registry.js";
import { type CheckConfig, pathOf } from "../../check/config.js";
import { configOf } from "../../check/node/resolve.js";
import { type CompilerOptions, machineOfOptions, namesTarget } from "../../check/options.js";
import { probe } from "../../node/tools.js";
import type { Fixed } from "../jobs.js";
import { partOf } from "../jobs.js";
import { type FateCount, tileOfCell } from "../tiles.js";
import { failureOf } from "./configurations.js";
import { type Matrix, matrixOf } from "./matrix-worker.js";
import { countCells } from "./part.js";

export interface PlanOptions extends Omit<CompilerOptions, "target" | "mix" | "opt" | "passes"> {
  /** By default every target that the compiler has. */
  readonly target?: string | readonly string[];
}

export interface TargetPlan extends Matrix {
  readonly target: string;
  readonly config: CheckConfig;
  readonly fixed: Fixed;
}

export function plansOf(options: PlanOptions): TargetPlan[] {
  const { llc, cc, lowering, llcFlags = [] } = options;
  const machine = machineOfOptions({ ...options, target: undefined });
  const named = [...new Set([options.target ?? []].flat())];
  const isAimed =
    named.length > 0 ||
    namesTarget(machine) ||
    lowering !== undefined ||
    (cc !== undefined && !probe(cc[0] ?? "").isClang);
  if (!isAimed && (machine.cpu || machine.features))
    throw new InputError(undefined, "a processor or a feature belongs to one target", { help: "add --target" });
  const fixed = {
    machine: Boolean(machine.triple || machine.cpu || machine.features),
    level: [...(llc ?? cc ?? []), ...llcFlags].some((flag) => /^-O\w*$/.test(flag)),
  };
  const asked = named.length > 0 ? named : isAimed ? [undefined] : targets.map(({ name }) => name);
  let firstFailure: InputError | undefined;
  const plans = asked.flatMap((target) => {
    const config = configOf({ ...options, target });
    const { loweringSource, machine: own = {} } = config;
    if (loweringSource.kind === "opt" || loweringSource.kind === "mix")
      throw new InputError(undefined, "only llc, a C compiler or a table can be qualified");
    const hardware = hardwareOf(own);
    // A kernel in C needs another language's keywords.
    if (!isAimed && cc && hardware.target.gpu) return [];
    // This thread hears no signal while it waits, and an empty function takes no time.
    const timeout = Math.min(config.timeout ?? 5, 5);
    const failure = failureOf({ ...config, machine: own, loweringSource, timeout });
    firstFailure ??= failure;
    if (!failure) return { target: hardware.target.name, config, fixed, ...matrixOf(config, fixed) };
    if (!isAimed || loweringSource.kind === "table") return [];
    throw new InputError(
      undefined,
      `${pathOf(loweringSource)} cannot compile an empty function for ${hardware.target.name}: ${failure.message}`,
    );
  });
  if (plans.length === 0)
    throw new InputError(undefined, `the compiler has none of the targets: ${firstFailure?.message}`);
  return plans;
}

/** The checks of a plan's cells, or of one part's, as they are entered among the untried (1) or taken from them (-1). */
export function untriedIn({ target, cells, configurations }: TargetPlan, sign: 1 | -1, part?: number): FateCount[] {
  const own = part === undefined ? cells : partOf(cells, part);
  return own.map((cell) => [tileOfCell(target, cell), "untried", sign * countCells([cell], configurations)]);
}
