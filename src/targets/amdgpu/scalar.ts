/** The scalar unit: arithmetic, lane masks, branches, calls, waits and the barrier. */

import { instructionAt } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import * as int from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { parseIntegerIn } from "../../syntax/assembly/expression.js";
import { notModelled } from "../../syntax/diagnostic.js";
import { addressIn, branch, callTo, jump, label, returnTo } from "../loader/control.js";
import {
  type Binary,
  compute,
  entryOf,
  expected,
  type Family,
  family,
  fixed,
  hint,
  move,
  type Run,
  type Source,
  trapping,
  type Unary,
} from "../loader/decoder.js";
import { fence, wait } from "./counters.js";
import type { Counter } from "./events.js";
import { apertures, type GpuLine, readHalves, writeHalves } from "./operands.js";
import type { Chip } from "./processors.js";
import { exec, scalar, scc, vcc } from "./registers.js";

const isNonZero = (value: Value): Value => int.not(int.isZero(value));
const condition: Source = (thread) => int.trunc(thread.get(scc), 1);
const setCondition = (thread: Thread, bit: Value): void => thread.set(scc, bit);

export const comparisons = (isSigned: boolean): Readonly<Record<string, Binary>> => ({
  eq: int.eq,
  ne: int.ne,
  lg: int.ne,
  lt: isSigned ? int.slt : int.ult,
  le: isSigned ? int.sle : int.ule,
  gt: isSigned ? int.sgt : int.ugt,
  ge: isSigned ? int.sge : int.uge,
});

export const extremes: Readonly<Record<string, Binary>> = {
  min_i: int.smin,
  max_i: int.smax,
  min_u: int.umin,
  max_u: int.umax,
};

const reduced = (count: Value, bits: number): Value => int.trunc(count, Math.log2(bits));
export const shifts: Readonly<Record<string, Binary>> = {
  lshl: (a, count) => int.shl(a, reduced(count, a.width)),
  lshr: (a, count) => int.lshr(a, reduced(count, a.width)),
  ashr: (a, count) => int.ashr(a, reduced(count, a.width)),
};

export const highProduct = (a: Value, b: Value, isSigned: boolean): Value => {
  const extend = isSigned ? int.sext : int.zext;
  return int.extract(int.mul(extend(a, 64), extend(b, 64)), 32, 32);
};

export function bitField(a: Value, offset: Value, width: Value, isSigned: boolean): Value {
  if (offset.bits !== undefined && width.bits && offset.bits + width.bits <= a.width) {
    return (isSigned ? int.sext : int.zext)(int.extract(a, Number(offset.bits), Number(width.bits)), a.width);
  }
  const shift = isSigned ? int.ashr : int.lshr;
  const spare = int.sub(constant(8, a.width), int.umin(int.zext(width, 8), constant(8, a.width)));
  return shift(int.shl(shift(a, offset), spare), spare);
}

export const bitwise: Readonly<Record<string, Binary>> = {
  and: int.and,
  or: int.or,
  xor: int.xor,
  andn2: (a, b) => int.and(a, int.not(b)),
  and_not1: (a, b) => int.and(a, int.not(b)),
  orn2: (a, b) => int.or(a, int.not(b)),
  or_not1: (a, b) => int.or(a, int.not(b)),
  nand: (a, b) => int.not(int.and(a, b)),
  nor: (a, b) => int.not(int.or(a, b)),
  xnor: (a, b) => int.not(int.xor(a, b)),
};

/** Lane masks steer control. Where only lane 0's bit is unknown, the path forks on it, so that masks are constants. */
function asMask(source: Source): Source {
  return (thread) => {
    const value = source(thread);
    const rest = int.extract(value, 1, value.width - 1);
    if (value.bits !== undefined || rest.bits === undefined) return value;
    return int.concat(rest, constant(1, thread.branch(int.trunc(value, 1)) ? 1 : 0));
  };
}

