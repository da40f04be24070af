/** `fenceline audit` */
import { audit } from "../../library/campaigns.js";
import { type Exit, exitOfVerdict } from "../exit.js";
import { untilInterrupted } from "../interruption.js";
import { loweringOptionsOf } from "../library-options.js";
import type { Options } from "../options.js";
import { printAudit, showAuditProgress } from "../print/audit.js";

export async function auditCommand([file]: string[], options: Options): Promise<Exit> {
  if (file !== undefined) return (await import("./audit-orders.js")).auditFile(file, options);
  const { seed, runs, time } = options;
  const asked = { ...(await loweringOptionsOf(options)), seed, runs, time, onProgress: showAuditProgress };
  const report = await untilInterrupted((signal) => audit({ ...asked, signal }));
  printAudit(report, options);
  return exitOfVerdict[report.verdict];
}
