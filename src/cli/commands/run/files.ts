/** Runs files of any kind for `fenceline run`, on this thread. */

import type { Options } from "../../options.js";
import { type FileResult, failureOf } from "./file-result.js";
import { prepareLitmusFiles } from "./litmus.js";

const testsInGroup = 16;
const isProgram = (file: string): boolean => /\.(ll|c)$/i.test(file);

async function runProgram(file: string, options: Options): Promise<FileResult> {
  try {
    return await (await import("./program.js")).runProgramFile(file, options);
  } catch (error) {
    return failureOf(file, error, options);
  }
}

/** `show` gets the results in order. It may ask for a pause. */
export async function runFiles(
  files: readonly string[],
  options: Options,
  show: (result: FileResult) => Promise<void> | undefined,
): Promise<void> {
  for (let start = 0; start < files.length; start += testsInGroup) {
    const group = files.slice(start, start + testsInGroup);
    const tests = await prepareLitmusFiles(
      group.filter((file) => !isProgram(file)),
      options,
    );
    for (const file of group) {
      const explore = isProgram(file) ? undefined : tests.shift();
      const pause = show(explore ? explore() : await runProgram(file, options));
      if (pause) await pause;
    }
  }
}