/** `result = operation(sources)`, and SCC says whether that is not zero. */
function testing(line: GpuLine, bits: number, operation: Binary, a: Source, b = a): Run {
  const result = line.sink(0, bits);
  return (thread) => {
    const value = operation(a(thread), b(thread));
    result(thread, value);
    setCondition(thread, isNonZero(value));
  };
}

const plain = (line: GpuLine, bits: number, operation: (thread: Thread) => Value): Run =>
  move(line.sink(0, bits), operation);

/** A 16-bit immediate of the `k` forms. */
const short = (line: GpuLine, index: number, isSigned = true): Source =>
  fixed((isSigned ? int.sext : int.zext)(constant(16, line.number(index, -0x8000, 0xffff)), 32));

const firstOne =
  (count: Unary): Unary =>
  (a) =>
    int.select(int.isZero(a), constant(32, -1), int.resize(count(a), 32));
export const searches: Readonly<Record<string, Unary>> = {
  ff1: firstOne(int.countTrailingZeros),
  flbit: firstOne(int.countLeadingZeros),
};

const arithmetic: Family<GpuLine>[] = [
  family(/^s_mov_b(32|64)$/, (line, bits) => plain(line, +bits, line.source(1, +bits))),
  family(/^s_movk_i32$/, (line) => plain(line, 32, short(line, 1))),
  family(/^s_(\w+?)(_saveexec)?_b(32|64)$/, (line, name, savesExec, bits) => {
    const operation = entryOf(bitwise, name);
    if (!operation) return undefined;
    const a = asMask(line.source(1, +bits));
    if (!savesExec) return testing(line, +bits, operation, a, asMask(line.source(2, +bits)));
    const [saved, mask] = [line.sink(0, +bits), { first: 2 * exec, count: +bits / 16 }];
    return (thread) => {
      const old = readHalves(thread, mask);
      writeHalves(thread, mask, operation(a(thread), old));
      saved(thread, old);
      setCondition(thread, isNonZero(readHalves(thread, mask)));
    };
  }),
  family(/^s_not_b(32|64)$/, (line, bits) => testing(line, +bits, int.not, line.source(1, +bits))),
  family(/^s_(add|sub)(c|b|k)?(?:_co)?(_ci)?_([iu])32$/, (line, name, form, carries, type) => {
    const result = line.sink(0, 32);
    const [a, b] = form === "k" ? [line.source(0, 32), short(line, 1)] : [line.source(1, 32), line.source(2, 32)];
    const flip = name === "sub" ? int.not : (value: Value): Value => value;
    const carryIn = form === "c" || form === "b" || carries ? condition : fixed(constant(1, 0));
    return (thread) => {
      const { sum, carry, overflow } = int.addWithCarry(a(thread), flip(b(thread)), flip(carryIn(thread)));
      result(thread, sum);
      setCondition(thread, type === "i" ? overflow : flip(carry));
    };
  }),
  family(/^s_(add|sub|mul)(?:_nc)?_u64$/, (line, name) => {
    const operation = name === "add" ? int.add : name === "sub" ? int.sub : int.mul;
    return compute(line.sink(0, 64), operation, line.source(1, 64), line.source(2, 64));
  }),
  family(/^s_mul(k|_hi)?_([iu])32$/, (line, form, type) => {
    const [a, b] = form === "k" ? [line.source(0, 32), short(line, 1)] : [line.source(1, 32), line.source(2, 32)];
    return plain(line, 32, (thread) =>
      form === "_hi" ? highProduct(a(thread), b(thread), type === "i") : int.mul(a(thread), b(thread)),
    );
  }),
  family(/^s_(lshl|lshr|ashr)_[bi](32|64)$/, (line, name, bits) =>
    testing(line, +bits, shifts[name], line.source(1, +bits), line.source(2, 32)),
  ),
  family(/^s_lshl([1-4])_add_u32$/, (line, count) => {
    const [result, a, b] = [line.sink(0, 32), line.source(1, 32), line.source(2, 32)];
    return (thread) => {
      const sum = int.add(int.shl(int.zext(a(thread), 64), constant(8, +count)), int.zext(b(thread), 64));
      result(thread, int.trunc(sum, 32));
      setCondition(thread, isNonZero(int.extract(sum, 32, 32)));
    };
  }),
  family(/^s_((min|max)_([iu]))32$/, (line, name, which, type) => {
    const [result, a, b] = [line.sink(0, 32), line.source(1, 32), line.source(2, 32)];
    const isFirst = comparisons(type === "i")[which === "min" ? "lt" : "gt"];
    return (thread) => {
      setCondition(thread, isFirst(a(thread), b(thread)));
      result(thread, extremes[name](a(thread), b(thread)));
    };
  }),
  family(/^s_bfe_([iu])(32|64)$/, (line, type, bits) =>
    testing(
      line,
      +bits,
      (a, field) => bitField(a, reduced(field, +bits), int.extract(field, 16, 7), type === "i"),
      line.source(1, +bits),
      line.source(2, 32),
    ),
  ),
  family(/^s_sext_i32_i(8|16)$/, (line, bits) => {
    const a = line.source(1, +bits);
    return plain(line, 32, (thread) => int.sext(a(thread), 32));
  }),
  family(/^s_pack_([lh])([lh])_b32_b16$/, (line, low, high) => {
    const [a, b] = [line.source(1, 32), line.source(2, 32)];
    const half = (value: Value, which: string): Value => int.extract(value, which === "h" ? 16 : 0, 16);
    return plain(line, 32, (thread) => int.concat(half(b(thread), high), half(a(thread), low)));
  }),
  family(/^s_brev_b(32|64)$/, (line, bits) => {
    const a = line.source(1, +bits);
    return plain(line, +bits, (thread) => int.reverseBits(a(thread)));
  }),
  family(/^s_bcnt1_i32_b(32|64)$/, (line, bits) =>
    testing(line, 32, (a) => int.resize(int.countOnes(a), 32), line.source(1, +bits)),
  ),
  family(/^s_(ff1|ctz|flbit|clz)_i32_[bu](32|64)$/, (line, name, bits) => {
    const a = line.source(1, +bits);
    return plain(line, 32, (thread) => searches[name === "ff1" || name === "ctz" ? "ff1" : "flbit"](a(thread)));
  }),
  family(/^s_bitset([01])_b(32|64)$/, (line, one, bits) => {
    const [a, position] = [line.source(0, +bits), line.source(1, 32)];
    return plain(line, +bits, (thread) =>
      bitwise[one === "1" ? "or" : "andn2"](a(thread), shifts.lshl(constant(+bits, 1), position(thread))),
    );
  }),
  family(/^s_bitcmp([01])_b(32|64)$/, (line, wanted, bits) => {
    const [a, position] = [line.source(0, +bits), line.source(1, 32)];
    return (thread) =>
      setCondition(thread, int.eq(int.trunc(shifts.lshr(a(thread), position(thread)), 1), constant(1, +wanted)));
  }),
  family(/^s_cmp(k)?_(eq|lg|lt|le|gt|ge)_([iu])(32|64)$/, (line, isShort, name, type, bits) => {
    const [a, b] = [line.source(0, +bits), isShort ? short(line, 1, type === "i") : line.source(1, +bits)];
    const test = comparisons(type === "i")[name];
    return (thread) => setCondition(thread, test(a(thread), b(thread)));
  }),
  family(/^s_cselect_b(32|64)$/, (line, bits) => {
    const [a, b] = [line.source(1, +bits), line.source(2, +bits)];
    return plain(line, +bits, (thread) => int.select(condition(thread), a(thread), b(thread)));
  }),
  family(/^s_getreg_b32$/, (line) => {
    const low = /^hwreg\(HW_REG_SH_MEM_BASES, (0|16), 16\)$/.exec(line.operand(1))?.[1];
    if (!low) throw notModelled(`the register ${line.operand(1)}`);
    return plain(line, 32, fixed(constant(32, (low === "0" ? apertures.private : apertures.shared) >> 16n)));
  }),
  family(/^s_setreg_b32$/, (line) =>
    /^hwreg\(HW_REG_FLAT_SCR_(LO|HI)\)$/.test(line.peek(0)) ? hint(line) : undefined,
  ),
];

