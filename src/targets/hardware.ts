/** From names and flags to the machine that a verdict is about. */
import { CatModel } from "../semantics/cat/model.js";
import { defaultPlatform, type Platform } from "../syntax/c/platform.js";
import type { ModelFiles } from "../syntax/cat/model-files.js";
import { InputError } from "../syntax/diagnostic.js";
import type { Lowering } from "./contract/lowering.js";
import type { Hardware } from "./contract/target.js";
import { findTarget, targetOfTriple } from "./registry.js";

/** A machine as a user names it. It is plain data, so that it can be saved and sent to a worker. */
export interface MachineChoice {
  readonly target?: string;
  readonly triple?: string;
  readonly cpu?: string;
  /** As `--mattr` has them: `+lse,-rcpc`. They add to the target's defaults. */
  readonly features?: string;
  /** Whether it has only what is named here, and not the target's default processor and features. */
  readonly isExact?: boolean;
  /** The widest float that is passed in a floating-point register, where a flag or an attribute says. */
  readonly floatBits?: number;
  /** A memory model in place of the target's own. */
  readonly model?: ModelFiles;
}

/** Only the last word on each feature is kept: llc does not fully undo `+a` by a later `-a`. */
export function joinFeatures(...lists: (string | undefined)[]): string | undefined {
  const flags = lists.flatMap((list) => list?.split(",") ?? []).filter(Boolean);
  const nameOf = (flag: string): string => flag.replace(/^[+-]/, "");
  return (
    flags.filter((flag, i) => !flags.slice(i + 1).some((later) => nameOf(later) === nameOf(flag))).join(",") ||
    undefined
  );
}

/** These leave a machine with no floating-point registers. */
const softFloat = /(?:^|,)(?:\+soft-float|-(?:fp-armv8|hard-float|fpregs|sse))(?:,|$)/;

/** `specific` where it speaks, else `general`. A triple or processor of another target does not carry over. */
export function overriding(general: MachineChoice, specific: MachineChoice): MachineChoice {
  const targetOf = ({ target, triple }: MachineChoice): string | undefined =>
    target ?? (triple && targetOfTriple(triple).name);
  const target = targetOf(specific);
  const isOther =
    target !== undefined &&
    (general.triple ? !findTarget(target).triples.test(general.triple) : (general.target ?? target) !== target);
  if (isOther) return specific;
  return {
    target: specific.target ?? general.target,
    triple: specific.triple ?? general.triple,
    cpu: specific.cpu ?? general.cpu,
    features: joinFeatures(general.features, specific.features),
    isExact: specific.isExact,
    floatBits: specific.floatBits ?? general.floatBits,
    model: specific.model ?? general.model,
  };
}

/** A machine with what a lowering needs, where the user has not said otherwise. */
export function machineOfLowering({ target, cpu, features }: Lowering, machine: MachineChoice = {}): MachineChoice {
  return {
    ...machine,
    target: machine.target ?? (machine.triple ? undefined : target),
    cpu: machine.cpu ?? cpu,
    features: joinFeatures(features, machine.features),
  };
}

export function hardwareOf(choice: MachineChoice): Hardware {
  const target = choice.target ? findTarget(choice.target) : choice.triple && targetOfTriple(choice.triple);
  if (!target)
    throw new InputError(undefined, "no target is given", { help: "add --target, such as --target aarch64" });
  const triple = choice.triple ?? target.triple;
  if (!target.triples.test(triple))
    throw new InputError(undefined, `the triple ${triple} is not one of ${target.name}`);
  const defaults = choice.isExact ? undefined : target;
  const cpu = choice.cpu ?? defaults?.cpu;
  const flags = joinFeatures(defaults?.features, choice.features);
  const processor = cpu ?? "generic";
  const closure = (name: string): Set<string> => {
    const all = new Set([name]);
    for (const member of all) for (const implied of target.implies(member)) all.add(implied);
    return all;
  };
  const features = new Set(
    [...closure(triple), ...closure(processor)].filter((name) => name !== triple && name !== processor),
  );
  for (const flag of flags?.split(",") ?? []) {
    const name = flag.trim().replace(/^[+-]/, "");
    if (flag.trim().startsWith("-")) features.delete(name);
    else for (const implied of closure(name)) features.add(implied);
  }
  const floatBits = softFloat.test(flags ?? "") ? 0 : (choice.floatBits ?? target.floatBits?.(triple, features) ?? 128);
  const model = choice.model && new CatModel(choice.model);
  const key = [triple, floatBits, ...features].join();
  return { target, triple, cpu, flags, features, floatBits, layout: target.layout(triple), key, model };
}

export const nameOfHardware = ({ triple, cpu, flags, model }: Hardware): string =>
  [triple, cpu, flags, model && `under ${model.files.model.file}`].filter(Boolean).join(" ");

/** What the C front end needs to know of a machine, if one is given. */
export function cPlatformOf(hardware: Hardware | undefined): Platform {
  if (!hardware) return defaultPlatform;
  const { triple, layout, target } = hardware;
  return { triple, layout, widestAtomicBits: target.widestAtomicBits, dialect: target.c(triple) };
}
