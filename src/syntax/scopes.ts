/** The `scopes:` comment, which places GPU threads: `(agent (workgroup (wavefront P0) (wavefront P1)))`. */
import { InputError } from "./diagnostic.js";
import type { Scanner } from "./litmus/scanner.js";
import type { Placement } from "./program.js";
import { unknownName } from "./unknown-name.js";

const levels = ["system", "agent", "cluster", "workgroup", "wavefront"] as const;
const clusterLevel = levels.indexOf("cluster");
/** NVPTX's words. */
const otherNames: Readonly<Record<string, string>> = { device: "agent", block: "workgroup", warp: "wavefront" };
const word = /[\w.$]+/y;

/** A thread is `P` and its number, or its function's name. It has to itself each level that is left out below it. */
export function readScopes(scanner: Scanner, threads: readonly string[]): Placement[] {
  const whole = scanner.here();
  const placed = new Map<number, Placement>();
  const counts = levels.map(() => 0);
  let hasClusters = false;
  const enter = (outer: readonly number[]): number[] => [...outer, counts[outer.length]++];

  const readThread = (outer: readonly number[]): void => {
    const span = scanner.here();
    const name = scanner.require(word, 'a thread or ")"');
    const named = threads.findIndex((thread, index) => thread === name && !placed.has(index));
    const thread = named >= 0 ? named : threads.findIndex((_, index) => name === `P${index}`);
    if (thread < 0) throw unknownName("thread", name, threads, span);
    if (placed.has(thread)) throw new InputError(span, `${name} is placed twice`);
    let units = outer;
    while (units.length < levels.length) units = enter(units);
    placed.set(thread, { wavefront: units[4], workgroup: units[3], cluster: units[2], agent: units[1] });
  };

  const readUnit = (outer: readonly number[] | undefined): void => {
    scanner.expect("(");
    const span = scanner.here();
    const name = scanner.require(word, "a scope");
    const level = (levels as readonly string[]).indexOf(Object.hasOwn(otherNames, name) ? otherNames[name] : name);
    if (level < 0) throw unknownName("scope", name, [...levels, ...Object.keys(otherNames)], span);
    hasClusters ||= level === clusterLevel;
    let around = outer ?? new Array(Math.min(level, clusterLevel)).fill(0);
    // A workgroup that stands in no cluster is one by itself.
    if (around.length === clusterLevel && level > clusterLevel) around = enter(around);
    if (outer && level !== around.length) {
      throw new InputError(
        span,
        `the level ${name} cannot stand directly inside the level ${levels[outer.length - 1]}`,
      );
    }
    const units = enter(level > around.length ? [0, 0, 0, 0] : around);
    while (!scanner.accept(")")) (scanner.sees("(") ? readUnit : readThread)(units);
  };

  do readUnit(undefined);
  while (!scanner.atEnd());
  return threads.map((name, thread) => {
    const placement = placed.get(thread);
    if (!placement) throw new InputError(whole, `the scopes do not place ${name}`);
    const { cluster: _, ...alone } = placement;
    return hasClusters ? placement : alone;
  });
}

export function printScopes(placement: readonly Placement[]): string {
  const print = (threads: readonly number[], depth: number): string => {
    const level = levels[depth];
    if (level === undefined) return threads.map((thread) => `P${thread}`).join(" ");
    if (level === "cluster" && placement.every(({ cluster }) => cluster === undefined))
      return print(threads, depth + 1);
    const unitOf = (thread: number): number => (level === "system" ? 0 : (placement[thread][level] ?? 0));
    const members = (unit: number): number[] => threads.filter((thread) => unitOf(thread) === unit);
    return [...new Set(threads.map(unitOf))].map((unit) => `(${level} ${print(members(unit), depth + 1)})`).join(" ");
  };
  return print([...placement.keys()], placement.some(({ agent }) => agent !== placement[0].agent) ? 0 : 1);
}
