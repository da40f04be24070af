/** Runs a litmus test to herd7's states and verdict. */
import { arbitraryValue } from "../../semantics/cat/arbitrary.js";
import { isAccess } from "../../semantics/program/event.js";
import { exploreExecutable } from "../../semantics/search/exploration.js";
import type { Exploration } from "../../semantics/search/findings.js";
import type { Values } from "../../semantics/search/outcome.js";
import type { Witness } from "../../semantics/search/run.js";
import { holds, type Proposition, type Term } from "../../syntax/condition.js";
import { InputError } from "../../syntax/diagnostic.js";
import { defaultLimits } from "../../syntax/limits.js";
import type { LitmusTest } from "../../syntax/litmus/test.js";
import { type Item, type LitmusLoader, type LoadedLitmus, type LoadOptions, shownNames } from "./loaded.js";

export type LitmusOptions = Omit<LoadOptions, "sizes">;

export interface LitmusState {
  /** One for each of the result's `items`. */
  readonly values: readonly string[];
  readonly satisfies: boolean;
  readonly witness: Witness;
}

export interface LitmusResult {
  readonly test: LitmusTest;
  readonly loaded: LoadedLitmus;
  readonly exploration: Exploration;
  /** What a state shows, in herd7's order. */
  readonly items: readonly Item[];
  readonly states: readonly LitmusState[];
  readonly verdict: "Ok" | "No" | "Undef";
  readonly observation: "Never" | "Sometimes" | "Always";
}

function textOf({ bits, signed }: Item, value: bigint, { executable }: LoadedLitmus): string {
  if (value < 128n) return String(Number(value));
  if (value === BigInt.asUintN(bits, arbitraryValue) && executable.memorySystem.relaxations) return "S0";
  const cut = signed ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value);
  return (cut > 0xffffn && cut < 0x8000_0000n && executable.image.nameOf(Number(cut))) || cut.toString();
}

function itemText(item: Item, values: Values, loaded: LoadedLitmus): string {
  if (!item.isArray) return textOf(item, values[item.positions[0]] ?? 0n, loaded);
  return `{${item.positions.map((position) => textOf(item, values[position] ?? 0n, loaded)).join(",")}}`;
}

function itemNamed(name: string, loaded: LoadedLitmus): Item {
  const item = loaded.items.get(name);
  if (item) return item;
  throw new InputError(undefined, `the test does not observe ${name}`, { help: "add it to the test's locations" });
}

function termText(term: Term, item: Item, values: Values, loaded: LoadedLitmus): string {
  const number = (value: bigint): string => textOf(item, BigInt.asUintN(128, value), loaded);
  if (term.kind === "number") return number(term.value);
  if (term.kind === "array") return `{${term.elements.map(number).join(",")}}`;
  return term.kind === "name"
    ? itemText(itemNamed(term.name, loaded), values, loaded)
    : term.name + (term.offset ? `+${term.offset}` : "");
}

export function satisfies(proposition: Proposition, values: Values, loaded: LoadedLitmus): boolean {
  return holds(proposition, (name, term) => {
    const item = itemNamed(name, loaded);
    const value = values[item.positions[0]] ?? 0n;
    const areSmall = term.kind === "number" && !item.isArray && value < 128n && term.value < 128n && term.value >= 0n;
    return areSmall ? value === term.value : itemText(item, values, loaded) === termText(term, item, values, loaded);
  });
}

function compareItems(a: Item, b: Item): number {
  const group = ({ rank, name }: Item): number => (rank ? 0 : name.endsWith("]") ? 2 : 1);
  const byRank = a.rank && b.rank ? a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1] : 0;
  return group(a) - group(b) || byRank || (a.name < b.name ? -1 : a.name > b.name ? 1 : 0);
}

/** herd7 takes a location for one cell, whatever its type. With the high byte first, that needs the cell's true size. */
function accessSizes({ executable: { image } }: LoadedLitmus, exploration: Exploration): Map<string, number> {
  const accesses = exploration.paths().flatMap((paths) => paths.flatMap(({ events }) => events.filter(isAccess)));
  const sizes = new Map<string, number>();
  for (const [name, { address, size }] of image.symbols) {
    const own = accesses.filter((access) => access.address >= address && access.address < address + size);
    const isUniform =
      own.length > 0 && own.every((access) => access.address === address && access.size === own[0].size);
    if (isUniform && own[0].size !== size && size <= 8) sizes.set(name, own[0].size);
  }
  return sizes;
}

export function resultOfLitmus(
  test: LitmusTest,
  load: LitmusLoader,
  options: LitmusOptions,
  first = load(test, options),
): LitmusResult {
  const { filter } = test;
  const explore = (ready: LoadedLitmus): Exploration =>
    exploreExecutable(ready.executable, {
      limits: options.limits ?? defaultLimits,
      keeps: filter && ((values) => satisfies(filter, values, ready)),
    });
  let loaded = first;
  let exploration = explore(loaded);
  const sizes =
    loaded.executable.image.bigEndian && !test.memory.some(({ count }) => count)
      ? accessSizes(loaded, exploration)
      : undefined;
  if (sizes?.size) {
    loaded = load(test, { sizes, ...options });
    exploration = explore(loaded);
  }
  const isUndefined =
    (test.architecture === "C" || exploration.flags !== undefined) &&
    exploration.problems.some((problem) => problem.isUndefined);
  const [problem] = exploration.problems;
  if (problem && !isUndefined)
    throw new InputError(problem.instruction?.span ?? test.conditionSpan, `in P${problem.thread}, ${problem.cause}`);

  const byName = new Map<string, Item>();
  for (const name of shownNames(test)) {
    const item = loaded.items.get(name);
    if (item) byName.set(item.name, item);
  }
  const items = [...byName.values()].sort(compareItems);
  const states = new Map<string, LitmusState>();
  for (const { values, witness } of exploration.outcomes.values()) {
    const texts = items.map((item) => itemText(item, values, loaded));
    const key = texts.join(";");
    if (!states.has(key))
      states.set(key, { values: texts, satisfies: satisfies(test.condition, values, loaded), witness });
  }
  const all = [...states.values()];
  const some = all.some((state) => state.satisfies);
  const every = all.every((state) => state.satisfies);
  const isOk = test.quantifier === "forall" ? every : some === (test.quantifier === "exists");
  return {
    test,
    loaded,
    exploration,
    items,
    states: all,
    verdict: isUndefined ? "Undef" : isOk ? "Ok" : "No",
    observation: !some ? "Never" : every ? "Always" : "Sometimes",
  };
}
