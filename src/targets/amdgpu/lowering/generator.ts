/** AMDGPU for the code generator. A register is a pair of VGPRs, and the code is for one active lane. */
import { notModelled } from "../../../syntax/diagnostic.js";
import type { Generator } from "../../codegen/builder.js";
import type { Convention } from "../../codegen/convention.js";
import { type Architecture, alike, registerMachine } from "../../codegen/register-machine.js";
import { always, spelled } from "../../codegen/rows.js";
import { Listing } from "../../codegen/steps.js";
import type { Rows } from "../../contract/lowering.js";
import type { Chip } from "../processors.js";
import { memoryParts } from "./memory.js";
import { addRegisterWaits } from "./register-waits.js";

/** The calling convention alternates groups of eight registers that the caller and the callee save. */
const pairsFrom = (...groups: number[]): string[] =>
  groups.flatMap((first) => [0, 2, 4, 6].map((offset) => `${first + offset}`));

function view(register: string, name: string): string {
  const low = Number(register);
  return name === "64" ? `v[${low}:${low + 1}]` : `v${name === "hi" ? low + 1 : low}`;
}

const wordsOf = (register: string): string[] => (register.match(/\d+/g) ?? []).map((number) => `v${number}`);
const eachWord = (line: (half: string) => string): Rows => ({ i32: [line("")], i64: [line(":lo"), line(":hi")] });
const linkPair = "v[30:31]";

const conventionOf = ({ generation }: Chip): Convention => ({
  arguments: [],
  results: [],
  foreign(_, isLibrary) {
    let next = 0;
    return (isFloat, bits) => {
      if (bits > 64 || next > 28) throw notModelled("an argument list that needs the stack, in a built-in lowering");
      // llc widens it to a float there.
      if (isFloat && bits === 16 && generation < 8 && !isLibrary)
        throw notModelled("passing a 16-bit float on GFX6 and GFX7");
      return bits > 32 ? [`v${next++}`, `v${next++}`] : [`v${next++}`];
    };
  },
  extendsTo: 32,
});

function arithmetic({ generation, lanes }: Chip): Generator["primitives"] {
  const carryOut = generation >= 9 ? "_co_u32" : generation === 8 ? "_u32" : "_i32";
  const sum = (name: string, letter: string): Rows => {
    const carryIn = generation >= 10 ? `${name}_co_ci_u32` : `${name}${letter}${generation === 9 ? "_co" : ""}_u32`;
    const low = `v_${name}${carryOut} {result:lo}, {vcc}, {left:lo}, {right:lo}`;
    return { i32: [low], i64: [low, `v_${carryIn} {result:hi}, {vcc}, {left:hi}, {right:hi}, {vcc}`] };
  };
  const shift = (name: string, type: string): Rows => ({
    any: [`v_${name}rev_${type}{bits} {result}, {right:lo}, {left}`],
    ...(generation < 8 && { i64: [`v_${name}_${type}64 {result}, {left}, {right:lo}`] }),
  });
  const bitwise = (name: string): Rows =>
    eachWord((half) => `v_${name}_b32 {result${half}}, {left${half}}, {right${half}}`);
  const addToHigh = `v_add${carryOut} {result:hi}, {vcc}, {result:hi}, {scratch:lo}`;
  const test = "v_cmp_{cc}{bits} {vcc}, {left}, {right}";
  return {
    vcc: always(lanes === 32 ? "vcc_lo" : "vcc"),
    cc: spelled({
      eq: "eq_u",
      ne: "ne_u",
      ult: "lt_u",
      ule: "le_u",
      ugt: "gt_u",
      uge: "ge_u",
      slt: "lt_i",
      sle: "le_i",
      sgt: "gt_i",
      sge: "ge_i",
    }),
    add: sum("add", "c"),
    sub: sum("sub", "b"),
    mul: {
      i32: ["v_mul_lo_u32 {result}, {left}, {right}"],
      i64: [
        "v_mul_lo_u32 {result:lo}, {left:lo}, {right:lo}",
        "v_mul_hi_u32 {result:hi}, {left:lo}, {right:lo}",
        "v_mul_lo_u32 {scratch:lo}, {left:lo}, {right:hi}",
        addToHigh,
        "v_mul_lo_u32 {scratch:lo}, {left:hi}, {right:lo}",
        addToHigh,
      ],
    },
    and: bitwise("and"),
    or: bitwise("or"),
    xor: bitwise("xor"),
    shl: shift("lshl", "b"),
    lshr: shift("lshr", "b"),
    ashr: shift("ashr", "i"),
    ...alike({ fadd: "add", fmul: "mul", fmax: "max", fmin: "min" }, (name) => [
      `v_${name}_f{bits} {result}, {left}, {right}`,
    ]),
    fsub: always("v_add_f{bits} {result}, {left}, -{right}"),
    sext: {
      any: ["v_bfe_i32 {result}, {value}, 0, {bits}"],
      i32: ["v_mov_b32 {result:lo}, {value}", "v_ashrrev_i32 {result:hi}, 31, {value}"],
    },
    zext: {
      any: ["v_bfe_u32 {result}, {value}, 0, {bits}"],
      i32: ["v_mov_b32 {result:lo}, {value}", "v_mov_b32 {result:hi}, 0"],
    },
    compare: always(test, "v_cndmask_b32 {result:lo}, 0, 1, {vcc}"),
    branch: always(test, "s_cbranch_vccnz {target}"),
    select: always("v_cmp_ne_u32 {vcc}, 0, {condition:lo}", "{choose}"),
    choose: eachWord((half) => `v_cndmask_b32 {result${half}}, {right${half}}, {left${half}}, {vcc}`),
    addToResult: always(`v_add${carryOut} {result}, {vcc}, {scratch}, {result}`),
  };
}

