/** `fenceline audit FILE` */
import { problemText } from "../../explorer/check/report.js";
import { writeAtomically } from "../../explorer/node/files.js";
import { auditOrders, type OrderAudit, type OrderChange } from "../../explorer/orders/node/audit.js";
import { Exit } from "../exit.js";
import { machineOptionsOf, programAt } from "../library-options.js";
import type { Options } from "../options.js";
import { count, print, printJson, progress, write } from "../print/output.js";

const changeText = ({ at, from, to, of }: OrderChange): string =>
  `${at}: the ${of === "failure" ? "order of the failure" : of} ${to === "none" ? `(${from}) can go` : `goes from ${from} to ${to}`}`;

function conclusionOf({ verdict, reason, changes, trials, undecided }: OrderAudit): string {
  if (verdict === "inconclusive") return `inconclusive: ${reason}`;
  const checked = `${count(trials, "variant")} searched${undecided > 0 ? `, ${undecided} of them with no answer` : ""}`;
  if (verdict !== "Ok")
    return `broken, ${reason ? `and ${reason}` : `and sound with ${count(changes.length, "change")}`} (${checked})`;
  return `sound, and ${changes.length > 0 ? `still sound with ${count(changes.length, "change")}` : "no order could be weakened"} (${checked})`;
}

export function auditFile(file: string, options: Options): Exit {
  const onTrial = (trials: number): void => progress(`variant ${trials}`);
  const audit = auditOrders(programAt(file, options), {
    ...machineOptionsOf(options),
    reuseHeap: options.reuseHeap,
    onTrial,
  });
  const { changes, problems, verdict, ...rest } = audit;
  if (options.patch) writeAtomically(options.patch, audit.patch);
  if (options.json) {
    for (const change of changes) printJson(change);
    printJson({ verdict, ...rest });
  } else {
    for (const problem of problems) print(`${problemText(problem)}\n`);
    for (const change of changes) print(changeText(change));
    if (audit.patch && !options.patch) write(`\n${audit.patch}\n`);
    print(`${file}: ${conclusionOf(audit)}`);
  }
  return verdict === "inconclusive" ? Exit.inconclusive : verdict === "Ok" ? Exit.ok : Exit.violation;
}
