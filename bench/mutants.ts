/** Small changes to the built-in lowerings: faults that the search must find, and look-alikes that it must not report. */

import { extend, findLowering } from "../src/targets/codegen/lowering.js";
import { always, spelled } from "../src/targets/codegen/rows.js";
import type { Lowering, Rows } from "../src/targets/contract/lowering.js";
import { hardwareOf } from "../src/targets/hardware.js";

export interface Mutant {
  readonly name: string;
  readonly target: string;
  readonly kind: "order" | "value" | "look-alike";
  readonly sound: boolean;
  /** The operations of a program that shows the fault. */
  readonly witnessSize?: number;
  /** The IR model, where it is not `llvm`. */
  readonly model?: string;
  /** Why only the random search can find it. */
  readonly beyondMatrix?: string;
  /** Its `cpu` and `features` describe the machine. */
  readonly lowering: Lowering;
  readonly base: Lowering;
}

/** Two lowerings that are each sound. With `sound` false they are not so together. */
export interface Clash {
  readonly target: string;
  readonly sound: boolean;
  readonly witnessSize?: number;
  readonly lowerings: readonly [stores: Lowering, loads: Lowering];
}

type Changes = Record<string, Rows>;

const builtIn = (target: string, name: string): Lowering => findLowering(hardwareOf({ target }).target, name);

function changesTo(target: string, baseName = target) {
  const base = builtIn(target, baseName);
  const make = (kind: Mutant["kind"], change: string, table: Changes, witnessSize?: number): Mutant => {
    const name = `${base.name === "subzero" ? `subzero on ${target}` : base.name}: ${change}`;
    const lowering = extend(base, { name, description: change, table });
    return { name, target, kind, sound: kind === "look-alike", witnessSize, lowering, base };
  };
  return {
    order: (change: string, witnessSize: number, table: Changes) => make("order", change, table, witnessSize),
    value: (change: string, table: Changes) => make("value", change, table, 3),
    sound: (change: string, table: Changes) => make("look-alike", change, table),
    /** The entry's rows, or one of them, with a pattern replaced. A line that becomes empty is dropped. */
    edit(entry: string, pattern: RegExp, replacement: string, selector?: string): Changes {
      const rows = Object.entries(base.table[entry]).filter(([key]) => key === (selector ?? key));
      const edited = rows.map(([key, lines]) => [
        key,
        lines.map((line) => line.replace(pattern, replacement)).filter(Boolean),
      ]);
      if (JSON.stringify(edited) === JSON.stringify(rows))
        throw new Error(`${pattern} is not in ${base.name}'s ${entry}`);
      return { [entry]: Object.fromEntries(edited) };
    },
  };
}

function x86(): Mutant[] {
  const { order, value, sound, edit } = changesTo("x86_64");
  const store = "mov{size} {value:imm}, {place}";
  return [
    order("seq_cst store as mov", 4, { store: { seq_cst: [store] } }),
    order("seq_cst fence as nothing", 6, { fence: { seq_cst: [] } }),
    value("xadd without lock", edit("atomicrmw", /^lock xadd/, "xadd")),
    value("cmpxchg without lock", edit("cmpxchg", /^lock /, "", "any")),
    sound("seq_cst store as mov; mfence", { store: { seq_cst: [store, "mfence"] } }),
    sound("seq_cst store as mov, and seq_cst load as mfence; mov", {
      store: { seq_cst: [store] },
      load: { seq_cst: ["mfence", "mov{size} {place}, {result}"] },
    }),
  ];
}

