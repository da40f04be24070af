/** The report of a folder, from its state and from what its findings' folders hold. */
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { CampaignState } from "../../src/explorer/campaign/state.js";
import { earlierCampaigns, findingFolder } from "../../src/explorer/node/campaign-folder.js";
import { writeAtomically } from "../../src/explorer/node/files.js";
import { knownMark } from "../../src/explorer/node/finding-folder.js";
import { folderName } from "../../src/explorer/qualify/node/state.js";
import type { QualificationState } from "../../src/explorer/qualify/state.js";
import { campaignReport } from "../report/campaign.js";
import { reportPage, type Saved } from "../report/page.js";
import { qualificationReport } from "../report/qualification.js";
import { scriptOf } from "./render.js";

const linked = ["graph.html", "issue.md", "program.ll", "lowered.s", "report.txt"];

function savedIn(folder: string): Saved {
  if (!existsSync(folder)) return undefined;
  const has = (name: string): boolean => existsSync(join(folder, name));
  const lines = has("explanation.txt") ? readFileSync(join(folder, "explanation.txt"), "utf8").split("\n") : [];
  return {
    sentence: lines.slice(0, 2).join(" "),
    links: Object.fromEntries(
      linked.filter(has).map((name) => [name, `${encodeURIComponent(basename(folder))}/${name}`]),
    ),
    isKnown: has(knownMark),
  };
}

/** It lists the campaigns that were in the folder before it too. */
export function campaignIndex(folder: string, state: CampaignState, isRunning = false): string {
  const [own, ...earlier] = [state, ...earlierCampaigns(folder)].map((each) =>
    campaignReport(each, (cause) => savedIn(findingFolder(folder, each.config, cause)), isRunning),
  );
  return reportPage({ ...own, earlier }, scriptOf("report"));
}

export const qualificationIndex = (folder: string, state: QualificationState, isRunning = false): string =>
  reportPage(
    qualificationReport(state, (row) => savedIn(join(folder, folderName(row))), isRunning),
    scriptOf("report"),
  );

const secondsBetweenWrites = 3;

/** Writes a folder's `index.html`. While the work runs, it does so for each new finding, and otherwise now and then. */
export function indexWriter<State>(
  folder: string | undefined,
  pageOf: (folder: string, state: State, isRunning: boolean) => string,
  findingsIn: (state: State) => number,
): (state: State, isRunning: boolean) => void {
  let [writtenAt, findings] = [Date.now(), -1];
  return (state, isRunning) => {
    const isDue = !isRunning || findingsIn(state) !== findings || Date.now() - writtenAt >= 1000 * secondsBetweenWrites;
    if (folder === undefined || !isDue) return;
    writeAtomically(join(folder, "index.html"), pageOf(folder, state, isRunning));
    [writtenAt, findings] = [Date.now(), findingsIn(state)];
  };
}
