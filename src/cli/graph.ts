/** `--graph FILE` */
import type { Finding } from "../explorer/campaign/finding.js";
import type { Ledger } from "../explorer/campaign/ledger.js";
import type { Lowered } from "../explorer/check.js";
import type { Comparison } from "../explorer/compare.js";
import { notModelled } from "../syntax/diagnostic.js";

export function writeCheckGraph(file: string, _comparison: Comparison, _lowered: Lowered, _by: string): void {
  throw notModelled(`the graph ${file}`);
}

export function writeCampaignGraphs(
  _out: string,
  _ledger: Ledger,
  _first: Finding | undefined,
  file: string | undefined,
): void {
  if (file) throw notModelled(`the graph ${file}`);
}
