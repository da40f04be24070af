import { quoted, splitMnemonic } from "../../syntax/assembly/statements.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { nothing, type Processor, type Run, unknownInstruction } from "../loader/decoder.js";
import { cacheControls } from "./caches.js";
import { memoryFamilies } from "./memory.js";
import { GpuLine } from "./operands.js";
import { chipOf } from "./processors.js";
import { decodeWait, hints, scalarFamilies } from "./scalar.js";
import { vectorFamilies } from "./vector.js";

const families = [...cacheControls, ...memoryFamilies, ...vectorFamilies, ...scalarFamilies];

function decodeLine(line: GpuLine): Run {
  const run = line.decode(families) ?? unknownInstruction(line.mnemonic);
  for (const name of line.modifiers.keys()) throw notModelled(`the modifier ${quoted(name)} of ${line.mnemonic}`);
  return run;
}

/** Both halves read before either writes. */
function decodeDual(halves: readonly string[], processor: Processor): Run {
  const lines = halves.map((half) => new GpuLine(half.trim().replace(/^v_dual_/i, "v_"), processor));
  const [first, second] = lines.map(decodeLine);
  const register = lines[0].halves(0).first >> 1;
  return (thread) => {
    const before = thread.get(register);
    first(thread);
    const after = thread.get(register);
    thread.set(register, before);
    second(thread);
    thread.set(register, after);
  };
}

export function decode(text: string, processor: Processor): Run {
  if (hints.test(text)) return nothing;
  const [mnemonic, rest] = splitMnemonic(text);
  if (mnemonic === "s_waitcnt") return decodeWait(rest, chipOf(processor.features));
  const halves = text.split("::");
  return halves.length === 2 ? decodeDual(halves, processor) : decodeLine(new GpuLine(text, processor));
}