function aarch64(): Mutant[] {
  const { order, value, sound } = changesTo("aarch64");
  const lse = changesTo("aarch64", "aarch64-lse");
  const rcpc = changesTo("aarch64", "aarch64-rcpc");
  const ldr = "ldr{size} {result}, [{address}]";
  const ldapr = "ldapr{size} {result}, [{address}]";
  return [
    order("acquire load as ldr", 4, { load: { acquire: [ldr] } }),
    order("acquire load as ldr and a branch", 4, { load: { acquire: [ldr, "cbnz {result}, {next}", "{next}:"] } }),
    order("release store as str", 4, { store: { release: ["str{size} {value}, [{address}]"] } }),
    rcpc.order("seq_cst load as ldapr", 4, { load: { seq_cst: [ldapr] } }),
    order("seq_cst load as ldr; dmb ish", 4, { load: { seq_cst: [ldr, "dmb ish"] } }),
    order("acquire fence as dmb ishst", 6, { fence: { acquire: ["dmb ishst"] } }),
    order("release fence as dmb ishst", 6, { fence: { release: ["dmb ishst"] } }),
    order("seq_cst fence as dmb ishld; dmb ishst", 6, { fence: { seq_cst: ["dmb ishld", "dmb ishst"] } }),
    lse.order("release exchange as swp", 4, {
      atomicrmw: { "xchg release": ["swp{size} {value}, {result}, [{address}]"] },
    }),
    lse.order("unused acquire exchange as swpa into the zero register", 4, {
      atomicrmw: { "xchg acquire unused": ["swpa{size} {value}, {zeroRegister}, [{address}]"] },
      zeroRegister: spelled({ any: "wzr", i64: "xzr" }),
    }),
    lse.order("cmpxchg monotonic acquire as cas", 4, {
      cmpxchg: {
        "success=monotonic failure=acquire": ["mov {result}, {expected}", "cas{size} {result}, {value}, [{address}]"],
      },
    }),
    value("no retry after stxr", { repeat: { any: [], i128: ["cbnz {status:32}, {retry}"] } }),
    lse.value("ldsmax for umax", { instruction: spelled({ umax: "ldsmax" }) }),
    lse.value("ldclr without inverting", { operand: spelled({ and: "{value}" }) }),
    lse.value("ldadd without negating", { operand: spelled({ sub: "{value}" }) }),
    rcpc.sound("acquire load as ldapr", { load: { acquire: [ldapr] } }),
    sound("acquire load as ldr; dmb ishld", { load: { acquire: [ldr, "dmb ishld"] } }),
    sound("release fence as dmb ishld; dmb ishst", { fence: { release: ["dmb ishld", "dmb ishst"] } }),
  ];
}

function riscv(): Mutant[] {
  const { order, value, sound, edit } = changesTo("riscv64");
  return [
    order("seq_cst load without its leading fence", 4, edit("load", /^fence rw, rw/, "", "seq_cst")),
    order("acquire load with fence r, r", 4, edit("load", /r, rw/, "r, r", "acquire")),
    order("acquire load with fence r, w", 4, edit("load", /r, rw/, "r, w", "acquire")),
    order("release store with fence w, w", 4, edit("store", /rw, w/, "w, w", "release")),
    order("release store with fence r, w", 4, edit("store", /rw, w/, "r, w", "release")),
    order("seq_cst fence as fence.tso", 6, { fence: { seq_cst: ["fence.tso"] } }),
    order("acquire exchange as amoswap", 4, {
      atomicrmw: { "xchg acquire": ["amoswap.{size} {result}, {value}, ({address})"] },
    }),
    order("seq_cst cmpxchg with lr.aq", 4, edit("cmpxchg", /\.aqrl/, ".aq")),
    value("amoadd.w for a 64-bit add", { size: spelled({ "i64 add": "w" }) }),
    value("a byte update that carries into its neighbour", {
      merge: { "i8 add": ["sll {new}, {value:zext}, {shift}", "add {new}, {new}, {old}"] },
    }),
    value("a 32-bit cmpxchg with a zero-extended expected value", { compared: spelled({ i32: "{expected:zext}" }) }),
    sound("acquire and release fences as fence.tso", { fence: { acquire: ["fence.tso"], release: ["fence.tso"] } }),
  ];
}

