/** A violation's explanation in a few lines of text, as a terminal and a report show it. */
import type { Comparison, Violation } from "../check/compare.js";
import { placeOf } from "../check/interleaving.js";
import type { Lowered } from "../check/lowered.js";
import { writtenText } from "./explanation.js";
import { originsOf } from "./origins.js";
import { explainViolation } from "./violation.js";

/** What happens, which instruction is to blame and which IR operation it comes from, and the rule that it breaks. */
export function summaryOf(
  { comparison, lowered }: { readonly comparison: Comparison; readonly lowered: Lowered },
  violation: Violation = comparison.violations[0],
): string {
  // A violation that no run shows, such as a global that is gone, has its whole cause in its own text.
  if (violation.witness.paths.length === 0) return "";
  const origins = originsOf(comparison, lowered);
  const { sentence, blame, rule, execution } = explainViolation(comparison, violation, origins);
  const { within } = origins.match(violation.witness.paths);
  const culprits = (blame?.events ?? []).map((id) => {
    const [made, origin] = [execution.events[id], within[id]].map((node) => {
      const instruction = node?.event.instruction;
      const place = instruction && placeOf(instruction);
      return instruction && `\`${writtenText(instruction)}\`${place ? ` (${place})` : ""}`;
    });
    return `To blame: ${made}${origin ? `, which comes from ${origin}` : ""}.`;
  });
  return [sentence, blame?.says, ...new Set(culprits), rule && `The rule (${rule.name}): ${rule.says}.`]
    .filter(Boolean)
    .join("\n");
}
