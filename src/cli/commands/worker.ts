/** `fenceline worker` */
import { once } from "node:events";
import { serveQueue } from "../../explorer/node/queue.js";
import { versionOf } from "../../explorer/node/tools.js";
import { Exit } from "../exit.js";
import type { Options } from "../options.js";
import { warn } from "../print/output.js";
import { untilInterrupted } from "../search.js";
import { compilersOf } from "../subject.js";

export async function worker(_: string[], options: Options): Promise<Exit> {
  const compilers = await compilersOf(options);
  for (const compiler of compilers) versionOf(compiler.kind === "cc" ? compiler.command[0] : compiler.path);
  return untilInterrupted(async (signal) => {
    const stop = await serveQueue(options.queue ?? "", compilers, options.jobs ?? 1, warn);
    warn("The worker is ready.");
    if (!signal.aborted) await once(signal, "abort");
    await stop();
    return Exit.ok;
  });
}
