/** The features of AArch64 that bear on atomics, by architecture level and by processor. */
import { entryOf } from "../loader/decoder.js";

const implied: Readonly<Record<string, readonly string[]>> = {
  "v8.1a": ["lse"],
  "v8.3a": ["rcpc"],
  "v8.4a": ["lse2", "rcpc-immo"],
  v8r: ["v8.4a"],
  v9a: ["v8.5a"],
  rcpc2: ["rcpc-immo"],
  "rcpc-immo": ["rcpc"],
  rcpc3: ["rcpc-immo"],
  lse128: ["lse"],
};

/** The first pattern that matches gives a processor's level. */
const processors: readonly (readonly [RegExp, readonly string[]])[] = [
  // Every Mac with this architecture has an M1 or later, which compilers rely on.
  [/^(?:arm64e?|aarch64)-apple-(?:macos|darwin)/, ["v8.4a"]],
  [/^arm64e-/, ["v8.3a"]],
  [/^(?:cortex-(?:a[357]\d\d|x[2-9])|neoverse-(?:[nv][2-9])|grace|cobalt|gb10|olympus|c1-|fujitsu-monaka)/, ["v9a"]],
  [/^(?:apple-(?:a1[3-9]|m\d|latest)|neoverse-(?:v1|512tvb)|ampere1|oryon|saphira|cortex-r82)/, ["v8.4a"]],
  [/^(?:apple-(?:a12|s[45])|thunderx3)/, ["v8.3a"]],
  [/^(?:cortex-(?:a[56]5|a7[5-8]|x1)|neoverse-[ne]1)/, ["v8.2a", "rcpc"]],
  [/^(?:apple-a11|a64fx|carmel|tsv110|exynos-m[45])/, ["v8.2a"]],
  [/^thunderx2/, ["v8.1a"]],
];

export function implies(name: string): readonly string[] {
  const level = /^v([89])\.([1-9])a$/.exec(name);
  if (!level) return entryOf(implied, name) ?? processors.find(([pattern]) => pattern.test(name))?.[1] ?? [];
  const [major, minor] = [level[1], Number(level[2])];
  return [minor > 1 ? `v${major}.${minor - 1}a` : `v${major}a`, ...(entryOf(implied, name) ?? [])];
}

/** `.arch armv8.4-a+rcpc3`, `.cpu neoverse-v1` or `.arch_extension lse`. */
export function featuresOf(directive: string): string[] {
  const names = directive
    .toLowerCase()
    .split(/[\s+]+/)
    .slice(1);
  return names.map((name) => name.replace(/^arm(v[\d.]+)-([ar])$/, "$1$2"));
}
