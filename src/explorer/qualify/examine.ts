/** Checks cells whose functions have been compiled. */
import type { SourceText } from "../../syntax/diagnostic.js";
import type { Module } from "../../syntax/ir.js";
import type { Program } from "../../syntax/program.js";
import { standardLowering } from "../../targets/codegen/lowering.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import type { Hardware } from "../../targets/contract/target.js";
import type { CheckConfig, CodeGenerator } from "../check/config.js";
import { loweringOfAbi, signatureInC } from "../harness/abi.js";
import { checkFunctions, type FunctionResult } from "../harness/each-function.js";
import type { Session } from "../harness/session.js";
import { type Cell, type CellFunction, type Convention, operationOf } from "./cell.js";

export interface Examiner extends Pick<CheckConfig, "model" | "limits">, Session {
  readonly by: CodeGenerator;
  readonly hardware: Hardware;
  /** By default the table of the machine's ABI. */
  readonly partner?: Lowering;
}

/** A C compiler's float ABI is its own to choose. */
export const conventionOf = ({ by, hardware }: Pick<Examiner, "by" | "hardware">): Convention => ({
  hardware,
  passesFloats: by.kind !== "cc",
});

export const partnerOf = ({ by, hardware }: Pick<Examiner, "by" | "hardware">): Lowering =>
  by.kind === "table" ? standardLowering(hardware) : loweringOfAbi(hardware);

export const affectedBy = (cell: Cell): string => [operationOf(cell), cell.type].filter(Boolean).join(" ");

export function programOf(functions: readonly CellFunction[]): Program {
  const module: Module = {
    globals: functions.flatMap((found) => found.module.globals),
    functions: functions.map(({ definition }) => definition),
  };
  return { module, threads: [], language: "ir" };
}

/** `assembly` may hold other functions too. */
export function examine(
  examiner: Examiner,
  functions: readonly CellFunction[],
  assembly: SourceText,
): Generator<FunctionResult> {
  const { by, hardware, partner = partnerOf(examiner) } = examiner;
  const paired = new Set(
    functions.filter(({ cell }) => cell.use === "kept flag").map(({ definition }) => definition.name),
  );
  return checkFunctions({
    ...examiner,
    partner,
    program: programOf(functions),
    isFixed: true,
    lower: () => [assembly],
    signatureOf: by.kind === "cc" ? (definition) => signatureInC(definition, hardware, true) : undefined,
    // Each of the two operations has a cell of its own.
    skipsOrder: ({ name }) => paired.has(name),
  });
}
