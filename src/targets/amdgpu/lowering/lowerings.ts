/**
 * The sequences of LLVM's "User Guide for AMDGPU Backend", as llc 22 has them. An access is `{before}`, the
 * instruction, and `{after}`. A scope no wider than a wavefront adds nothing, and LDS counts as workgroup scope.
 */

import { byOrder } from "../../codegen/rows.js";
import type { Lowering, Rows, Sequence } from "../../contract/lowering.js";
import { implies } from "../processors.js";

import { type Column, gcn, gfx12, gfx90a, gfx942, rdna } from "./columns.js";

const onLds = "lds workgroup cluster agent system";

/** With no clusters, theirs is the agent's scope. It shares a row with the system's where they need the same. */
function byScope(sequence: (level: number) => Sequence): Rows {
  const [workgroup, agent, system] = [0, 1, 2].map(sequence);
  return {
    any: [],
    workgroup,
    ...(`${agent}` === `${system}` ? { "cluster agent system": agent } : { "cluster agent": agent, system }),
  };
}

function tableOf(column: Column): Lowering["table"] {
  const { waits, waitsInWorkgroup, sharesQueue, invalidate, writeBack } = column;
  const countsStores = waits.store !== waits.load;
  const forGlobal = (level: number): string[] =>
    level > 0 || waitsInWorkgroup ? [...new Set([waits.load, waits.store])] : [];
  const ifApart = (level: number, ...lines: string[]): string[] => (level === 0 && sharesQueue ? [] : lines);
  const afterWith = (wait: string): Rows => ({
    ...byScope((level) => [...ifApart(level, wait), "{flatWait}", ...invalidate[level]]),
    ...(countsStores && sharesQueue && { "workgroup flat global acq_rel seq_cst": [wait, "{flatWait}"] }),
  });
  const policies = (["policy", "storePolicy", "updatePolicy"] as const).flatMap((name) => {
    const bits = column[name];
    return bits ? [[name, { ...byScope((level) => [bits[level]]), any: [""] }]] : [];
  });
  const release = writeBack ? ["{writeBack}", "{before}"] : ["{before}"];
  const around = (instruction: string, after: string): Rows => ({
    ...byOrder((acquires, releases) => [...(releases ? release : []), instruction, ...(acquires ? [after] : [])]),
    "i8 i16": ["@word-loop"],
  });
  return {
    load: {
      "unordered monotonic": ["{read}"],
      acquire: ["{read}", "{after}"],
      seq_cst: ["{before}", "{read}", "{after}"],
    },
    store: { "unordered monotonic": ["{write}"], release: [...release, "{write}"], seq_cst: [...release, "{write}"] },
    atomicrmw: around("{update}", "{afterUpdate}"),
    cmpxchg: around("{exchange}", "{after}"),
    fence: {
      release,
      acquire: ["{beforeInvalidating}", "{invalidate}"],
      // What it acquires through LDS must be written back too. The guide has that wait only after the write-back.
      "acq_rel seq_cst": [...(writeBack ? ["{ldsWait}"] : []), ...release, "{invalidate}"],
    },
    before: {
      ...byScope((level) => [...forGlobal(level), "{ldsWait}"]),
      [onLds]: [...forGlobal(0), waits.lds],
      "lds one-as": [],
    },
    beforeInvalidating: byScope((level) => [...ifApart(level, ...forGlobal(level)), "{ldsWait}"]),
    invalidate: byScope((level) => invalidate[level]),
    after: { ...afterWith(waits.load), [onLds]: [waits.lds, ...invalidate[0]], "lds one-as": [] },
    afterUpdate: { any: ["{after}"], ...(countsStores && { "flat global unused": ["{afterNoReturn}"] }) },
    ...(countsStores && { afterNoReturn: afterWith(waits.store) }),
    ...(writeBack && {
      writeBack: { ...byScope((level) => writeBack[level]), [onLds]: [] },
    }),
    ldsWait: { any: [waits.lds], "one-as": [] },
    flatWait: { any: [], flat: [waits.lds] },
    ...Object.fromEntries(policies),
  };
}

const modes = {
  "": { says: "", feature: undefined },
  "-wgp": { says: " in WGP mode", feature: undefined },
  "-cu": { says: " in CU mode", feature: "cumode" },
  "-tgsplit": { says: " in tgsplit mode", feature: "tgsplit" },
};

function lowering(name: string, cpu: string, column: Column, mode: keyof typeof modes = ""): Lowering {
  const { says, feature } = modes[mode];
  return {
    name: name + mode,
    description: `waits and ${column.writeBack ? "cache controls" : "invalidations"} for ${name.toUpperCase()}${says}`,
    target: "amdgcn",
    cpu,
    ...(feature && { features: `+${feature}` }),
    standardWith: [...implies(cpu), ...(feature ? [feature] : [])],
    table: tableOf(column),
    weaker: [
      ["^(s_wait|buffer_(gl[01]_inv|wb|inv)|global_(inv|wb)).*", ""],
      ["^ glc dlc$", " glc", ""],
      ["^ (glc|sc[01]|scope:SCOPE_SE)$", ""],
      [" sc0 sc1$", " sc1"],
      ["SCOPE_SYS", "SCOPE_DEV"],
      ["SCOPE_DEV", "SCOPE_SE"],
    ],
  };
}

export const amdgcnLowerings: readonly Lowering[] = [
  lowering("gfx9", "gfx900", gcn("buffer_wbinvl1_vol")),
  lowering("gfx90a", "gfx90a", gfx90a(false)),
  lowering("gfx90a", "gfx90a", gfx90a(true), "-tgsplit"),
  lowering("gfx942", "gfx942", gfx942(false)),
  lowering("gfx942", "gfx942", gfx942(true), "-tgsplit"),
  lowering("gfx10", "gfx1030", rdna(" glc dlc", false), "-wgp"),
  lowering("gfx10", "gfx1030", rdna(" glc dlc", true), "-cu"),
  lowering("gfx11", "gfx1100", rdna(" glc", false), "-wgp"),
  lowering("gfx11", "gfx1100", rdna(" glc", true), "-cu"),
  lowering("gfx12", "gfx1200", gfx12(false), "-wgp"),
  lowering("gfx12", "gfx1200", gfx12(true), "-cu"),
  lowering("gfx6", "gfx600", gcn("buffer_wbinvl1")),
  lowering("gfx7", "gfx700", gcn("buffer_wbinvl1_vol")),
  lowering("gfx8", "gfx803", gcn("buffer_wbinvl1_vol")),
];
