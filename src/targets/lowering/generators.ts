/** The code generator of each target. A lowering names only its target, since it has to be plain data. */
import { notModelled } from "../../syntax/diagnostic.js";
import { aarch64Architecture } from "../aarch64/lowering/architecture.js";
import { armArchitecture } from "../arm/lowering/architecture.js";
import { powerArchitecture } from "../power/lowering/architecture.js";
import { riscvArchitecture } from "../riscv/lowering/architecture.js";
import type { Hardware } from "../target.js";
import { i686Architecture, x86_64Architecture } from "../x86/lowering/architecture.js";
import type { Generator } from "./generator.js";
import { registerMachine } from "./register-machine.js";

const makers: Readonly<Record<string, () => Generator>> = {
  x86_64: () => registerMachine(x86_64Architecture),
  i686: () => registerMachine(i686Architecture),
  aarch64: () => registerMachine(aarch64Architecture),
  riscv64: () => registerMachine(riscvArchitecture(64)),
  riscv32: () => registerMachine(riscvArchitecture(32)),
  ppc64le: () => registerMachine(powerArchitecture),
  ppc64: () => registerMachine(powerArchitecture),
  armv7: () => registerMachine(armArchitecture),
};

const made = new Map<string, Generator>();

export function generatorFor({ target: { name } }: Pick<Hardware, "target">): Generator {
  const generator = made.get(name) ?? makers[name]?.();
  if (!generator) throw notModelled(`a built-in lowering for ${name}`);
  made.set(name, generator);
  return generator;
}
