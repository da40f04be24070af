/** The library. All that is exported here keeps working in every later release. */

export type { AuditReport } from "./explorer/campaign/audit.js";
export type { CampaignReport } from "./explorer/campaign/report.js";
export { loadModel, type ModelOptions } from "./explorer/cat/node/model-files.js";
export type { Outcome } from "./explorer/check/behaviour.js";
export type { Verdict } from "./explorer/check/compare.js";
export type { InterleavingStep } from "./explorer/check/interleaving.js";
export type { LoweringOptions, MachineOptions } from "./explorer/check/options.js";
export type { LoweringReport } from "./explorer/check/pipeline.js";
export type { CheckReport, ProblemReport, ViolationReport } from "./explorer/check/report.js";
export type { FunctionsOptions } from "./explorer/harness/node/functions.js";
export type { OperationOptions } from "./explorer/harness/node/operation.js";
export type { FunctionRefusal, FunctionReport } from "./explorer/harness/report.js";
export type { CampaignProgress } from "./explorer/node/campaign.js";
export { loadLowering } from "./explorer/node/lowering-file.js";
export {
  auditOrders,
  type OrderAudit,
  type OrderAuditOptions,
  type OrderChange,
} from "./explorer/orders/node/audit.js";
export type { QualifyOptions, QualifyProgress } from "./explorer/qualify/node/qualification.js";
export type { QualifyFinding, QualifyReport } from "./explorer/qualify/report.js";
export {
  type ArbitraryOptions,
  cyclePrograms,
  freeFormPrograms,
  programs,
  valuePrograms,
} from "./library/arbitraries.js";
export { type AuditOptions, audit, type ExploreOptions, explore } from "./library/campaigns.js";
export {
  checkFunctions,
  checkLowering,
  checkOperation,
  type Outcomes,
  type OutcomesOptions,
  outcomes,
} from "./library/checks.js";
export { type GraphFormat, type GraphOptions, renderGraph } from "./library/graphs.js";
export { type LitmusOptions, type LitmusReport, runLitmus } from "./library/litmus.js";
export {
  type BuildOptions,
  buildProgram,
  cProgram,
  irProgram,
  loadProgram,
  type Operation,
  type Program,
  type ProgramOptions,
} from "./library/program.js";
export { qualify } from "./library/qualify.js";
export type { ModelFiles } from "./syntax/cat/model-files.js";
export { InputError } from "./syntax/diagnostic.js";
export { defineLowering, type LoweringDefinition } from "./targets/codegen/user-lowering.js";
export type { Lowering } from "./targets/contract/lowering.js";
