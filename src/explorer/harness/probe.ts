/** What a function does with its arguments: where it accesses memory, found by running it alone on the IR machine. */

import { spaceOf } from "../../semantics/ir/computations.js";
import { irExecutable } from "../../semantics/ir/executable.js";
import { irMemorySystem } from "../../semantics/ir/models.js";
import { isAccess, isWrite } from "../../semantics/program/event.js";
import { Plan, threadAt } from "../../semantics/program/image.js";
import type { Runnable } from "../../semantics/program/thread.js";
import { pathsOf } from "../../semantics/search/exploration.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { notModelled } from "../../syntax/diagnostic.js";
import type { Instruction, IrFunction, MemoryOperation, Module, Operand } from "../../syntax/ir.js";
import { bitsOf, type DataLayout, workgroupSpace } from "../../syntax/layout.js";
import type { Limits } from "../../syntax/limits.js";
import { namesUsedIn } from "./uses.js";

/**
 * `base`: an address is counted from it. `index`: it is added to one. `expected`: a `cmpxchg` compares with it.
 * `guard`: it goes into no access, and may decide whether one is made.
 */
export type Role = "base" | "index" | "expected" | "guard" | "value";

export type Origin =
  | { readonly kind: "parameter"; readonly index: number }
  | { readonly kind: "global"; readonly name: string }
  | { readonly kind: "absolute" };

export interface Access {
  readonly operation: Exclude<MemoryOperation, { op: "fence" }> & Pick<Instruction, "span">;
  readonly origin: Origin;
  readonly offset: number;
  readonly size: number;
  readonly space: number;
  readonly writes: boolean;
}

export interface Probe {
  readonly roles: readonly Role[];
  /** The alignment that a base needs for its addresses to lie at fixed offsets from it. */
  readonly baseAlign: number;
  /** What an `index` parameter holds in every call. */
  readonly indexValue: bigint;
  /** What a `guard` holds in every call, if the function needs that to reach an atomic. */
  readonly guardValue: bigint | undefined;
  /** The function's own atomics that no run reached. */
  readonly unreached: readonly Instruction[];
  /** One for each instruction and address, leaving out the function's own stack. */
  readonly accesses: readonly Access[];
  readonly fences: readonly (MemoryOperation & { op: "fence" })[];
}

/** An index is not zero if it need not be, so that a wrong scale shows. One that counts bytes must keep the alignment. */
const indices = [1n, 16n, 0n];
/** A flag that is set, the memory orders of C and Rust, and a length that holds every index. */
const guards = [1n, 2n, 3n, 4n, 5n, 64n];

/** In a trial run the bases lie this far apart, below the globals. */
const spacing = 0x100_0000;
const trialBase = (parameter: number): number => (parameter + 2) * spacing;
/** A second run moves each base by a distance of its own, which changes every low bit that `align` leaves free. */
const shiftOf = (parameter: number, align: number): number => (spacing - 1 - parameter * 0x1_0000) & -align;
const mostParameters = 12;
const mostAlign = 4096;

/** An address that lacks this alignment makes the access undefined. */
export const claimedAlign = ({ operation, size }: Pick<Access, "operation" | "size">): number =>
  operation.align ?? (operation.order ? size : 1);

