/** Flags become the library's options: words are split, and the files that they name are read. */
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { loadModel } from "../explorer/cat/node/model-files.js";
import { readProgramFile } from "../explorer/check/node/input.js";
import { isBuiltInLowering } from "../explorer/check/node/resolve.js";
import type { CodeGeneratorOptions, LoweringOptions, MachineOptions, ProgramText } from "../explorer/check/options.js";
import { type FileBytes, readBytes } from "../explorer/node/files.js";
import { wordsOf } from "../explorer/toolchain/words.js";
import { irModelNamed } from "../semantics/ir/models.js";
import { InputError } from "../syntax/diagnostic.js";
import type { Lowering } from "../targets/contract/lowering.js";
import { limitsOf, type Options } from "./options.js";

const wordsIn = (text: string | undefined): string[] | undefined => (text === undefined ? undefined : wordsOf(text));

export function programAt(file: string | FileBytes, options: Options): ProgramText {
  const threads = options.threads?.split(",").map((name) => name.trim());
  return readProgramFile(file, limitsOf(options), threads);
}

export function machineOptionsOf(options: Options): MachineOptions {
  const { target, triple, mcpu, mattr, clang, rustc, timeout } = options;
  const model = irModelNamed(options.model);
  return {
    target,
    triple,
    mcpu,
    mattr,
    model,
    targetModel:
      options.targetModel === undefined
        ? undefined
        : loadModel({ model: options.targetModel, include: options.I, variants: options.variant }),
    limits: limitsOf(options),
    clang,
    rustc,
    cflags: wordsIn(options.cflags),
    timeout,
  };
}

async function nameOrFile(name: string): Promise<string | Lowering> {
  const isFile = !isBuiltInLowering(name) && (existsSync(name) || /[./]/.test(name));
  return isFile ? (await import("../explorer/node/lowering-file.js")).loadLowering(name) : name;
}

/** A side of a mix is a lowering's name or file, an llc, or a C compiler's command. */
async function sideOf(text: string, level: readonly string[]): Promise<CodeGeneratorOptions> {
  const words = wordsOf(text);
  const [program = ""] = words;
  const isTable = isBuiltInLowering(program) || /\.(lowering|json|m?js|m?ts)$/.test(program);
  if (!isTable && /^llc\b/.test(basename(program))) return { llc: [...words, ...level] };
  if (!isTable && (/clang|cc|\+\+/.test(basename(program)) || words.length > 1)) return { cc: words };
  return { lowering: await nameOrFile(program) };
}

async function mixOf(text: string, level: readonly string[]): Promise<LoweringOptions["mix"]> {
  // A comma before a sign belongs to a list of features.
  const sides = text.split(/,(?![+-])/);
  if (sides.length !== 2 || sides.some((side) => side.trim() === ""))
    throw new InputError(undefined, "--mix takes two lowerings or compilers, parted by a comma");
  return [await sideOf(sides[0], level), await sideOf(sides[1], level)];
}

export async function loweringOptionsOf(options: Options): Promise<LoweringOptions> {
  const { llc, cc, mix, opt, passes, asm, against } = options;
  const hasHarness = options.eachFunction || options.op !== undefined;
  if (options.lowering && (llc || cc) && !hasHarness) {
    throw new InputError(undefined, "--lowering and a compiler are two sources of lowering", {
      help: "give one, or both to --mix",
    });
  }
  const lowering = (asm || opt) && !hasHarness ? undefined : options.lowering;
  const level = options.O ? [`-O${options.O}`] : [];
  return {
    ...machineOptionsOf(options),
    lowering: lowering ? await nameOrFile(lowering) : undefined,
    llc: llc ? [llc, ...level] : undefined,
    llcFlags: wordsIn(options.llcFlags),
    cc: cc ? wordsOf(cc) : undefined,
    mix: mix ? await mixOf(mix, level) : undefined,
    opt,
    passes,
    asm: asm?.map((file) => readBytes(file, limitsOf(options))),
    against: against ? programAt(against, options) : undefined,
  };
}
