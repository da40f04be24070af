/** Runs files of any kind for `fenceline run`, on this thread. */

import { decoded, type FileBytes, readBytes, standardInput } from "../../../explorer/node/files.js";
import type { CatModel } from "../../../semantics/cat/model.js";
import { architectures } from "../../../syntax/litmus/test.js";
import { limitsOf, type Options } from "../../options.js";
import { type FileResult, failureOf } from "./file-result.js";
import { prepareLitmusFiles } from "./litmus.js";
import { catModelOf } from "./model.js";

const testsInGroup = 16;
const isLitmus = (file: string): boolean => !/\.(ll|bc|c|cpp|cc|cxx|rs)$|^-$/i.test(file);

async function runProgram(
  file: string,
  options: Options,
  model: CatModel | undefined,
  given?: FileBytes,
): Promise<FileResult> {
  try {
    return await (await import("./program.js")).runProgramFile(given ?? file, options, model);
  } catch (error) {
    return failureOf(file, error, options);
  }
}

/** The standard input has no name to tell by, but a litmus test starts with its architecture. */
async function runStandardInput(options: Options, model: CatModel | undefined): Promise<FileResult> {
  const given = readBytes("-", limitsOf(options));
  const source = decoded(standardInput, given.bytes);
  if (!new RegExp(`^\\s*(?:\\(\\*|(?:${architectures.join("|")})\\s)`, "i").test(source.text))
    return runProgram(standardInput, options, model, given);
  const [explore] = await prepareLitmusFiles([standardInput], options, model, () => source);
  return explore();
}

/** `show` gets the results in order. It may ask for a pause. */
export async function runFiles(
  files: readonly string[],
  options: Options,
  show: (result: FileResult) => Promise<void> | undefined,
): Promise<void> {
  const model = await catModelOf(options);
  for (let start = 0; start < files.length; start += testsInGroup) {
    const group = files.slice(start, start + testsInGroup);
    const tests = await prepareLitmusFiles(group.filter(isLitmus), options, model);
    for (const file of group) {
      const explore = isLitmus(file) ? tests.shift() : undefined;
      const pause = show(
        explore
          ? explore()
          : await (file === "-" ? runStandardInput(options, model) : runProgram(file, options, model)),
      );
      if (pause) await pause;
    }
  }
}
