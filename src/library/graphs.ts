/** The library's pictures. */
import type { GraphFormat, GraphView } from "../../viz/formats.js";
import { renderExplored } from "../../viz/node/render.js";
import { checkOrRun } from "../explorer/check/node/request.js";
import type { LoweringOptions } from "../explorer/check/options.js";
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
  return renderExplored(checkOrRun(program, options), format, options.view);
}
