import type { Finding } from "../explorer/campaign/finding.js";

/** The files of a finding's folder that are derived from it, by name. */
export async function findingExtras(finding: Finding): Promise<Record<string, string>> {
  const [{ exploredFinding }, { renderGraph }] = await Promise.all([
    import("./graph.js"),
    import("../../viz/render.js"),
  ]);
  const explored = exploredFinding(finding);
  return { "graph.html": renderGraph(explored, "html"), "graph.svg": renderGraph(explored, "svg") };
}
