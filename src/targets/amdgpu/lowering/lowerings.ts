/**
 * The sequences of LLVM's "User Guide for AMDGPU Backend", as llc 22 has them. An access is `{before}`, the
 * instruction, and `{after}`. A scope no wider than a wavefront adds nothing, and LDS counts as workgroup scope.
 */

import { byOrder, spelled } from "../../codegen/rows.js";
import type { Lowering, Rows } from "../../contract/lowering.js";

const vm = "s_waitcnt vmcnt(0)";
const vs = "s_waitcnt_vscnt null, 0x0";
const lgkm = "s_waitcnt lgkmcnt(0)";
const l0 = "buffer_gl0_inv";
const l1 = "buffer_gl1_inv";

const wide = "agent system";
const onLds = "lds workgroup agent system";

/** What one kind of machine needs at workgroup scope and above it, apart from the waits for LDS. */
interface Column {
  readonly release: readonly [workgroup: string[], agent: string[]];
  readonly invalidate: readonly [workgroup: string[], agent: string[]];
  /** The bits on an atomic load of global memory. */
  readonly policy: readonly [workgroup: string, agent: string];
  /** Whether global accesses of one workgroup are ordered as they are issued. */
  readonly sharesQueue: boolean;
}

function tableOf({ release, invalidate, policy, sharesQueue }: Column, hasVscnt: boolean): Lowering["table"] {
  const byScope = (sequence: (level: number) => string[]): Rows => ({
    any: [],
    workgroup: sequence(0),
    [wide]: sequence(1),
  });
  const own = (level: number, wait: string): string[] => (level === 0 && sharesQueue ? [] : [wait]);
  const acquireWaits = (level: number): string[] => (level === 0 && sharesQueue ? [] : release[level]);
  const afterWith = (wait: string): Rows => ({
    ...byScope((level) => [...own(level, wait), "{flatWait}", ...invalidate[level]]),
    ...(hasVscnt && sharesQueue && { "workgroup flat global acq_rel seq_cst": [wait, "{flatWait}"] }),
    [onLds]: [lgkm, ...invalidate[0]],
    "lds one-as": [],
  });
  const around = (instruction: string, after: string): Rows => ({
    ...byOrder((acquires, releases) => [...(releases ? ["{before}"] : []), instruction, ...(acquires ? [after] : [])]),
    "i8 i16": ["@word-loop"],
  });
  return {
    load: {
      "unordered monotonic": ["{read}"],
      acquire: ["{read}", "{after}"],
      seq_cst: ["{before}", "{read}", "{after}"],
    },
    store: { "unordered monotonic": ["{write}"], release: ["{before}", "{write}"], seq_cst: ["{before}", "{write}"] },
    atomicrmw: around("{update}", "{afterUpdate}"),
    cmpxchg: around("{exchange}", "{after}"),
    fence: {
      release: ["{before}"],
      acquire: ["{beforeInvalidating}", "{invalidate}"],
      "acq_rel seq_cst": ["{before}", "{invalidate}"],
    },
    before: {
      ...byScope((level) => [...release[level], "{ldsWait}"]),
      [onLds]: [...release[0], lgkm],
      "lds one-as": [],
    },
    beforeInvalidating: byScope((level) => [...acquireWaits(level), "{ldsWait}"]),
    invalidate: byScope((level) => invalidate[level]),
    after: afterWith(vm),
    afterUpdate: { any: ["{after}"], ...(hasVscnt && { "flat global unused": ["{afterNoReturn}"] }) },
    ...(hasVscnt && { afterNoReturn: afterWith(vs) }),
    ldsWait: { any: [lgkm], "one-as": [] },
    flatWait: { any: [], flat: [lgkm] },
    policy: spelled({ workgroup: policy[0], [wide]: policy[1] }),
  };
}

function lowering(cpu: string, generation: number, mode: "" | "-wgp" | "-cu"): Lowering {
  const glc = generation === 10 ? " glc dlc" : " glc";
  const column: Column =
    generation < 10
      ? {
          release: [[], [vm]],
          invalidate: [[], [generation === 6 ? "buffer_wbinvl1" : "buffer_wbinvl1_vol"]],
          policy: ["", glc],
          sharesQueue: true,
        }
      : {
          release: [
            [vm, vs],
            [vm, vs],
          ],
          invalidate: [mode === "-wgp" ? [l0] : [], [l1, l0]],
          policy: [mode === "-wgp" ? " glc" : "", glc],
          sharesQueue: mode === "-cu",
        };
  return {
    name: `gfx${generation}${mode}`,
    description: `waits and invalidations for GFX${generation}${mode && ` in ${mode.slice(1).toUpperCase()} mode`}`,
    target: "amdgcn",
    cpu,
    ...(mode === "-cu" && { features: "+cumode" }),
    standardWith: [`gfx${generation}`, ...(mode === "-cu" ? ["cumode"] : [])],
    table: tableOf(column, generation >= 10),
    weaker: [
      ["^(s_waitcnt|buffer_(gl[01]_inv|wbinvl1)).*", ""],
      ["^ glc dlc$", " glc", ""],
      ["^ glc$", ""],
    ],
  };
}

export const amdgcnLowerings: readonly Lowering[] = [
  lowering("gfx900", 9, ""),
  lowering("gfx1030", 10, "-wgp"),
  lowering("gfx1030", 10, "-cu"),
  lowering("gfx1100", 11, "-wgp"),
  lowering("gfx1100", 11, "-cu"),
  lowering("gfx600", 6, ""),
  lowering("gfx700", 7, ""),
  lowering("gfx803", 8, ""),
];
