/** The code generator of each target. A lowering names only its target, since it has to be plain data. */
import { notModelled } from "../../syntax/diagnostic.js";
import { aarch64Architecture } from "../aarch64/lowering/architecture.js";
import { amdgpuGenerator } from "../amdgpu/lowering/generator.js";
import { chipOf } from "../amdgpu/processors.js";
import { armArchitecture } from "../arm/lowering/architecture.js";
import { powerArchitecture } from "../power/lowering/architecture.js";
import { riscvArchitecture } from "../riscv/lowering/architecture.js";
import type { Hardware } from "../target.js";
import { wasmGenerator } from "../wasm/lowering/generator.js";
import { i686Architecture, x86_64Architecture } from "../x86/lowering/architecture.js";
import type { Generator } from "./generator.js";
import { registerMachine } from "./register-machine.js";

const makers: Readonly<Record<string, (hardware: Hardware) => Generator>> = {
  x86_64: () => registerMachine(x86_64Architecture),
  i686: () => registerMachine(i686Architecture),
  aarch64: () => registerMachine(aarch64Architecture),
  riscv64: () => registerMachine(riscvArchitecture(64)),
  riscv32: () => registerMachine(riscvArchitecture(32)),
  ppc64le: () => registerMachine(powerArchitecture),
  ppc64: () => registerMachine(powerArchitecture),
  armv7: () => registerMachine(armArchitecture),
  wasm32: () => wasmGenerator,
  amdgcn: ({ features }) => amdgpuGenerator(chipOf(features)),
};

const made = new WeakMap<Hardware, Generator>();

export function generatorFor(hardware: Hardware): Generator {
  const { name } = hardware.target;
  const generator = made.get(hardware) ?? makers[name]?.(hardware);
  if (!generator) throw notModelled(`a built-in lowering for ${name}`);
  made.set(hardware, generator);
  return generator;
}
