/** From PTX to something that runs. */

import { Annotation } from "../../semantics/program/event.js";
import { stackTop } from "../../semantics/program/image.js";
import type { Platform } from "../../semantics/program/thread.js";
import { constant, garbage } from "../../semantics/values/value.js";
import type { Loaded, LoadRequest } from "../contract/target.js";
import { isWorthKeeping, kept, reloaded } from "../reloading.js";
import { threadStarts } from "../thread-starts.js";
import { setParameters } from "./control.js";
import { barrierCount } from "./frames.js";
import { PtxModule } from "./module.js";
import { ptxMemory } from "./ordering.js";
import { readPtx } from "./statements.js";

function instantiate(module: PtxModule, request: LoadRequest): Loaded {
  const { code, labels, functions, sharedOffsets } = module;
  for (const [name, offset] of request.workgroupOffsets ?? []) sharedOffsets.set(name, offset);
  const enter: Platform["enter"] = (thread, entry, values) => {
    const callee = functions.get(entry) ?? thread.trap("it starts in something that is no function");
    thread.set(barrierCount, constant(32, 0));
    setParameters(thread, callee, values, constant(64, stackTop(thread.index)));
    thread.jump(entry);
  };
  const unset = garbage(64);
  return {
    code,
    labels,
    image: module.image.copy(),
    threads: threadStarts(request, labels, enter, "a function starts with .func or .entry"),
    platform: { pointerBits: 64, access: () => ({ read: Annotation.atomic, write: Annotation.atomic }), enter },
    memorySystem: ptxMemory,
    initialRegister: () => unset,
    placement: request.placement,
  };
}

export function ptxLoader(): (request: LoadRequest) => Loaded {
  const read = kept(readPtx);
  const moduleFor = reloaded(
    ({ sources, externals }) =>
      new PtxModule(
        sources.map((source) => read(source, isWorthKeeping([source]))),
        externals,
      ),
  );
  return (request) => instantiate(moduleFor(request), request);
}