function rolesOf({ parameters, blocks }: IrFunction): Role[] {
  const instructions = blocks.flatMap((block) => block.instructions);
  const definitions = new Map(instructions.map((instruction) => [instruction.result, instruction]));
  // Unoptimised code keeps its parameters in stack slots.
  const storedIn = (slot: string): Operand[] =>
    instructions.flatMap((found) =>
      found.op === "store" && found.address.kind === "local" && found.address.name === slot ? [found.value] : [],
    );
  const sliceOf = (operands: readonly Operand[]): Set<string> => {
    const names = namesUsedIn(operands, "local");
    for (const name of names) {
      const definition = definitions.get(name);
      if (definition?.op !== "atomicrmw" && definition?.op !== "cmpxchg")
        namesUsedIn(definition?.op === "alloca" ? storedIn(name) : definition, "local", names);
    }
    return names;
  };
  const isSlot = (operand: Operand): boolean =>
    operand.kind === "local" && definitions.get(operand.name)?.op === "alloca";
  const addressesOf = (instruction: Instruction): Operand[] =>
    "address" in instruction
      ? [instruction.address].filter((address) => !isSlot(address))
      : instruction.op === "call"
        ? instruction.arguments.filter(({ type }) => type.kind === "pointer")
        : [];
  const inAddresses = sliceOf(instructions.flatMap(addressesOf));
  const compared = sliceOf(instructions.flatMap((found) => (found.op === "cmpxchg" ? [found.expected] : [])));
  const written = sliceOf(
    instructions.flatMap((found) =>
      "address" in found && "value" in found && !isSlot(found.address) ? [found.value] : [],
    ),
  );
  const hasBase =
    parameters.some(({ name, type }) => type.kind === "pointer" && inAddresses.has(name)) ||
    namesUsedIn(blocks, "global").size > 0;
  const first = parameters.find(({ name }) => inAddresses.has(name));
  return parameters.map((parameter) => {
    if (!inAddresses.has(parameter.name))
      return compared.has(parameter.name) ? "expected" : written.has(parameter.name) ? "value" : "guard";
    return parameter.type.kind === "pointer" || (!hasBase && parameter === first) ? "base" : "index";
  });
}

/** One probe, and another for each value of the guards that reaches a further atomic. */
export function probesOf(module: Module, subject: IrFunction, layout: DataLayout, limits: Limits): Probe[] {
  if (subject.parameters.length > mostParameters)
    throw notModelled(`a function of more than ${mostParameters} parameters`, subject.span);
  const roles = rolesOf(subject);
  const atomics = subject.blocks.flatMap(({ instructions }) =>
    instructions.filter((found) => "order" in found && found.order),
  );
  const probeWith = (indexValue: bigint, guardValue: bigint | undefined): Probe => {
    const fixed: Partial<Record<Role, bigint>> = { index: indexValue, guard: guardValue };
    const runWith = (baseOf: (parameter: number) => number): Run => {
      const values = subject.parameters.map(({ type }, i) =>
        constant(bitsOf(type, layout), roles[i] === "base" ? baseOf(i) : (fixed[roles[i]] ?? 0)),
      );
      return run(module, subject, values, layout, limits);
    };
    const first = runWith(trialBase);
    /** For each access the parameter that it moves with, -1 if it stays, or nothing if it does neither. */
    const moversAt = (align: number): (number | undefined)[] => {
      const moved = roles.includes("base") ? runWith((i) => trialBase(i) + shiftOf(i, align)) : first;
      return first.touches.map(({ operation, address }, i) => {
        const other: Touch | undefined = moved.touches[i];
        const shift = other?.operation === operation ? other.address - address : undefined;
        const index = roles.findIndex((role, parameter) => role === "base" && shiftOf(parameter, align) === shift);
        return shift === 0 || index >= 0 ? index : undefined;
      });
    };
    // A mask does nothing to a base that is aligned enough.
    let align = 1;
    let movers = moversAt(align);
    while (movers.includes(undefined) && align < mostAlign) {
      align *= 2;
      movers = moversAt(align);
    }
    const accesses = first.touches.map(({ address, inGlobal, ...touch }, i): Access => {
      const index = movers[i];
      if (index === -1) return { ...touch, ...(inGlobal ?? { origin: { kind: "absolute" }, offset: address }) };
      if (index !== undefined)
        return { ...touch, origin: { kind: "parameter", index }, offset: address - trialBase(index) };
      throw notModelled(
        "an address that is not a parameter plus an offset, in a function that is checked alone,",
        touch.operation.span,
      );
    });
    const unreached = atomics.filter((atomic) => !first.reached.has(atomic));
    return {
      roles,
      baseAlign: align,
      indexValue,
      guardValue,
      unreached,
      accesses,
      fences: first.fences,
    };
  };
  const fits = ({ accesses }: Probe): boolean =>
    accesses.every(({ origin, offset, size }) => origin.kind !== "absolute" && offset % size === 0);
  const withGuards = (guardValue?: bigint): Probe => {
    const probes = (roles.includes("index") ? indices : [0n]).map((index) => probeWith(index, guardValue));
    return probes.find(fits) ?? probes[0];
  };
  const probes = [withGuards()];
  for (const guardValue of roles.includes("guard") ? guards : []) {
    const left = unreachedBy(probes);
    const next = left.length > 0 && withGuards(guardValue);
    if (next && left.some((atomic) => !next.unreached.includes(atomic))) probes.push(next);
  }
  return probes;
}

