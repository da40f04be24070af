/** `fenceline run --jobs`: files go to worker threads in small groups, and their results come back in order. */
import { Tinypool } from "tinypool";
import type { Options } from "../../options.js";
import type { FileResult } from "./file-result.js";

export async function* runInParallel(files: readonly string[], options: Options): AsyncGenerator<FileResult> {
  const jobs = options.jobs ?? 1;
  const pool = new Tinypool({
    filename: new URL("./run-worker.js", import.meta.url).href,
    minThreads: jobs,
    maxThreads: jobs,
  });
  const size = Math.min(64, Math.ceil(files.length / (4 * jobs)));
  try {
    const groups = Array.from(
      { length: Math.ceil(files.length / size) },
      (_, i): Promise<FileResult[]> => pool.run({ files: files.slice(i * size, (i + 1) * size), options }),
    );
    for (const group of groups) yield* await group;
  } finally {
    await pool.destroy();
  }
}
