/** `fenceline check --op` */
import { loweringOfAbi } from "../explorer/harness/abi.js";
import { checkFunctions } from "../explorer/harness/each-function.js";
import { readOperation, readRoles, sequenceName, sequencesOf, targetOfRoles } from "../explorer/harness/operation.js";
import { readSource } from "../explorer/node/files.js";
import { irModelNamed } from "../semantics/ir/models.js";
import { InputError } from "../syntax/diagnostic.js";
import { hardwareOf, machineOfLowering, nameOfHardware } from "../targets/hardware.js";
import { asFunction } from "../targets/loader/sequence.js";
import type { Exit } from "./exit.js";
import { machineOfOptions } from "./input.js";
import { limitsOf, type Options } from "./options.js";
import { FunctionVerdicts } from "./print/functions.js";
import { print, verdictText } from "./print/output.js";
import { loweringNamed } from "./subject.js";

export async function checkOperation(text: string, options: Options): Promise<Exit> {
  const [file, ...libraries] = options.asm ?? [];
  if (!file) throw new InputError(undefined, "--op needs --asm, the file with the sequence");
  const operation = readOperation(text);
  const roles = readRoles(options.regs ?? "", operation);
  const asked = machineOfOptions(options);
  const isNamed = asked.target !== undefined || asked.triple !== undefined;
  const named = options.lowering && (await loweringNamed(options.lowering, isNamed ? asked : undefined));
  const hardware = hardwareOf(
    named ? machineOfLowering(named, asked) : isNamed ? asked : { ...asked, target: targetOfRoles(roles) },
  );
  const limits = limitsOf(options);
  const sources = [
    asFunction(readSource(file, limits), sequenceName),
    ...libraries.map((library) => readSource(library, limits)),
  ];
  const results = sequencesOf(operation, roles, hardware).flatMap(({ program, registers }) =>
    [
      ...checkFunctions({
        program,
        hardware,
        partner: named || loweringOfAbi(hardware),
        lower: () => sources,
        adapt: (executable) =>
          hardware.target.sequences?.run(executable, sequenceName, registers, hardware) ?? executable,
        model: irModelNamed(options.model),
        limits,
      }),
    ].map((result) => {
      if ("error" in result) throw result.error;
      return { ...result, name: text.trim() };
    }),
  );
  const withVerdict = (verdict: string): (typeof results)[number] | undefined =>
    results.find(({ comparison }) => comparison.verdict === verdict);
  const verdicts = new FunctionVerdicts(file, options);
  const deciding = withVerdict("violated") ?? withVerdict("inconclusive") ?? results[0];
  verdicts.judge(deciding, file);
  if (!options.json) print(`${file}: ${verdictText(deciding.comparison.verdict)} on ${nameOfHardware(hardware)}`);
  return verdicts.finish();
}