export const unreachedBy = (probes: readonly Probe[]): Instruction[] =>
  probes[0].unreached.filter((atomic) => probes.every(({ unreached }) => unreached.includes(atomic)));

/** An access of one run. The address is the pointer's own number, in its address space. */
interface Touch extends Omit<Access, "origin" | "offset"> {
  readonly address: number;
  readonly inGlobal: Pick<Access, "origin" | "offset"> | undefined;
}

interface Run extends Pick<Probe, "fences"> {
  readonly touches: readonly Touch[];
  readonly reached: ReadonlySet<Instruction | undefined>;
}

function run(module: Module, subject: IrFunction, values: readonly Value[], layout: DataLayout, limits: Limits): Run {
  // A trial base need not have the alignment that an access claims.
  const originals = new Map<Instruction | undefined, Instruction>();
  const loosened = (instruction: Instruction): Instruction => {
    const copy = "address" in instruction ? { ...instruction, align: 1 } : instruction;
    originals.set(copy, instruction);
    return copy;
  };
  const functions = module.functions.map((found) => ({
    ...found,
    blocks: found.blocks.map((block) => ({ ...block, instructions: block.instructions.map(loosened) })),
  }));
  const executable = irExecutable({ module: { ...module, functions }, threads: [], language: "ir" }, [], {
    layout,
    memorySystem: irMemorySystem("sc", "ir"),
    memory: { open: Number.MAX_SAFE_INTEGER },
  });
  const { platform, labels, image } = executable;
  const entry = labels.get(subject.name) ?? -1;
  const [paths] = pathsOf(
    { ...executable, threads: [{ name: subject.name, start: (thread) => platform.enter(thread, entry, values) }] },
    { limits },
  );

  const globalAt = (address: number): Touch["inGlobal"] => {
    for (const { name } of module.globals) {
      const found = image.symbols.get(name);
      if (found && address >= found.address && address < found.address + found.size)
        return { origin: { kind: "global", name }, offset: address - found.address };
    }
    return undefined;
  };
  const touches = new Map<string, Touch>();
  const fences = new Set<MemoryOperation & { op: "fence" }>();
  const events = paths.flatMap((path) => path.events);
  for (const event of events) {
    const operation = originals.get(event.instruction.origin);
    if (operation?.op === "fence") fences.add(operation);
    if (!operation || !isAccess(event) || threadAt(event.address) === 0) continue;
    if (!("address" in operation))
      throw notModelled("a library call that accesses memory, in a function that is checked alone,", operation.span);
    const key = `${executable.code.indexOf(event.instruction as Runnable)} ${event.address}`;
    const space = spaceOf(operation.address.type);
    touches.set(key, {
      operation,
      address: event.address - (space === workgroupSpace ? Plan.workgroups : 0),
      inGlobal: globalAt(event.address),
      size: event.size,
      space,
      writes: isWrite(event) || (touches.get(key)?.writes ?? false),
    });
  }
  const reached = new Set(events.map(({ instruction }) => originals.get(instruction.origin)));
  return { touches: [...touches.values()], fences: [...fences], reached };
}
