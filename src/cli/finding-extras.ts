import type { Finding } from "../explorer/campaign/finding.js";

/** The files of a finding's folder that are derived from it, by name. */
export async function findingExtras(finding: Finding): Promise<Record<string, string>> {
  const [{ exploredFinding }, { renderExplored }] = await Promise.all([
    import("../../viz/node/files.js"),
    import("../../viz/node/render.js"),
  ]);
  const explored = exploredFinding(finding);
  return { "graph.html": renderExplored(explored, "html"), "graph.svg": renderExplored(explored, "svg") };
}
