/** `--graph FILE`, and a campaign's index. */
import { basename, join } from "node:path";
import { campaignPage, renderEmptyCampaign } from "../../viz/campaign.js";
import type { Explored } from "../../viz/case.js";
import { formatOfFile } from "../../viz/formats.js";
import { renderExplored } from "../../viz/node/render.js";
import { type Finding, reopen } from "../explorer/campaign/finding.js";
import type { CampaignState } from "../explorer/campaign/state.js";
import type { Comparison } from "../explorer/check/compare.js";
import type { Lowered } from "../explorer/check/lowered.js";
import { findingFolder } from "../explorer/node/campaign-folder.js";
import { writeAtomically } from "../explorer/node/files.js";
import type { Limits } from "../syntax/limits.js";

export function writeGraph(file: string, explored: Explored): void {
  const { format, view } = formatOfFile(file);
  writeAtomically(file, renderExplored(explored, format, view));
}

export function writeCheckGraph(
  file: string,
  comparison: Comparison,
  lowered: Lowered,
  by: string,
  limits?: Limits,
): void {
  writeGraph(file, { comparison, lowered, by, limits });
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
