/** What a compiler's flags say about the machine. */

import { signedExtensions } from "../../targets/c-flags.js";
import type { FlagMeaning } from "../../targets/contract/target.js";
import { joinFeatures, type MachineChoice } from "../../targets/hardware.js";
import { targets } from "../../targets/registry.js";

export interface ReadFlags {
  readonly machine: MachineChoice;
  /** Such as `-O2`. */
  readonly level?: string;
  /** The flags that say nothing about either. */
  readonly rest: readonly string[];
}

/** What the name of an ABI says of the floats that are passed in floating-point registers. */
const floatBitsOf = (abi: string): number | undefined =>
  /^(?:soft(?:fp)?|(?:ilp32|lp64)[es]?)$/.test(abi)
    ? 0
    : { hard: 128, f: 32, d: 64 }[abi.replace(/^(?:ilp32|lp64)/, "")];

export function readLlcFlags(flags: readonly string[]): ReadFlags {
  let machine: MachineChoice = {};
  let level: string | undefined;
  const rest: string[] = [];
  for (let i = 0; i < flags.length; i++) {
    const [, name, attached] = /^--?(mtriple|mcpu|mattr)(?:=(.*))?$/.exec(flags[i]) ?? [];
    const value = name ? (attached ?? flags[++i]) : undefined;
    if (name === "mattr") machine = { ...machine, features: joinFeatures(machine.features, value) };
    else if (name) machine = { ...machine, [name.slice(1)]: value };
    else if (/^-O=?[0-3]$/.test(flags[i])) level = flags[i].replace("=", "");
    // Subzero's own level is for the built-in lowering, and llc's nearest is -O0.
    else if (flags[i] === "-Om1") level = "-O0";
    else rest.push(flags[i]);
  }
  const abi = [...rest.join(" ").matchAll(/--?(?:float|target)-abi[= ](\w+)/g)].findLast(
    ([, name]) => floatBitsOf(name) !== undefined,
  );
  return { machine: abi ? { ...machine, floatBits: floatBitsOf(abi[1]) } : machine, level, rest };
}

function meaningOf(flag: string): FlagMeaning {
  const [own] = targets.flatMap(({ readCFlag }) => readCFlag?.(flag) ?? []);
  const [, cpu, extensions = ""] = /^-m(?:arch|cpu)=([^+]+)(.*)/.exec(flag) ?? [];
  return own ?? { cpu, features: signedExtensions(extensions) };
}

/** Only what changes the meaning of instructions matters here: the compiler gets the flags themselves. */
export function machineOfCFlags(flags: readonly string[]): MachineChoice {
  let machine: MachineChoice = {};
  for (const [i, flag] of flags.entries()) {
    const { cpu = machine.cpu, features = [] } = meaningOf(flag);
    const abi = /^-m(?:float-)?abi=(\w+)/.exec(flag)?.[1] ?? (flag === "-msoft-float" ? "soft" : "");
    machine = {
      floatBits: floatBitsOf(abi) ?? machine.floatBits,
      triple: /^--target=(.+)/.exec(flag)?.[1] ?? (flag === "-target" ? flags[i + 1] : machine.triple),
      cpu,
      features: joinFeatures(machine.features, ...features),
    };
  }
  return machine;
}
