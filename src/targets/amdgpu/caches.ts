/** How each design lets an instruction choose a cache, and its instructions that invalidate and write back. */
import { entryOf, expected, type Family, family, type Run } from "../loader/decoder.js";
import { fence, issue } from "./counters.js";
import { type AccessDetail, type Cache, cacheLevels } from "./events.js";
import type { GpuLine } from "./operands.js";
import type { CacheDesign, Chip } from "./processors.js";

export type AccessKind = "load" | "store" | "update";

interface Policy {
  readonly cache: Cache | undefined;
  /** Whether an update returns the old value. */
  readonly returns: boolean;
}

const scopes: Readonly<Record<string, Cache>> = {
  SCOPE_CU: "unit",
  SCOPE_SE: "array",
  SCOPE_DEV: "agent",
  SCOPE_SYS: "memory",
};

function scopeOf(line: GpuLine): Cache {
  const name = line.modifier("scope") ?? "SCOPE_CU";
  return entryOf(scopes, name) ?? expected("a scope such as SCOPE_DEV", name);
}

/** gfx942's two bits, as a number, count the scopes from the wavefront's to the system's. */
const scopeInBits = (line: GpuLine): Cache => cacheLevels[Number(line.flag("sc0")) + 2 * Number(line.flag("sc1"))];

/** `slc`, and `dlc` on GFX11, only say how long data is kept. */
function byGlc(line: GpuLine, kind: AccessKind): Policy {
  const [glc, dlc] = ["glc", "dlc", "slc"].map((name) => line.flag(name));
  const cache = !glc ? "unit" : line.chip.generation === 10 && !dlc ? "array" : undefined;
  return { cache: kind === "load" ? cache : undefined, returns: glc };
}

/** `nt` and the rest of `th` only say how long data is kept. */
const policies: Readonly<Record<CacheDesign, (line: GpuLine, kind: AccessKind) => Policy>> = {
  gfx6: byGlc,
  gfx90a: byGlc,
  gfx10: byGlc,
  gfx942(line, kind) {
    line.flag("nt");
    if (kind === "update") return { cache: line.flag("sc1") ? "memory" : "agent", returns: line.flag("sc0") };
    const cache = scopeInBits(line);
    return { cache: cache === "array" && line.chip.isCuMode ? "unit" : cache, returns: false };
  },
  gfx12: (line) => ({ cache: scopeOf(line), returns: line.modifier("th")?.endsWith("_RETURN") ?? false }),
};

const further = (a: Cache, b: Cache): Cache => (cacheLevels.indexOf(a) > cacheLevels.indexOf(b) ? a : b);

/** Reads the modifiers of an access to global memory. */
export function policyOf(line: GpuLine, kind: AccessKind): { detail: AccessDetail; returns: boolean } {
  const { design, counters, keepsStores } = line.chip;
  const { cache, returns } = policies[design](line, kind);
  const counter = kind === "load" || (kind === "update" && returns) ? counters.load : counters.store;
  const reaches = keepsStores && further(keepsStores, cache ?? "unit");
  return { detail: { counter, cache: kind === "store" ? undefined : cache, reaches }, returns };
}

/** Takes effect as it is issued. From gfx942 on, a wait has to count it. */
function invalidate(line: GpuLine, caches: readonly Cache[], refill?: Cache): Run {
  const { design, counters } = line.chip;
  return (thread) => {
    if (caches.length > 0) fence(thread, line.mnemonic, { kind: "invalidate", caches, refill });
    if (design === "gfx942" || design === "gfx12") issue(thread, counters.load, { first: 0, count: 0, events: 0 });
  };
}

const invalidateBelow = (line: GpuLine, scope: Cache): Run =>
  invalidate(line, cacheLevels.slice(0, cacheLevels.indexOf(scope)), scope);

/** No store stays nearer than `keepsStores`, so up to there it is only counted. */
function writeBack({ mnemonic, chip }: GpuLine, reaches: Cache): Run {
  const counter = chip.counters.store;
  const movesStores = further(reaches, chip.keepsStores ?? "memory") !== chip.keepsStores;
  return (thread) => {
    if (movesStores) fence(thread, mnemonic, { kind: "write-back", reaches, counter });
    issue(thread, counter, { first: 0, count: 0, events: movesStores ? 1 : 0 });
  };
}

const on = (design: Chip["design"], name: RegExp, decode: (line: GpuLine) => Run): Family<GpuLine> =>
  family(name, (line) => (line.chip.design === design ? decode(line) : undefined));

export const cacheControls: readonly Family<GpuLine>[] = [
  on("gfx6", /^buffer_wbinvl1(?:_vol)?$/, (line) => invalidate(line, ["unit"])),
  on("gfx90a", /^buffer_wbinvl1(?:_vol)?$/, (line) => invalidate(line, ["unit"], "agent")),
  on("gfx90a", /^buffer_invl2$/, (line) => invalidate(line, ["agent"], "memory")),
  on("gfx90a", /^buffer_wbl2$/, (line) => writeBack(line, "memory")),
  on("gfx942", /^buffer_inv$/, (line) => invalidateBelow(line, scopeInBits(line))),
  on("gfx942", /^buffer_wbl2$/, (line) => writeBack(line, scopeInBits(line))),
  on("gfx10", /^buffer_gl1_inv$/, (line) => invalidate(line, ["array"])),
  on("gfx10", /^buffer_gl0_inv$/, (line) => invalidate(line, ["unit"], "array")),
  on("gfx12", /^global_inv$/, (line) => invalidateBelow(line, scopeOf(line))),
  on("gfx12", /^global_wb$/, (line) => writeBack(line, scopeOf(line))),
  on("gfx12", /^global_wbinv$/, (line) => {
    const scope = scopeOf(line);
    const [caches, write] = [cacheLevels.slice(0, cacheLevels.indexOf(scope)), writeBack(line, scope)];
    return (thread) => {
      fence(thread, line.mnemonic, { kind: "invalidate", caches, refill: scope });
      write(thread);
    };
  }),
];
