/** Gives each pointer parameter of a function some memory, and makes the arguments of a call. */

import { spaceOf } from "../../semantics/ir/computations.js";
import { maskOf } from "../../semantics/values/value.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { type GlobalVariable, type IrFunction, intType, type Operand, type Type } from "../../syntax/ir.js";
import { alignUp, bitsOf, type DataLayout, workgroupSpace } from "../../syntax/layout.js";
import type { Gpu } from "../../targets/contract/target.js";
import { type Access, claimedAlign, type Probe } from "./probe.js";
import { pattern, type Trial } from "./trials.js";

/** The most bytes that one parameter may reach, in workgroup memory and elsewhere. */
const [mostInWorkgroup, mostInMemory] = [0x100, 0x2_0000];
/** The harness's workgroup memory lies at the top, clear of the module's own. */
const workgroupTop = 0x1_0000;
/** A location at most here is reached by a greater offset only from a base that wraps round. */
const lowAddress = 16;
/** A fixed address is given memory if it is in this range, where no machine has anything else. */
const [firstFixed, pastFixed] = [1, 0x10_0000];

export interface Setting {
  readonly subject: IrFunction;
  readonly probe: Probe;
  readonly layout: DataLayout;
  readonly gpu: Gpu | undefined;
  /** A name for a global of the harness that the module does not use. */
  readonly nameFor: (wish: string) => string;
  /** Whether the addresses near zero are memory. */
  readonly hasLowMemory: boolean;
}

export interface Location {
  readonly address: Operand;
  readonly type: Type;
  /** Where it is an element of one of the harness's own arrays, which can start with any value. */
  readonly element?: { readonly global: string; readonly index: number };
}

export interface Fixture {
  readonly globals: readonly GlobalVariable[];
  /** Whether a cell of a global is near enough to an access to be part of the outcome. */
  readonly isWatched: (global: string, offset: number) => boolean;
  readonly locationOf: (access: Access) => Location;
  /** The cells beside an access and in its word that belong to the harness, and that the function leaves alone. */
  readonly neighboursOf: (access: Access) => Location[];
  readonly argumentsOf: (trial: Trial, bits: number) => Operand[];
}

export const isKernel = ({ subject, gpu }: Pick<Setting, "subject" | "gpu">): boolean =>
  gpu !== undefined && subject.convention === gpu.kernelConvention;

const isFlatArray = (type: Type): boolean =>
  type.kind === "array" && type.element.kind !== "array" && type.element.kind !== "struct";

/** The globals and functions that a harness has of its own. */
const harnessNames = /^(?:flag|data|(?:P|arg|argument|garbage|at|harness)\d+(?:_r\d+)?)$/;

const needsMemory = ({ hasLowMemory }: Setting, { origin, space }: Access): boolean =>
  origin.kind === "absolute" && !hasLowMemory && space !== workgroupSpace;

/** A fixed address must be memory, and no harness can mend its alignment. */
export function requireFixedAddresses(setting: Setting): void {
  for (const access of setting.probe.accesses) {
    const { origin, offset, operation } = access;
    if (needsMemory(setting, access) && (offset < firstFixed || offset >= pastFixed)) {
      throw notModelled(
        `the address 0x${offset.toString(16)}, which comes from no parameter or global, in a function that is checked alone,`,
        operation.span,
      );
    }
    if (origin.kind !== "parameter" && offset % claimedAlign(access) !== 0)
      throw new InputError(operation.span, "a call is undefined: this address lacks the alignment that is claimed");
  }
}

export const number = (type: Type, bits: bigint): Operand => ({ kind: "constant", type, bits });

export const zeroed = (name: string, type: Type, space: number): GlobalVariable => ({
  name,
  type,
  initial: number(type, 0n),
  space: space || undefined,
  align: 16,
});

export const addressOf = ({ name, space = 0 }: Pick<GlobalVariable, "name" | "space">): Operand => ({
  kind: "global",
  name,
  type: { kind: "pointer", space },
});

function displaced(base: Operand, offset: number, layout: DataLayout): Operand {
  const bits = bitsOf(base.type, layout);
  if (base.kind === "constant") return number(base.type, (base.bits + BigInt(offset)) & maskOf(bits));
  if (offset === 0) return base;
  const indices = [number(intType(bits), BigInt(offset) & maskOf(bits))];
  return {
    kind: "expression",
    type: base.type,
    operation: { op: "getelementptr", element: intType(8), base, indices },
  };
}

/**
 * With `lane` 0 a narrow location starts a word, with 1 it is the next one in that word, and so on. With `isLow`,
 * the first parameter's locations lie near address zero, and not in a global.
 */
