/** `fenceline worker` */
import { once } from "node:events";
import { compilersOf } from "../../explorer/check/node/resolve.js";
import { serveQueue } from "../../explorer/node/queue.js";
import { Exit } from "../exit.js";
import { untilInterrupted } from "../interruption.js";
import { loweringOptionsOf } from "../library-options.js";
import type { Options } from "../options.js";
import { warn } from "../print/output.js";

export async function worker(_: string[], options: Options): Promise<Exit> {
  const compilers = compilersOf(await loweringOptionsOf(options));
  return untilInterrupted(async (signal) => {
    const stop = await serveQueue(options.queue ?? "", compilers, options.jobs ?? 1, warn);
    warn("The worker is ready.");
    if (!signal.aborted) await once(signal, "abort");
    await stop();
    return Exit.ok;
  });
}
