/** The graphs that are written as files: `--graph FILE`, and a finding's pictures. */
import { causeInWords } from "../../src/explorer/campaign/cause.js";
import { coverageOf } from "../../src/explorer/campaign/coverage.js";
import { type Finding, reopen } from "../../src/explorer/campaign/finding.js";
import type { CampaignState } from "../../src/explorer/campaign/state.js";
import { writeAtomically } from "../../src/explorer/node/files.js";
import type { Explored } from "../case.js";
import { formatOfFile } from "../formats.js";
import { campaignReport, pictureOfReport } from "../report/campaign.js";
import { reportPage } from "../report/page.js";
import { renderExplored, scriptOf } from "./render.js";

export function writeGraph(file: string, explored: Explored): void {
  const { format, view } = formatOfFile(file);
  writeAtomically(file, renderExplored(explored, format, view));
}

export const exploredFinding = (finding: Finding): Explored => ({
  ...reopen(finding),
  by: finding.by,
  title: causeInWords(finding.cause),
});

export function findingPictures(finding: Finding): Record<string, string> {
  const explored = exploredFinding(finding);
  return {
    "graph.html": renderExplored(explored, "html", undefined, "../index.html"),
    "graph.svg": renderExplored(explored, "svg"),
  };
}

export function writeCampaignGraph(file: string, state: CampaignState, first: Finding | undefined): void {
  if (first) {
    writeGraph(file, exploredFinding(first));
    return;
  }
  const { format } = formatOfFile(file);
  const report = campaignReport(state, () => undefined);
  const coverage = coverageOf(state.coverage, state.generator.profile);
  writeAtomically(
    file,
    format === "html" ? reportPage(report, scriptOf("report")) : pictureOfReport(report, format, { coverage }),
  );
}