export function fixtureOf(setting: Setting, lane: number, isLow = false): Fixture {
  const { subject, probe, layout, gpu, nameFor } = setting;
  const globals: GlobalVariable[] = [];
  const accessed = new Map<string, number[]>();
  /** For each parameter with an array, the offset in it at which the parameter points. */
  const arrays = new Map<number, { readonly global: string; readonly size: number; readonly start: number }>();
  const bases = subject.parameters.map(({ name, type, align: promised = 1 }, index) => {
    if (probe.roles[index] !== "base") return undefined;
    const own = probe.accesses.filter(({ origin }) => origin.kind === "parameter" && origin.index === index);
    const space = type.kind === "pointer" ? spaceOf(type) : (own[0]?.space ?? 0);
    const size = own[0]?.size ?? 4;
    const start = own.length > 0 ? Math.min(...own.map(({ offset }) => offset)) : 0;
    const end = Math.max(start + size, ...own.map((access) => access.offset + access.size));
    const claims = [
      ...own.map((access) => ({ offset: access.offset, align: claimedAlign(access) })),
      { offset: 0, align: Math.max(promised, probe.baseAlign) },
    ];
    const strictest = claims.reduce((most, claim) => (claim.align > most.align ? claim : most));
    if (claims.some(({ offset, align }) => (offset - strictest.offset) % align !== 0))
      throw new InputError(subject.span, `a call is undefined: no %${name} has all the alignments that are claimed`);
    const align = Math.max(size, strictest.align, ...own.map((access) => access.size));
    // The bytes before the first location.
    const skew = (((start - strictest.offset) % align) + align) % align;
    const before = (align < 4 ? 4 + ((lane * align) % 4) : align) + skew;
    const total = alignUp(before + end - start + size, Math.max(size, 4));
    if (total > (space === workgroupSpace ? mostInWorkgroup : mostInMemory) || space === 5)
      throw notModelled(`the memory that %${name} reaches, in a function that is checked alone,`, subject.span);
    if (isLow && own.includes(probe.accesses[0])) {
      const low = Math.min(lowAddress, Math.floor((start - 1) / align) * align);
      return displaced(number({ kind: "pointer", space }, BigInt(Math.max(low, 0))), -start, layout);
    }
    const wish = /^[a-z_]\w*$/i.test(name) && !harnessNames.test(name) ? name : `arg${index}`;
    const element = intType(8 * size);
    const global = {
      ...zeroed(nameFor(wish), { kind: "array", count: total / size, element }, space),
      ...(strictest.align > 16 && { align: strictest.align }),
      ...(space === workgroupSpace && { initial: undefined, pinnedAt: workgroupTop - mostInWorkgroup * (index + 1) }),
    };
    globals.push(global);
    if (space !== workgroupSpace) arrays.set(index, { global: global.name, size, start: before - start });
    accessed.set(global.name, [before, ...own.map(({ offset }) => before + offset - start)]);
    return displaced(addressOf(global), before - start, layout);
  });

  const fixed = probe.accesses.filter((access) => needsMemory(setting, access));
  for (const line of new Set(fixed.map(({ offset }) => offset - (offset % 16)))) {
    const type = { kind: "array", count: 16, element: intType(8) } as const;
    globals.push({ ...zeroed(nameFor(`at${line}`), type, gpu?.globalSpace ?? 0), pinnedAt: line });
  }

  const locationAt = ({ origin, size, space }: Access, offset: number): Location => {
    const base =
      origin.kind === "global"
        ? addressOf({ name: origin.name, space })
        : ((origin.kind === "parameter" ? bases[origin.index] : undefined) ?? number({ kind: "pointer", space }, 0n));
    const array = origin.kind === "parameter" ? arrays.get(origin.index) : undefined;
    const index = array?.size === size ? (array.start + offset) / size : Number.NaN;
    const element = array && Number.isInteger(index) ? { global: array.global, index } : undefined;
    return { address: displaced(base, offset, layout), type: intType(8 * size), element };
  };
  const isUntouched = (access: Access, offset: number): boolean =>
    !probe.accesses.some(
      (other) =>
        JSON.stringify(other.origin) === JSON.stringify(access.origin) &&
        other.offset < offset + access.size &&
        offset < other.offset + other.size,
    );
  return {
    globals,
    isWatched: (global, offset) => accessed.get(global)?.some((at) => Math.abs(at - offset) <= 16) ?? true,
    locationOf: (access) => locationAt(access, access.offset),
    neighboursOf(access) {
      const { origin, offset, size } = access;
      const inWord = (((locationAt(access, offset).element?.index ?? 0) * size) % 4) / size;
      const steps = [1, -1, ...[2, -2, 3, -3].filter((step) => inWord + step >= 0 && (inWord + step) * size < 4)];
      return (origin.kind === "parameter" && !isLow ? steps : [])
        .filter((step) => isUntouched(access, offset + step * size))
        .map((step) => locationAt(access, offset + step * size));
    },
    argumentsOf: (trial, bits) =>
      subject.parameters.map(({ name, type }, index): Operand => {
        const base = bases[index];
        if (base?.kind === "constant") return { ...base, type };
        if (base && type.kind === "pointer") return base;
        if (base)
          return { kind: "expression", type, operation: { op: "cast", operator: "ptrtoint", value: base, to: type } };
        if (isKernel({ subject, gpu }) && isFlatArray(type)) return number(type, 0n);
        if (type.kind === "array" || type.kind === "struct")
          throw notModelled(`the aggregate parameter %${name}, in a function that is checked alone,`, subject.span);
        const role = probe.roles[index];
        const width = bitsOf(type, layout);
        if (role === "index") return number(type, probe.indexValue & maskOf(width));
        if (trial.arguments) return number(type, trial.arguments[index]);
        if (role === "guard" && probe.guardValue !== undefined) return number(type, probe.guardValue & maskOf(width));
        // A parameter that is wider than the location has bits that the function must drop.
        const upper = type.kind === "int" ? pattern(width) << BigInt(bits) : 0n;
        return number(type, (upper | (role === "expected" ? trial.expected : trial.value)) & maskOf(width));
      }),
  };
}
