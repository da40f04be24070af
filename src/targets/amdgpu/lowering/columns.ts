/** The waits, cache controls and bits that each kind of machine needs, from the tables of LLVM's user guide. */
import type { Sequence } from "../../contract/lowering.js";

/** What workgroup, agent and system scope need. */
type ByScope<T> = readonly [workgroup: T, agent: T, system: T];

export interface Column {
  /** The waits for loads of global memory, for stores to it, and for LDS. */
  readonly waits: { readonly load: string; readonly store: string; readonly lds: string };
  /** Whether a release at workgroup scope waits for global accesses. */
  readonly waitsInWorkgroup: boolean;
  /** Whether global accesses of one workgroup are ordered as they are issued. */
  readonly sharesQueue: boolean;
  readonly invalidate: ByScope<Sequence>;
  readonly writeBack?: ByScope<Sequence>;
  /** The bits on an atomic load of global memory, on a store, and on an update. */
  readonly policy: ByScope<string>;
  readonly storePolicy?: ByScope<string>;
  readonly updatePolicy?: ByScope<string>;
}

const [vm, lgkm] = ["s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"];

/** In tgsplit mode the wavefronts of a workgroup are as far apart as those of an agent. */
export function gcn(invalidate: string, isSplit = false): Column {
  return {
    waits: { load: vm, store: vm, lds: lgkm },
    waitsInWorkgroup: isSplit,
    sharesQueue: !isSplit,
    invalidate: [isSplit ? [invalidate] : [], [invalidate], [invalidate]],
    policy: [isSplit ? " glc" : "", " glc", " glc"],
  };
}

export function gfx90a(isSplit: boolean): Column {
  const column = gcn("buffer_wbinvl1_vol", isSplit);
  const [workgroup, agent] = column.invalidate;
  return {
    ...column,
    invalidate: [workgroup, agent, ["buffer_invl2", ...agent]],
    writeBack: [[], [], ["buffer_wbl2"]],
  };
}

export function gfx942(isSplit: boolean): Column {
  const policy = [" sc0", " sc1", " sc0 sc1"] as const;
  return {
    ...gcn("", isSplit),
    invalidate: [isSplit ? ["buffer_inv sc0"] : [], ["buffer_inv sc1"], ["buffer_inv sc0 sc1"]],
    writeBack: [[], ["buffer_wbl2 sc1"], ["buffer_wbl2 sc0 sc1"]],
    policy,
    storePolicy: policy,
    updatePolicy: ["", "", " sc1"],
  };
}

export function rdna(glc: string, isCuMode: boolean): Column {
  const both = ["buffer_gl1_inv", "buffer_gl0_inv"];
  return {
    waits: { load: vm, store: "s_waitcnt_vscnt null, 0x0", lds: lgkm },
    waitsInWorkgroup: true,
    sharesQueue: isCuMode,
    invalidate: [isCuMode ? [] : ["buffer_gl0_inv"], both, both],
    policy: [isCuMode ? "" : " glc", glc, glc],
  };
}

export function gfx12(isCuMode: boolean): Column {
  const policy = [isCuMode ? "" : " scope:SCOPE_SE", " scope:SCOPE_DEV", " scope:SCOPE_SYS"] as const;
  const invalidate = (scope: string): Sequence => (scope ? [`global_inv${scope}`] : []);
  return {
    waits: { load: "s_wait_loadcnt 0x0", store: "s_wait_storecnt 0x0", lds: "s_wait_dscnt 0x0" },
    waitsInWorkgroup: true,
    sharesQueue: isCuMode,
    invalidate: [invalidate(policy[0]), invalidate(policy[1]), invalidate(policy[2])],
    writeBack: [[], [], ["global_wb scope:SCOPE_SYS"]],
    policy,
    storePolicy: policy,
    updatePolicy: policy,
  };
}