function power(): Mutant[] {
  const { order, value, sound, edit } = changesTo("ppc64le");
  const trailing = changesTo("ppc64le", "power-trailing-sync");
  return [
    order("seq_cst load with lwsync for sync", 4, edit("load", /^sync/, "lwsync", "seq_cst")),
    order("seq_cst store with lwsync for sync", 4, { store: { seq_cst: ["lwsync", "{write}"] } }),
    order("release store with eieio", 4, { store: { release: ["eieio", "{write}"] } }),
    order("acquire load without isync", 4, { load: { acquire: ["{read}", "{branchOnResult}"] } }),
    order("acquire load without the branch", 4, { load: { acquire: ["{read}", "isync"] } }),
    order("seq_cst fence as lwsync", 6, { fence: { seq_cst: ["lwsync"] } }),
    trailing.order("seq_cst load with lwsync for sync", 5, { load: { seq_cst: ["{read}", "lwsync"] } }),
    { ...trailing.order("unchanged, under c11", 6, {}), model: "c11", beyondMatrix: "it lies in no one operation" },
    value("nand as andc", { operator: spelled({ nand: "andc" }) }),
    value("a halfword min without sign extension", { extendOld: { "i16 min": ["mr {new}, {result}"] } }),
    sound("acquire load with lwsync", { load: { acquire: ["{read}", "lwsync"] } }),
    trailing.sound("unchanged, under llvm", {}),
  ];
}

function armv7(): Mutant[] {
  const { order, value, sound, edit } = changesTo("armv7");
  const withIsb = (selector: string): Changes => ({
    load: { [selector]: ["{read}", "cmp {loaded}, {loaded}", "bne {next}", "{next}:", "isb"] },
    loaded: spelled({ any: "{result}", i64: "{result.lo}" }),
  });
  return [
    order("acquire load as ldr", 4, { load: { acquire: ["{read}"] } }),
    order("release store with dmb ishst", 4, { store: { release: ["dmb ishst", "{write}"] } }),
    order("seq_cst store without its trailing dmb", 4, { store: { seq_cst: ["dmb ish", "{write}"] } }),
    order("seq_cst load with a branch and isb", 5, withIsb("seq_cst")),
    value("a 64-bit add with add for adc", edit("operatePair", /^adc/, "add")),
    value("a 64-bit load as two ldr", {
      read: { i64: ["ldr {result.lo}, [{address}]", "ldr {result.hi}, [{address}, #4]"] },
    }),
    sound("acquire load with a branch and isb", withIsb("acquire")),
  ];
}

function subzero(): Mutant[] {
  const { order, value, sound, edit } = changesTo("i686", "subzero");
  return [
    order("a store without its fence", 4, edit("store", /^mfence/, "")),
    sound("a fence as nothing, since every store ends in one", edit("fence", /^mfence/, "")),
    value("a 64-bit load in two halves", {
      load: { i64: ["movl ({address}), {result.lo}", "movl 4({address}), {result.hi}"] },
    }),
    value("a 64-bit store in two halves", {
      store: {
        "i64 unordered monotonic release seq_cst": [
          "movl {value.lo}, ({address})",
          "movl {value.hi}, 4({address})",
          "mfence",
        ],
      },
    }),
    value("xadd without lock", edit("atomicrmw", /^lock xadd/, "xadd")),
    value("a bitwise update without its retry", edit("atomicrmw", /^jne .*/, "", "and or xor")),
    value("add for adc", { carrying: spelled({ add: "add" }) }),
    value("a fused branch after an instruction that sets the flags", {
      fused: always("xorl {scratch:32}, {scratch:32}", "j{cc} {target}"),
    }),
  ];
}

