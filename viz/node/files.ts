/** The graphs that are written as files: `--graph FILE`, a finding's pictures, and a campaign's index. */
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type Finding, reopen } from "../../src/explorer/campaign/finding.js";
import type { CampaignState } from "../../src/explorer/campaign/state.js";
import { earlierCampaigns, findingFolder } from "../../src/explorer/node/campaign-folder.js";
import { writeAtomically } from "../../src/explorer/node/files.js";
import { campaignPage, renderEmptyCampaign } from "../campaign.js";
import type { Explored } from "../case.js";
import { formatOfFile } from "../formats.js";
import { renderExplored } from "./render.js";

export function writeGraph(file: string, explored: Explored): void {
  const { format, view } = formatOfFile(file);
  writeAtomically(file, renderExplored(explored, format, view));
}

export const exploredFinding = (finding: Finding): Explored => ({ ...reopen(finding), by: finding.by });

export function findingPictures(finding: Finding): Record<string, string> {
  const explored = exploredFinding(finding);
  return { "graph.html": renderExplored(explored, "html"), "graph.svg": renderExplored(explored, "svg") };
}

/** The page of the campaign in a folder, and of those that were there before it. */
export function indexOf(folder: string, state: CampaignState): string {
  return campaignPage(state, earlierCampaigns(folder), ({ config }, cause) => {
    const path = findingFolder(folder, config, cause);
    return existsSync(path) ? basename(path) : undefined;
  });
}

export const writeIndex = (folder: string, state: CampaignState): void =>
  writeAtomically(join(folder, "index.html"), indexOf(folder, state));

export function writeCampaignGraph(file: string, state: CampaignState, first: Finding | undefined): void {
  if (first) writeGraph(file, exploredFinding(first));
  else writeAtomically(file, renderEmptyCampaign(state, formatOfFile(file).format));
}
