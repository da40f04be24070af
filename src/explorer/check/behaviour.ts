/** All that a program can do on one machine, in the names of its globals. */

import { irExecutable } from "../../semantics/ir/executable.js";
import { type AddressOf, type Cell, cellsOf } from "../../semantics/ir/globals.js";
import { type IrModel, irMemorySystem } from "../../semantics/ir/models.js";
import type { Executable } from "../../semantics/program/executable.js";
import { heapSize, Plan, threadAt, threadBase } from "../../semantics/program/image.js";
import { type Exploration, type ExplorationOptions, exploreExecutable } from "../../semantics/search/exploration.js";
import type { Values, Witness } from "../../semantics/search/run.js";
import { holds, type Proposition, type Term } from "../../syntax/condition.js";
import { InputError, spanAt } from "../../syntax/diagnostic.js";
import type { Instruction, Module, Operand } from "../../syntax/ir.js";
import { type DataLayout, defaultLayout } from "../../syntax/layout.js";
import type { Limits } from "../../syntax/limits.js";
import type { Program } from "../../syntax/program.js";
import type { Hardware } from "../../targets/contract/target.js";

/** The final value of each global, as a decimal string, an address such as `x+8`, or `undef`. */
export type Outcome = Readonly<Record<string, string>>;

interface Reached {
  readonly values: Values;
  readonly witness: Witness;
}

export interface Behaviour {
  readonly program: Program;
  readonly cells: readonly Cell[];
  readonly executable: Executable;
  readonly exploration: Exploration;
  /** By a key that is equal for equal outcomes of two behaviours with the same cells. */
  readonly outcomes: ReadonlyMap<string, Reached>;
}

export interface SourceOptions {
  readonly model?: IrModel;
  readonly limits?: Limits;
  /** Gives the data layout; with none it is that of a 64-bit little-endian machine. */
  readonly hardware?: Hardware;
}

export const layoutOf = ({ hardware }: SourceOptions): DataLayout => hardware?.layout ?? defaultLayout;

const isAddress = (operand: Operand): boolean =>
  operand.kind === "global" ||
  operand.kind === "expression" ||
  (operand.kind === "aggregate" && operand.elements.some(isAddress));

function takesAddress(instruction: Instruction): boolean {
  if (instruction.op === "binary") return isAddress(instruction.left) || isAddress(instruction.right);
  if (instruction.op === "cast" && instruction.operator === "ptrtoint") return true;
  const { value } = instruction as { readonly value?: Operand };
  return value !== undefined && (value.type.kind === "pointer" || isAddress(value));
}

let latest: { readonly module: Module; readonly uses: boolean } | undefined;

/** Whether an address can become a value, so that it matters where the globals lie. */
export function usesAddresses(module: Module): boolean {
  if (latest?.module === module) return latest.uses;
  const uses =
    module.globals.some(({ initial }) => initial && isAddress(initial)) ||
    module.functions.some(({ blocks }) => blocks.some(({ instructions }) => instructions.some(takesAddress)));
  latest = { module, uses };
  return uses;
}

type Side = Pick<Behaviour, "program" | "executable">;

const offsetText = (name: string, offset: bigint | number): string =>
  offset < 0 ? `${name}${offset}` : offset > 0 ? `${name}+${offset}` : name;

/** Only the source's own names count, since only those have the same addresses on both sides. */
function addressText(address: number, { program: { module }, executable: { image } }: Side): string | undefined {
  // The compiler chooses where on the stack or the heap a thing lies.
  if (address >= Plan.threads) return address - threadBase(threadAt(address)) < heapSize ? "heap" : "stack";
  const places = [...module.globals, ...module.functions].flatMap(({ name }) => {
    const found = image.symbols.get(name);
    return found ? [{ name, offset: address - found.address, size: found.size }] : [];
  });
  const place =
    places.find(({ offset, size }) => offset >= 0 && offset < size) ??
    places.find(({ offset, size }) => offset === size);
  return place && offsetText(place.name, place.offset);
}

/** A pointer that starts outside its global is named after it for as long as it keeps that value. */
function initialText(
  { global: { name, initial }, bits }: Cell,
  value: bigint,
  { executable: { image } }: Side,
): string | undefined {
  const base =
    initial?.kind === "expression" && initial.operation.op === "getelementptr" ? initial.operation.base : undefined;
  if (base?.kind !== "global") return undefined;
  const [own, start] = [name, base.name].map((symbol) => image.symbols.get(symbol)?.address);
  const isUnchanged = own !== undefined && start !== undefined && image.load(own, bits / 8) === value;
  return isUnchanged ? offsetText(base.name, BigInt.asIntN(bits, value - BigInt(start))) : undefined;
}

const pastThreads = BigInt(threadBase(32));

