/** The library's pictures. */
import type { GraphFormat, GraphView } from "../../viz/formats.js";
import { renderExplored } from "../../viz/node/render.js";
import { defaultLimits } from "../syntax/limits.js";
import { behaviourOfProgram, compareProgram, type LoweringOptions, machineOf } from "./checks.js";
import type { Program } from "./program.js";

export type { GraphFormat };

export interface GraphOptions extends LoweringOptions {
  /** What an SVG or DOT graph shows; by default the execution. HTML and JSON hold all three views. */
  readonly view?: GraphView;
}

/**
 * The text of the file that `--graph` writes. It shows the check of a lowering where the options or the program name
 * a target, and otherwise the program's own runs.
 */
export function renderGraph(program: Program, format: GraphFormat, options: GraphOptions = {}): string {
  const { llc, cc, asm, view } = options;
  const limits = { ...defaultLimits, ...options.limits };
  const explored =
    (machineOf(options, program) ?? llc ?? cc ?? asm) === undefined
      ? { behaviour: behaviourOfProgram(program, options) }
      : compareProgram(program, options);
  return renderExplored({ ...explored, limits }, format, view);
}
