import type { Finding } from "../explorer/campaign/finding.js";

/** The files of a finding's folder that are derived from it, by name. */
export async function findingExtras(_finding: Finding): Promise<Record<string, string>> {
  return {};
}
