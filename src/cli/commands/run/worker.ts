/** The entry of a worker thread of `fenceline run --jobs`. */

import type { Options } from "../../options.js";
import type { FileResult } from "./file-result.js";
import { runFiles } from "./files.js";

export default async function run({ files, options }: { files: string[]; options: Options }): Promise<FileResult[]> {
  const results: FileResult[] = [];
  await runFiles(files, options, (result) => void results.push(result));
  return results;
}
