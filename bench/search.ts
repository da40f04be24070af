/** Runs the search against one lowering or mix, in this process. The benchmark and the tests share it. */
import type { Finding } from "../src/explorer/campaign/finding.js";
import { inlineExecutor } from "../src/explorer/campaign/inline.js";
import { runCampaign } from "../src/explorer/campaign/life-cycle.js";
import { type CampaignState, initialState } from "../src/explorer/campaign/state.js";
import type { CheckConfig } from "../src/explorer/check/config.js";
import { generatorConfigFor } from "../src/explorer/node/generator-config.js";
import { translatorOf } from "../src/explorer/node/translator.js";
import { irModelNamed } from "../src/semantics/ir/models.js";
import { defaultLimits } from "../src/syntax/limits.js";
import type { Lowering } from "../src/targets/contract/lowering.js";
import { machineOfLowering } from "../src/targets/hardware.js";

export function configOf([first, second]: readonly Lowering[], model?: string): CheckConfig {
  const table = (lowering: Lowering) => ({ kind: "table", lowering }) as const;
  return {
    machine: second ? machineOfLowering(second, machineOfLowering(first)) : machineOfLowering(first),
    loweringSource: second ? { kind: "mix", sides: [table(first), table(second)] } : table(first),
    model: irModelNamed(model),
    limits: defaultLimits,
  };
}

/** It ends at the limit, or at the first finding of at most `size` operations. `smallest` is the least that it met. */
export async function searchFor(
  config: CheckConfig,
  seed: number,
  until: CampaignState["until"],
  size = Number.POSITIVE_INFINITY,
): Promise<{ state: CampaignState; smallest?: Finding; seconds: number }> {
  const start = performance.now();
  const found = new AbortController();
  let smallest: Finding | undefined;
  const { state } = await runCampaign({
    state: { ...initialState(config, generatorConfigFor(config, seed)), until },
    executor: inlineExecutor(config, translatorOf(config)),
    signal: found.signal,
    onFinding: (finding) => {
      if (finding.operations < (smallest?.operations ?? Number.POSITIVE_INFINITY)) smallest = finding;
      if (finding.operations <= size) found.abort();
    },
  });
  return { state, smallest, seconds: (performance.now() - start) / 1000 };
}
