/** What a graph's file name asks for. This much is loaded before any search, so it imports no drawing code. */
import { InputError, listWithOr } from "../src/syntax/diagnostic.js";

export const graphFormats = ["html", "svg", "dot", "json"] as const;
export type GraphFormat = (typeof graphFormats)[number];

export const graphViews = ["execution", "interleaving", "states"] as const;
export type GraphView = (typeof graphViews)[number];

export const viewTitles: Readonly<Record<GraphView, string>> = {
  execution: "Execution",
  interleaving: "Interleaving",
  states: "State space",
};

/** `sb.svg` is the execution, and `sb.states.svg` the state space. */
export function formatOfFile(file: string): { readonly format: GraphFormat; readonly view: GraphView } {
  const [ending, before] = file.toLowerCase().split(".").slice(1).reverse();
  const format = graphFormats.find((known) => known === ending);
  if (format) return { format, view: graphViews.find((known) => known === before) ?? "execution" };
  throw new InputError(undefined, `the ending of ${file} names no format of graph`, {
    help: `end it in ${listWithOr(graphFormats.map((known) => `.${known}`))}`,
  });
}
