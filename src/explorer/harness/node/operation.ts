/** Checks one sequence of instructions against the one operation that it stands for. */

import { InputError } from "../../../syntax/diagnostic.js";
import { hardwareOf, machineOfLowering, nameOfHardware } from "../../../targets/hardware.js";
import { asFunction } from "../../../targets/loader/sequence.js";
import { givenCode } from "../../check/node/given-code.js";
import { loweringNamed } from "../../check/node/resolve.js";
import {
  type LoweringOptions,
  type MachineOptions,
  machineOfOptions,
  namesTarget,
  settingsOf,
} from "../../check/options.js";
import { loweringOfAbi } from "../abi.js";
import { checkFunctions } from "../each-function.js";
import type { Examined } from "../examination.js";
import { readOperation, readRoles, sequenceName, sequencesOf, targetOfRoles } from "../operation.js";
import type { FunctionGroup } from "../report.js";
import { newSession } from "./session.js";

/** The first file of `asm` has the sequence. `lowering` is the table of the threads round it. */
export interface OperationOptions extends MachineOptions, Pick<LoweringOptions, "asm" | "lowering"> {
  /** The role of each register, such as `address=x17,value=w2,result=w0,scratch=w16`. */
  readonly regs?: string;
}

export async function checkSequence(
  text: string,
  options: OperationOptions,
): Promise<FunctionGroup & { result: Examined }> {
  if (options.asm === undefined) throw new InputError(undefined, "--op needs --asm, the file with the sequence");
  const operation = readOperation(text);
  const roles = readRoles(options.regs ?? "", operation);
  const asked = machineOfOptions(options);
  const isNamed = namesTarget(asked);
  const named = options.lowering && loweringNamed(options.lowering, isNamed ? asked : undefined);
  const hardware = hardwareOf(
    named ? machineOfLowering(named, asked) : isNamed ? asked : { ...asked, target: targetOfRoles(roles) },
  );
  const { model, limits } = settingsOf(options);
  const [sequence, ...libraries] = givenCode(options.asm, hardware).sources;
  // A pipe whose first command failed gives nothing. Only a fence can be made of no instruction.
  if (sequence.text.trim() === "" && operation.kind !== "fence")
    throw new InputError(undefined, `${sequence.file} is empty`);
  const sources = [asFunction(sequence, sequenceName), ...libraries];
  const session = await newSession();
  const results = sequencesOf(operation, roles, hardware).flatMap(({ program, registers }) =>
    [
      ...checkFunctions({
        program,
        hardware,
        partner: named || loweringOfAbi(hardware),
        lower: () => sources,
        adapt: (executable) =>
          hardware.target.sequences?.run(executable, sequenceName, registers, hardware) ?? executable,
        isFixed: true,
        ...session,
        model,
        limits,
      }),
    ].map((result) => {
      if ("error" in result) throw result.error;
      return { ...result, name: text.trim() };
    }),
  );
  const withVerdict = (verdict: string): Examined | undefined => results.find((found) => found.verdict === verdict);
  const result =
    withVerdict("violated") ?? withVerdict("inconclusive") ?? results.find(({ isProved }) => !isProved) ?? results[0];
  return { result, machine: nameOfHardware(hardware), by: sequence.file, flags: [], limits };
}
