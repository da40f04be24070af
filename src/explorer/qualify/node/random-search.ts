/** The last part of a qualification, for faults that need two operations side by side. */
import { readIr } from "../../../syntax/llvm/read.js";
import { nameOfHardware } from "../../../targets/hardware.js";
import type { Finding } from "../../campaign/finding.js";
import { type CampaignOptions, searchConfig } from "../../node/campaign.js";
import { atomicsIn } from "../crash.js";
import { causeOfCrash } from "../root-cause.js";
import type { Sighting } from "../rows.js";
import { type Filed, filedCrashes, filedFinding } from "./campaign-filing.js";
import type { Configuration } from "./configurations.js";
import type { TargetPlan } from "./plan.js";

/** The default machine at its first two levels or selectors, and the last machine that the target lists. */
export function slicesOf({ configurations }: TargetPlan): Configuration[] {
  const [first] = configurations;
  const second = configurations.findIndex(
    ({ hardware }, i) => i > 0 && nameOfHardware(hardware) === nameOfHardware(first.hardware),
  );
  return [...new Set(second < 0 ? [first] : [first, configurations[second], configurations[second - 1]])];
}

/** `known` are the root causes so far. A program with an operation that one of them affects shows nothing new. */
export async function searchSlice(
  configuration: Configuration,
  options: CampaignOptions,
  known: readonly Sighting[],
): Promise<{ checked: number; found: (Filed & { readonly finding?: Finding })[] }> {
  const here = known.filter(({ configurations }) => configurations.includes(configuration.name));
  const { state, findings } = await searchConfig(configuration.config, options);
  const isKnown = ({ root, program }: Finding): boolean => {
    const suspects = root ? [root.operation] : atomicsIn(readIr({ file: "program.ll", text: program }));
    const isWrong = ({ kind }: Sighting): boolean => kind === "order" || kind === "value";
    return here.some((other) => isWrong(other) && suspects.some((operation) => other.operations.includes(operation)));
  };
  const tallies = state.tallies.filter(({ cause }) => !here.some(({ what }) => what === causeOfCrash(cause).what));
  return {
    checked: state.checked,
    found: [
      ...findings
        .filter((finding) => !isKnown(finding))
        .map((finding) => ({ ...filedFinding(configuration, finding), finding })),
      ...(options.signal?.aborted ? [] : filedCrashes(configuration, tallies)),
    ],
  };
}