function cellText(cell: Cell, value: bigint | undefined, side: Side): string {
  if (value === undefined) return "undef";
  const mayBeAddress = cell.bits === side.executable.platform.pointerBits && usesAddresses(side.program.module);
  const address = mayBeAddress
    ? (initialText(cell, value, side) ??
      (value > 0xffffn && value < pastThreads ? addressText(Number(value), side) : undefined))
    : undefined;
  return address ?? (cell.bits === 1 ? value & 1n : BigInt.asIntN(cell.bits, value)).toString();
}

export const textsOf = (behaviour: Pick<Behaviour, "program" | "executable" | "cells">, values: Values): string[] =>
  behaviour.cells.map((cell, i) => cellText(cell, values[i], behaviour));

export const outcomeOf = (behaviour: Behaviour, values: Values): Outcome =>
  Object.fromEntries(textsOf(behaviour, values).map((text, i) => [behaviour.cells[i].name, text]));

export function outcomesOf(behaviour: Behaviour): Outcome[] {
  const order = ({ values: a }: Reached, { values: b }: Reached): number => {
    const at = a.findIndex((value, i) => value !== b[i]);
    return at < 0 ? 0 : (a[at] ?? -1n) < (b[at] ?? -1n) ? -1 : 1;
  };
  return [...behaviour.outcomes.values()].sort(order).map(({ values }) => outcomeOf(behaviour, values));
}

export function behaviourOf(
  program: Program,
  cells: readonly Cell[],
  executable: Executable,
  options: ExplorationOptions,
): Behaviour {
  const exploration = exploreExecutable(executable, options);
  const isNumeric = !usesAddresses(program.module) && cells.every(({ bits, size }) => bits === 8 * size);
  const named = (reached: Reached): [string, Reached] => [
    textsOf({ program, cells, executable }, reached.values).join(),
    reached,
  ];
  return {
    program,
    cells,
    executable,
    exploration,
    outcomes: isNumeric ? exploration.outcomes : new Map([...exploration.outcomes.values()].map(named)),
  };
}

/** A byte's name on both sides. They share one allocator, but each lays out its own stack frames. */
function commonName(address: number, side: Pick<Behaviour, "program" | "executable">): string | undefined {
  const text = addressText(address, side);
  if (text === "stack") return undefined;
  return text === "heap" ? `heap ${address}` : text;
}

/** Runs what a source was lowered to. Only the source can tell which of its repeated stores are not atomics. */
export function targetBehaviour(source: Behaviour, executable: Executable, options: ExplorationOptions): Behaviour {
  const { program, cells, exploration } = source;
  if (exploration.repeatedBytes.size === 0) return behaviourOf(program, cells, executable, options);
  const places = new Set([...exploration.repeatedBytes].flatMap((byte) => commonName(byte, source) ?? []));
  const isRaceFree = (address: number): boolean => places.has(commonName(address, { program, executable }) ?? "");
  return behaviourOf(program, cells, { ...executable, isRaceFree }, options);
}

export function requireThreads(program: Program): void {
  if (program.threads.length > 0) return;
  throw new InputError(program.source && spanAt(program.source, 0), "the program has no threads", {
    help: "name them P0, P1 and so on, or give --threads; for a file of single functions use check --each-function",
  });
}

/** Runs a program on the IR machine. */
export function sourceBehaviour(
  program: Program,
  options: SourceOptions = {},
  cells?: readonly Cell[],
  addressOf?: AddressOf,
): Behaviour {
  requireThreads(program);
  const layout = layoutOf(options);
  const observed = cells ?? cellsOf(program, layout);
  const memorySystem = irMemorySystem(options.model ?? "llvm", program.language);
  const executable = irExecutable(program, observed, {
    layout,
    memorySystem,
    memory: options.hardware?.target.memory,
    addressOf,
  });
  return behaviourOf(program, observed, executable, options);
}

/** Whether an outcome satisfies a claim. `undef` could be any number, so it equals each. */
export function satisfiesClaim(proposition: Proposition, behaviour: Behaviour, values: Values): boolean {
  const { cells } = behaviour;
  const indexOf = (name: string): number => {
    const index = cells.findIndex((cell) => cell.name === name);
    if (index < 0)
      throw new InputError(undefined, `${name} is no part of an outcome`, {
        help: `it has ${cells
          .slice(0, 12)
          .map((cell) => cell.name)
          .join(", ")}`,
      });
    return index;
  };
  const equals = (name: string, term: Term): boolean => {
    if (term.kind === "array")
      return term.elements.every((value, i) => equals(`${name}[${i}]`, { kind: "number", value }));
    const index = indexOf(name);
    const value = values[index];
    if (value === undefined) return true;
    if (term.kind === "number") return BigInt.asUintN(cells[index].bits, term.value - value) === 0n;
    if (term.kind === "name") return (values[indexOf(term.name)] ?? value) === value;
    return cellText(cells[index], value, behaviour) === offsetText(term.name, term.offset);
  };
  return holds(proposition, equals);
}