const returnAddress = scalar(30);

const control: Family<GpuLine>[] = [
  family(/^s_branch$/, (line) => jump(label(line.operand(0)))),
  family(/^s_cbranch_(?:scc([01])|(vcc|exec)(n?)z)$/, (line, wanted, mask, isNegated) => {
    const halves = { first: 2 * (mask === "vcc" ? vcc : exec), count: line.chip.lanes / 16 };
    const isSet: Source = mask ? (thread) => isNonZero(readHalves(thread, halves)) : condition;
    return branch(wanted === "1" || isNegated ? isSet : (thread) => int.not(isSet(thread)), label(line.operand(0)));
  }),
  family(/^s_getpc_b64$/, (line) => plain(line, 64, fixed(constant(64, 0)))),
  family(/^s_setpc_b64$/, (line) => {
    const address = line.source(0, 64);
    if (line.halves(0).first === 2 * returnAddress)
      return (thread) => returnTo(thread, addressIn(thread, address(thread)), 0);
    return (thread) => thread.jump(instructionAt(addressIn(thread, address(thread))));
  }),
  family(/^s_swappc_b64$/, (line) => {
    const [link, address] = [line.sink(0, 64), line.source(1, 64)];
    return (thread) =>
      callTo(thread, addressIn(thread, address(thread)), (_, next) => link(thread, constant(64, next)));
  }),
  family(/^s_endpgm$/, () => (thread) => thread.finish()),
  family(/^s_trap$/, trapping),
  family(/^s_barrier(?:_(signal|wait))?$/, (line, half) => {
    if (half && line.number(0, -0x8000, 0xffff) % 0x1_0000 !== -1 && line.peek(0) !== "0xffff")
      throw notModelled("a barrier other than the workgroup's");
    const detail = { kind: "barrier", arrives: half !== "wait", waits: half !== "signal" } as const;
    return (thread) => fence(thread, line.mnemonic, detail);
  }),
  family(/^s_wait_(loadcnt|storecnt|dscnt|kmcnt)(_dscnt)?$/, (line, counter, isBoth) => {
    if (line.chip.generation < 12) return undefined;
    const count = line.number(0, 0, isBoth ? 0x3f3f : 63);
    const limits: [Counter, number][] = [[counter as Counter, isBoth ? count >> 8 : count]];
    if (isBoth) limits.push(["dscnt", count & 63]);
    return (thread) => wait(thread, limits);
  }),
  family(/^s_waitcnt_(vscnt|vmcnt|lgkmcnt)$/, (line, counter) => {
    if (line.operand(0) !== "null") throw notModelled("a wait whose count is in a register");
    const limit = line.number(1, 0, 63);
    return (thread) => wait(thread, [[counter as Counter, limit]]);
  }),
];

export const scalarFamilies: readonly Family<GpuLine>[] = [...arithmetic, ...control];

/** They change timing alone, whatever their operands. */
export const hints =
  /^s_(nop|sleep|clause|delay_alu|setprio|waitcnt_depctr|waitcnt_expcnt|wait_(?:alu|expcnt|samplecnt|bvhcnt)|inst_prefetch|set_inst_prefetch_distance|sendmsg sendmsg\(MSG_DEALLOC_VGPRS\))(\s|$)/i;

export function decodeWait(operands: string, { generation }: Chip): Run {
  if (generation === 12) throw notModelled("s_waitcnt on GFX12", undefined, "use s_wait_loadcnt and its kin");
  const terms = operands === "0" ? ["vmcnt(0)", "lgkmcnt(0)"] : operands.toLowerCase().split(/[\s&,]+/);
  const limits = terms.flatMap((term): [Counter, number][] => {
    const [, counter, count] =
      /^(vmcnt|lgkmcnt|expcnt)\((\w+)\)$/.exec(term) ?? expected("a count such as vmcnt(0)", term);
    return counter === "expcnt" ? [] : [[counter as Counter, parseIntegerIn(count, 0, 63)]];
  });
  return (thread) => wait(thread, limits);
}
