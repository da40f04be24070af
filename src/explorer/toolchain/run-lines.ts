/** The llc commands in the `RUN:` lines of a lit test, as options. */
import { parse } from "shell-quote";
import { joinFeatures } from "../../targets/hardware.js";
import { targets } from "../../targets/registry.js";
import type { CompilerOptions } from "../check/options.js";
import { readLlcFlags } from "./flags.js";

/** Flags that name a file, make llc check or report on itself, or make it print WebAssembly that no assembler takes. */
const irrelevant =
  /^(?:%s|-|-o=.*|--?verify-machineinstrs.*|--?debug(?:-only=.*)?|--?stats|--?filetype=asm|--?wasm-(?:keep-registers|disable-explicit-locals))$/;
/** With these llc writes no assembly. */
const stopsEarly = /^--?(?:stop-(?:after|before)|run-pass|passes|filetype=(?:obj|null))/;

/** These ask for code that is wrong between threads. */
const dropsSynchronisation =
  /(?<=^| )--?(?:thread-model[= ]single|amdgcn-skip-cache-invalidations(?:=1|=true)?)(?= |$)/;

/** The flags of a line that starts by compiling the file itself. */
function llcFlagsIn(line: string): string[] | undefined {
  const words: string[] = [];
  let skips = false;
  for (const word of parse(line, (name) => `$${name}`)) {
    const text = typeof word === "string" ? word : "pattern" in word ? word.pattern : undefined;
    const operator = typeof word === "object" && "op" in word && text === undefined ? word.op : undefined;
    if (text === undefined && !/^[<>]/.test(operator ?? "")) break;
    if (operator?.startsWith(">") && /^\d$/.test(words.at(-1) ?? "")) words.pop();
    if (text !== undefined && text !== "-o" && !skips) words.push(text);
    skips = text === undefined || text === "-o";
  }
  const [program = "", ...flags] = words;
  if (!/(^|\/)llc\b[^/]*$/.test(program) || flags.some((flag) => stopsEarly.test(flag))) return undefined;
  return flags.filter((flag) => !irrelevant.test(flag));
}

/** One set of options for each distinct llc command. The user's own flags come after a line's. Nothing, if all are passed over. */
export function optionsOfRunLines<Options extends CompilerOptions>(
  lines: readonly string[],
  options: Options,
  warn: (warning: string) => void,
): Options[] | undefined {
  const commands = new Map(
    lines
      .map(llcFlagsIn)
      .filter((flags) => flags !== undefined)
      .map((flags) => [flags.join(" "), flags]),
  );
  for (const command of commands.keys()) {
    const flag = dropsSynchronisation.exec(command)?.[0];
    if (!flag) continue;
    warn(`a RUN line with ${flag} is passed over, since it asks for code that does not synchronise`);
    commands.delete(command);
  }
  if (commands.size === 0 && lines.some((line) => /^\S*llc\b/.test(line.trim()))) return undefined;
  return [...commands.values()].map((flags) => {
    const { machine, level, rest } = readLlcFlags(flags);
    const isArchitecture = (flag: string): boolean => /^--?march=/.test(flag);
    const architecture = rest.find(isArchitecture)?.split("=")[1];
    return {
      ...options,
      exactMachine: true,
      triple:
        machine.triple ?? (architecture && (targets.find(({ march }) => march === architecture)?.name ?? architecture)),
      mcpu: options.mcpu ?? machine.cpu,
      mattr: joinFeatures(machine.features, options.mattr),
      llcFlags: [
        ...(level ? [level] : []),
        ...rest.filter((flag) => !isArchitecture(flag)),
        ...(options.llcFlags ?? []),
      ],
    };
  });
}
