/** The library's searches over generated programs. */

import { formatOfFile } from "../../viz/formats.js";
import { findingPictures, writeCampaignGraph } from "../../viz/node/files.js";
import { campaignIndex, indexWriter } from "../../viz/node/reports.js";
import { type AuditReport, runAudit, type WeakeningReport } from "../explorer/campaign/audit.js";
import type { CampaignReport } from "../explorer/campaign/report.js";
import { causesFound } from "../explorer/campaign/state.js";
import { configOf } from "../explorer/check/node/resolve.js";
import type { CodeGeneratorOptions, MachineOptions } from "../explorer/check/options.js";
import { type CampaignOptions, conductCampaign, requireLimits, type SearchOptions } from "../explorer/node/campaign.js";
import { generatorConfigFor } from "../explorer/node/generator-config.js";
import { InputError } from "../syntax/diagnostic.js";

export interface ExploreOptions extends CampaignOptions {
  /** A file for the graph of the first finding. Its ending picks the format. */
  readonly graph?: string;
}

/** Generates programs and checks each, as `fenceline explore` does. By default it stops at 10,000, or after 60 s. */
export async function explore(options: ExploreOptions): Promise<CampaignReport> {
  const { out, graph } = options;
  if (graph !== undefined) formatOfFile(graph);
  const writeIndex = indexWriter(out, campaignIndex, (state) => causesFound(state).length);
  return conductCampaign(options, {
    ofFinding: findingPictures,
    onState: (state) => writeIndex(state, true),
    atEnd: (state, first) => {
      writeIndex(state, false);
      if (graph !== undefined) writeCampaignGraph(graph, state, first);
    },
  });
}

export interface AuditOptions extends MachineOptions, Pick<CodeGeneratorOptions, "lowering">, SearchOptions {
  readonly onProgress?: (progress: { checked: number; weakenings: readonly WeakeningReport[] }) => void;
}

/** Weakens each barrier of a lowering in turn, as `fenceline audit` does. By default it stops at 5,000 programs, or after 60 s. */
export async function audit(options: AuditOptions): Promise<AuditReport> {
  const { seed, runs, time, signal, onProgress } = options;
  requireLimits(options);
  const config = configOf(options);
  if (config.loweringSource.kind !== "table") throw new InputError(undefined, "only a table can be audited");
  return runAudit({
    config,
    lowering: config.loweringSource.lowering,
    generator: generatorConfigFor(config, seed),
    until: runs || time ? { runs, seconds: time } : { runs: 5000, seconds: 60 },
    signal,
    onProgress: (checked, weakenings) => onProgress?.({ checked, weakenings }),
  });
}
