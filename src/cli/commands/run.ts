/** `fenceline run` */
import { inputsAt } from "../../explorer/node/files.js";
import { InputError } from "../../syntax/diagnostic.js";
import { Exit, worstOf } from "../exit.js";
import type { Options } from "../options.js";
import { drained, warn, write } from "../print/output.js";
import type { FileResult } from "./run/file-result.js";
import { runFiles } from "./run/files.js";

/** Output is gathered up to this size, since a write for each small test would cost more than the test. */
const bufferSize = 1 << 16;

export async function run(paths: string[], options: Options): Promise<Exit> {
  const files = paths.flatMap((path) => inputsAt(path));
  if (files.length === 0) throw new InputError(undefined, `there is no .litmus, .ll or .c file in ${paths.join(", ")}`);
  if (files.length > 1 && (options.graph || options.why))
    throw new InputError(
      undefined,
      `${options.graph ? "--graph" : "--why"} takes one file, and there are ${files.length}`,
    );
  if (files.length > 1 || !/\.litmus$/i.test(String(paths[0])))
    (await import("../../explorer/node/tuning.js")).tuneFor("tests");
  let exit: Exit = Exit.ok;
  let buffer = "";
  let lastWrite = Date.now();
  const flush = async (messages: readonly string[] = []): Promise<void> => {
    write(buffer);
    buffer = "";
    await drained();
    for (const message of messages) warn(message);
    lastWrite = Date.now();
  };
  const show = ({ output, messages, code }: FileResult): Promise<void> | undefined => {
    buffer += output;
    exit = worstOf(exit, code);
    return messages.length > 0 || buffer.length > bufferSize || Date.now() - lastWrite > 100
      ? flush(messages)
      : undefined;
  };
  if ((options.jobs ?? 1) > 1 && files.length > 1) {
    const { runInParallel } = await import("./run/parallel.js");
    for await (const result of runInParallel(files, options)) await show(result);
  } else await runFiles(files, { ...options, isOneFile: files.length === 1 }, show);
  await flush();
  return exit;
}
