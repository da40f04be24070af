/** The mapping of scoped C++ to PTX by Lustig, Sahasrabuddhe and Giroux, and the one for processors before `sm_70`. */
import { always, byOrder, spelled } from "../../codegen/rows.js";
import type { Lowering, Rows } from "../../contract/lowering.js";

/** Rows that every table has. A value of 128 bits goes through a register of that width. */
const parts: Readonly<Record<string, Rows>> = {
  scope: spelled({ "singlethread workgroup": ".cta", cluster: ".cluster", agent: ".gpu", system: ".sys" }),
  atomicRead: {
    any: ["ld{loadSemantics}{space}.u{bits} {result}, [{address}];"],
    i128: ["ld{loadSemantics}{space}.b128 %q0, [{address}];", "{unpack}"],
  },
  atomicWrite: {
    any: ["st{storeSemantics}{space}.u{bits} [{address}], {value};"],
    i128: ["{packValue}", "st{storeSemantics}{space}.b128 [{address}], %q1;"],
  },
  update: {
    any: ["atom{atomSemantics}{space}.{operator}{bits} {result}, [{address}], {value};"],
    sub: ["neg.s{bits} {new}, {value};", "atom{atomSemantics}{space}.add.u{bits} {result}, [{address}], {new};"],
  },
  exchange: {
    any: ["atom{atomSemantics}{space}.cas.b{bits} {result}, [{address}], {expected}, {value};"],
    i128: [
      "{packValue}",
      "mov.b128 %q2, { {expected.lo}, {expected.hi} };",
      "atom{atomSemantics}{space}.cas.b128 %q0, [{address}], %q2, %q1;",
      "{unpack}",
    ],
  },
  packValue: always("mov.b128 %q1, { {value.lo}, {value.hi} };"),
  unpack: always("mov.b128 { {result.lo}, {result.hi} }, %q0;"),
  // A float is added in a loop, since `atom.add.f32` flushes subnormals.
  operator: spelled({
    xchg: "exch.b",
    add: "add.u",
    and: "and.b",
    or: "or.b",
    xor: "xor.b",
    min: "min.s",
    max: "max.s",
    umin: "min.u",
    umax: "max.u",
    "uinc_wrap i32": "inc.u",
    "udec_wrap i32": "dec.u",
  }),
};

/** A word's other bytes may belong to threads outside the operation's scope, so a loop on it has the system's. */
const narrow: Rows = { "i8 i16": ["@system-word-loop"] };
const updates = (rows: (instruction: string) => Rows): Pick<Lowering["table"], "atomicrmw" | "cmpxchg"> => ({
  atomicrmw: { ...rows("{update}"), ...narrow, i128: ["@cmpxchg-loop"] },
  cmpxchg: { ...rows("{exchange}"), ...narrow },
});

/**
 * The paper gives this fence the operation's own scope. That is too narrow where seq_cst operations of different scopes
 * form one cycle, as `docs/models/nvptx.md` shows.
 */
const fullFence = "fence.sc.sys;";
const afterFence = (instruction: string): Rows => ({ any: [instruction], seq_cst: [fullFence, instruction] });

const ptx: Lowering = {
  name: "ptx",
  description: "acquire and release qualifiers with scopes, and fence.sc before a seq_cst access",
  target: "nvptx64",
  table: {
    load: afterFence("{atomicRead}"),
    store: afterFence("{atomicWrite}"),
    fence: { "acquire release acq_rel": ["fence.acq_rel{scope};"], seq_cst: [fullFence], singlethread: [] },
    ...updates(afterFence),
    ...parts,
    loadSemantics: spelled({ any: ".relaxed{scope}", "acquire seq_cst": ".acquire{scope}" }),
    storeSemantics: spelled({ any: ".relaxed{scope}", release: ".release{scope}" }),
    atomSemantics: spelled({
      any: ".relaxed{scope}",
      acquire: ".acquire{scope}",
      release: ".release{scope}",
      "acq_rel seq_cst": ".acq_rel{scope}",
    }),
  },
  weaker: [
    ["^fence\\..*", ""],
    ["^fence\\.sc", "fence.acq_rel"],
    ["^fence\\.sc\\.sys", "fence.sc.gpu"],
    ["^\\.(acquire|release)", ".relaxed"],
    ["^\\.acq_rel", ".acquire", ".release"],
    ["^\\.sys$", ".gpu"],
    ["^\\.(gpu|cluster)$", ".cta"],
  ],
};

/** An atom here cannot pass on what it acquires, so only the widest barrier is right where scopes are mixed. */
const membar = "membar.sys;";
const fenced = (instruction: string): Rows =>
  byOrder((acquires, releases) => [...(releases ? [membar] : []), instruction, ...(acquires ? [membar] : [])]);

const beforeVolta: Lowering = {
  name: "ptx-membar",
  description: "volatile accesses and relaxed atoms, with membar round them, for processors before sm_70",
  target: "nvptx64",
  cpu: "sm_60",
  standardWith: ["membar-only"],
  table: {
    load: { any: ["{atomicRead}"], acquire: ["{atomicRead}", membar], seq_cst: [membar, "{atomicRead}", membar] },
    store: { any: ["{atomicWrite}"], "release seq_cst": [membar, "{atomicWrite}"] },
    fence: { any: [membar], singlethread: [] },
    ...updates(fenced),
    ...parts,
    loadSemantics: always(".volatile"),
    storeSemantics: always(".volatile"),
    atomSemantics: always("{scope}"),
  },
  weaker: [
    ["^membar.*", ""],
    ["^\\.volatile$", ".weak"],
    ["^\\.sys$", ".cta"],
  ],
};

export const nvptxLowerings: readonly Lowering[] = [ptx, beforeVolta];
