/** `fenceline lower` */
import { parse } from "node:path";
import { checkProgram, lowerText } from "../../explorer/check/node/request.js";
import type { Checked } from "../../explorer/check/pipeline.js";
import { InputError } from "../../syntax/diagnostic.js";
import { Exit } from "../exit.js";
import { loweringOptionsOf, programAt } from "../library-options.js";
import type { Options } from "../options.js";
import { write } from "../print/output.js";

async function litmusText({ comparison, lowered, limits }: Checked, file: string): Promise<string> {
  if (lowered.kind === "ir")
    throw new InputError(undefined, "a litmus test is made of assembly, and this lowering is IR");
  const { litmusTestOf } = await import("../../explorer/litmus/export/export.js");
  return litmusTestOf(comparison, lowered.hardware, parse(file).name, limits);
}

export async function lower([file]: string[], options: Options): Promise<Exit> {
  if (options.op !== undefined) {
    if (file) throw new InputError(undefined, `--op stands for the program, so ${file} is one too many`);
    const { explainSequence } = await import("../../explorer/harness/node/barriers.js");
    const sequence = await explainSequence(options.op, await loweringOptionsOf(options));
    (await import("../print/sequence.js")).printSequence(options.op, sequence, options);
    return Exit.ok;
  }
  if (!file) throw new InputError(undefined, "there is no file to lower", { help: "give a .ll or .c file, or --op" });
  const isLitmus = options.format === "litmus";
  if (options.mix)
    throw new InputError(undefined, "a mix has many lowerings of one program", { help: "use fenceline check --mix" });
  if (options.asm && !isLitmus)
    throw new InputError(undefined, "--asm is already lowered", { help: "add --format litmus" });
  const [program, asked] = [programAt(file, options), await loweringOptionsOf(options)];
  write(isLitmus ? await litmusText(checkProgram(program, asked), file) : lowerText(program, asked));
  return Exit.ok;
}
