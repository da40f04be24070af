import { InputError } from "../syntax/diagnostic.js";
import { unknownName } from "../syntax/unknown-name.js";
import { aarch64 } from "./aarch64/target.js";
import { amdgcn } from "./amdgpu/target.js";
import { armv7 } from "./arm/target.js";
import type { Target } from "./contract/target.js";
import { loongarch64 } from "./loongarch/target.js";
import { mipsTargets } from "./mips/target.js";
import { ppc64, ppc64le } from "./power/target.js";
import { riscv32, riscv64 } from "./riscv/target.js";
import { s390x } from "./systemz/target.js";
import { wasm32 } from "./wasm/target.js";
import { i686, x86_64 } from "./x86/target.js";

export const targets: readonly Target[] = [
  x86_64,
  i686,
  aarch64,
  riscv64,
  riscv32,
  ppc64le,
  ppc64,
  armv7,
  loongarch64,
  ...mipsTargets,
  s390x,
  wasm32,
  amdgcn,
];

export function findTarget(name: string): Target {
  const target = targets.find((candidate) => candidate.name === name);
  if (target) return target;
  throw unknownName(
    "target",
    name,
    targets.map((known) => known.name),
  );
}

export function targetOfTriple(triple: string): Target {
  const target = targets.find(({ triples }) => triples.test(triple));
  if (target) return target;
  throw new InputError(undefined, `the triple ${triple} is not modelled`, {
    help: `the targets are ${targets.map(({ name }) => name).join(", ")}`,
  });
}
