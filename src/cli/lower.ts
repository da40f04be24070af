/** `fenceline lower` */
import { translatorOf } from "../explorer/node/translator.js";
import { InputError } from "../syntax/diagnostic.js";
import { Exit } from "./exit.js";
import { readInput } from "./input.js";
import type { Options } from "./options.js";
import { write } from "./output.js";
import { subjectOf } from "./subject.js";

export async function lower([file]: string[], options: Options): Promise<Exit> {
  if (options.mix)
    throw new InputError(undefined, "a mix has many lowerings of one program", { help: "use fenceline check --mix" });
  const input = readInput(file, options);
  const lowered = translatorOf(await subjectOf(options, input)).lower([{ program: input.program }])[0]();
  write(lowered.kind === "ir" ? (lowered.program.source?.text ?? "") : lowered.sources[0].text);
  return Exit.ok;
}
