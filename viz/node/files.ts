/** `--graph FILE`, and a campaign's index. */
import { basename, join } from "node:path";
import { type Finding, reopen } from "../../src/explorer/campaign/finding.js";
import type { CampaignState } from "../../src/explorer/campaign/state.js";
import { findingFolder } from "../../src/explorer/node/campaign-folder.js";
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

export const indexOf = (state: CampaignState): string =>
  campaignPage(state, (cause) => basename(findingFolder(".", state.config, cause)));

export function writeCampaignGraphs(
  out: string,
  state: CampaignState,
  first: Finding | undefined,
  file: string | undefined,
): void {
  writeAtomically(join(out, "index.html"), indexOf(state));
  if (file && first) writeGraph(file, exploredFinding(first));
  else if (file) writeAtomically(file, renderEmptyCampaign(state, formatOfFile(file).format));
}