function architectureOf(chip: Chip): Architecture {
  const { generation, lanes, hasFlatScratch } = chip;
  // With a buffer, the stack pointer counts the bytes of all lanes.
  const scale = hasFlatScratch ? 1 : lanes;
  const stackAccess = (verb: string, register: string, offset: number): string[] => {
    if (hasFlatScratch)
      return [
        `scratch_${verb}_${generation >= 11 ? "b64" : "dwordx2"} ${verb === "load" ? `${register}, off` : `off, ${register}`}, s32 offset:${offset}`,
      ];
    return wordsOf(register).map(
      (word, index) => `buffer_${verb}_dword ${word}, off, s[0:3], s32 offset:${offset + 4 * index}`,
    );
  };
  const aperture = (name: string): string[] => [
    `s_mov_b64 s[4:5], src_${name}_base`,
    "v_mov_b32 {result:lo}, {value:lo}",
    "v_mov_b32 {result:hi}, s5",
  ];
  const call = [
    `s_add_u32 s32, s32, {frame}*${scale}`,
    "s_swappc_b64 s[30:31], s[16:17]",
    `s_sub_u32 s32, s32, {frame}*${scale}`,
  ];
  return {
    wordBits: 64,
    narrowBits: 32,
    callerSaved: pairsFrom(32, 48, 64, 80),
    calleeSaved: pairsFrom(40, 56),
    views: ["lo", "hi"],
    view,
    inline: () => undefined,
    convention: () => conventionOf(chip),
    constant: (register, value) =>
      wordsOf(register).map((word, index) => `v_mov_b32 ${word}, ${BigInt.asIntN(32, value >> BigInt(32 * index))}`),
    copy: (to, from) => wordsOf(to).map((word, index) => `v_mov_b32 ${word}, ${wordsOf(from)[index]}`),
    save: (register, offset) => stackAccess("store", register, offset),
    restore: (register, offset) => stackAccess("load", register, offset),
    // The stack grows upwards, so a frame lies above the stack pointer, which moves only round a call.
    moveStack: () => [],
    link: {
      register: linkPair,
      fetch: ["v_mov_b32 v30, s30", "v_mov_b32 v31, s31"],
      putBack: ["v_readfirstlane_b32 s30, v30", "v_readfirstlane_b32 s31, v31"],
    },
    primitives: {
      ...memoryParts(chip),
      ...arithmetic(chip),
      symbolAddress: always(
        "v_mov_b32 {result:lo}, {name}@abs32@lo{addend}",
        "v_mov_b32 {result:hi}, {name}@abs32@hi{addend}",
      ),
      frameAddress: always(
        `v_lshrrev_b32 {result}, ${Math.log2(scale)}, s32`,
        "v_mov_b32 {scratch}, {offset}",
        "{addToResult}",
      ),
      flatAddress: generation >= 9 ? { lds: aperture("shared"), private: aperture("private") } : {},
      toForeign: {
        any: ["v_mov_b32 {register}, {value:lo}"],
        i64: ["v_mov_b32 {register}, {value:lo}", "v_mov_b32 {register2}, {value:hi}"],
      },
      fromForeign: {
        any: ["v_mov_b32 {result:lo}, {register}"],
        i64: ["v_mov_b32 {result:lo}, {register}", "v_mov_b32 {result:hi}, {register2}"],
      },
      jump: always("s_branch {target}"),
      call: always("s_mov_b32 s16, {symbol}@abs32@lo", "s_mov_b32 s17, {symbol}@abs32@hi", ...call),
      callIndirect: always("v_readfirstlane_b32 s16, {address:lo}", "v_readfirstlane_b32 s17, {address:hi}", ...call),
      return: always("s_setpc_b64 s[30:31]"),
      trap: always("s_trap 2"),
      "amdgcn.s.barrier": generation === 12 ? always("s_barrier_signal -1", "s_barrier_wait -1") : always("s_barrier"),
      "amdgcn.wave.barrier": always(),
    },
  };
}

export function amdgpuGenerator(chip: Chip): Generator {
  const generator = registerMachine(architectureOf(chip));
  return {
    ...generator,
    print(functions, listing, module) {
      const unwaited = new Listing();
      generator.print(functions, unwaited, module);
      addRegisterWaits(unwaited, listing, chip);
    },
  };
}
