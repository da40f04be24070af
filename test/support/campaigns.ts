import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Two faults, so that a campaign has several findings to get in the same order. */
export const twoFaults = `fenceline-lowering 1
target: aarch64

load acquire:
  ldr{size} {result}, [{address}]

fence release:
  dmb ishst
`;

/** All that a campaign found and counted. */
export function accountOf({ checked, refused, coverage, findings }) {
  const programs = findings.map(({ path }) => readFileSync(join(path, "program.ll"), "utf8"));
  return { checked, refused, coverage, programs, findings: findings.map(({ cause, count }) => ({ cause, count })) };
}

export const programsIn = (out) => JSON.parse(readFileSync(join(out, "campaign.json"), "utf8")).programs;