function wasm(): Mutant[] {
  const { order, value, sound, edit } = changesTo("wasm32");
  return [
    order("a plain load for an atomic one", 4, edit("load", /\.atomic/, "")),
    order("a plain store for an atomic one", 4, edit("store", /\.atomic/, "")),
    value("a missing sign extension", { sext: { "i8 i16": ["{value}", "{result:set}"] } }),
    value("an offset that is folded where the sum may wrap", {
      pointer: { wrapping: ["{base}"] },
      immediate: { wrapping: ["{displacement}"] },
    }),
    value("an offset that is folded and also added", {
      immediate: { wrapping: ["{displacement}"] },
      pointer: { nowrap: ["{address}"] },
    }),
    value("a byte update of the whole word", {
      narrow: spelled({ "i8 add": "" }),
      unsigned: spelled({ "i8 add": "" }),
    }),
    value("or for xor", { operator: spelled({ xor: "or" }) }),
    value("cmpxchg with its operands swapped", {
      cmpxchg: always(
        "{pointer}",
        "{value}",
        "{expected}",
        "{type}.atomic.rmw{narrow}.cmpxchg{unsigned} {immediate}",
        "{result:set}",
      ),
    }),
    sound("a fence as nothing", { fence: always() }),
  ];
}

function amdgpu(): Mutant[] {
  const gfx9 = changesTo("amdgcn", "gfx9");
  const wgp = changesTo("amdgcn", "gfx10-wgp");
  const cu = changesTo("amdgcn", "gfx10-cu");
  const wide = "cluster agent system";
  return [
    gfx9.order("a release without its vmcnt wait", 4, gfx9.edit("before", /^s_waitcnt vmcnt.*/, "", wide)),
    gfx9.order("an acquire without its invalidation", 4, gfx9.edit("after", /^buffer_wbinvl1_vol/, "", wide)),
    gfx9.order("the workgroup's sequences at agent scope", 4, {
      before: { agent: ["{ldsWait}"] },
      after: { agent: ["{flatWait}"] },
      policy: spelled({ agent: "" }),
    }),
    {
      ...gfx9.order("a release without its lgkmcnt wait", 4, { ldsWait: always() }),
      beyondMatrix: "it needs other data in workgroup memory",
    },
    wgp.order("a release without its vscnt wait", 4, wgp.edit("before", /^s_waitcnt_vscnt.*/, "", wide)),
    wgp.order("L0 invalidated before L1", 4, {
      after: { [wide]: ["s_waitcnt vmcnt(0)", "{flatWait}", "buffer_gl0_inv", "buffer_gl1_inv"] },
    }),
    wgp.order("an atomic load without dlc", 4, wgp.edit("policy", / dlc/, "")),
    {
      ...cu.order("a workgroup release that waits only for LDS", 6, {
        before: { workgroup: ["{ldsWait}"], "lds workgroup agent system": ["{ldsWait}"] },
      }),
      beyondMatrix: "it needs a chain through two scopes",
    },
    gfx9.value("ds_min_u64 for ds_min_i64", { ldsOperator: spelled({ "i64 min": "min{rtn}_u" }) }),
    gfx9.value("ds_cmpst with the operands of ds_cmpstore", {
      ldsCompare: always("ds_cmpst_rtn_b{bits} {result}, {address:32}, {value}, {expected}"),
    }),
    gfx9.value("inc for an add", { operator: spelled({ add: "inc{wide}" }) }),
  ];
}

export const mutants: readonly Mutant[] = [x86, aarch64, riscv, power, armv7, subzero, wasm, amdgpu].flatMap((list) =>
  list(),
);

function pair(target: string, stores: string, loads: string, sound: boolean): Clash {
  return {
    target,
    sound,
    witnessSize: sound ? undefined : 4,
    lowerings: [builtIn(target, stores), builtIn(target, loads)],
  };
}

export const clashes: readonly Clash[] = [
  pair("x86_64", "x86_64-fence-loads", "x86_64", false),
  pair("riscv64", "riscv-a6", "riscv-a7", false),
  pair("ppc64le", "power-leading-sync", "power-trailing-sync", false),
  pair("riscv64", "riscv-a6-trailing", "riscv-a6", true),
  pair("riscv64", "riscv-a6-trailing", "riscv-a7", true),
];
