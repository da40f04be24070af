/** `fenceline lower` */
import { parse } from "node:path";
import { translatorOf } from "../../explorer/node/translator.js";
import { InputError } from "../../syntax/diagnostic.js";
import { Exit } from "../exit.js";
import { type Input, readInput } from "../input.js";
import { limitsOf, type Options } from "../options.js";
import { write } from "../print/output.js";
import { configOf } from "../subject.js";

async function litmusText(input: Input, options: Options): Promise<string> {
  const [{ checkInput }, { litmusTestOf }] = await Promise.all([
    import("../check-input.js"),
    import("../../explorer/litmus/export/export.js"),
  ]);
  const { comparison, lowered } = await checkInput(input, options);
  if (lowered.kind === "ir")
    throw new InputError(undefined, "a litmus test is made of assembly, and this lowering is IR");
  return litmusTestOf(comparison, lowered.hardware, parse(input.source.file).name, limitsOf(options));
}

export async function lower([file]: string[], options: Options): Promise<Exit> {
  if (options.mix)
    throw new InputError(undefined, "a mix has many lowerings of one program", { help: "use fenceline check --mix" });
  const input = readInput(file, options);
  if (options.format === "litmus") {
    write(await litmusText(input, options));
    return Exit.ok;
  }
  if (options.asm) throw new InputError(undefined, "--asm is already lowered", { help: "add --format litmus" });
  const lowered = translatorOf(await configOf(options, input)).lower([{ program: input.program }])[0]();
  write(lowered.kind === "ir" ? (lowered.program.source?.text ?? "") : lowered.sources[0].text);
  return Exit.ok;
}
