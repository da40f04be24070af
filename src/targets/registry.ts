import { InputError } from "../syntax/diagnostic.js";
import { unknownName } from "../syntax/unknown-name.js";
import { aarch64 } from "./aarch64/target.js";
import { amdgcn } from "./amdgpu/target.js";
import { armeb, armv6, armv6m, armv7 } from "./arm/target.js";
import type { Target } from "./contract/target.js";
import { loongarch64 } from "./loongarch/target.js";
import { mipsTargets } from "./mips/target.js";
import { nvptx64 } from "./nvptx/target.js";
import { ppc32, ppc64, ppc64le } from "./power/target.js";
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
  ppc32,
  armv7,
  armeb,
  armv6,
  armv6m,
  loongarch64,
  ...mipsTargets,
  s390x,
  wasm32,
  amdgcn,
  nvptx64,
];

const byName = (name: string): Target | undefined =>
  targets.find((target) => target.name === name) ??
  targets.find(({ aliases, march }) => march === name || aliases?.includes(name));

export function findTarget(name: string): Target {
  const lower = name.toLowerCase();
  const target = byName(lower) ?? targets.find(({ triples }) => triples.test(lower));
  if (target) return target;
  throw unknownName(
    "target",
    name,
    targets.map((known) => known.name),
  );
}

/** A target's own name, and the triple too where another name says more than that: `aarch64_be`, or a whole triple. */
export function machineNamed(name: string | undefined): { target?: string; triple?: string } {
  if (name === undefined) return {};
  const lower = name.toLowerCase();
  const { name: target, triple } = findTarget(name);
  if (byName(lower)) return { target };
  return { target, triple: lower.includes("-") ? lower : triple.replace(/^[^-]*/, lower) };
}

export function targetOfTriple(triple: string): Target {
  const target = targets.find(({ triples }) => triples.test(triple));
  if (target) return target;
  throw new InputError(undefined, `the triple ${triple} is not modelled`, {
    help: `the targets are ${targets.map(({ name }) => name).join(", ")}`,
  });
}
