/** The entry of a worker thread of `fenceline run --jobs`. */
import type { Options } from "./options.js";
import { type FileResult, runFile } from "./run-file.js";

export default async function runFiles({
  files,
  options,
}: {
  files: string[];
  options: Options;
}): Promise<FileResult[]> {
  const results: FileResult[] = [];
  for (const file of files) results.push(await runFile(file, options));
  return results;
}
