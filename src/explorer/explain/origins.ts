/** Which IR operation an instruction comes from. A table says so; a compiler does not, so accesses are matched. */
import type { Node } from "../../semantics/machines/commit-order/model.js";
import { Annotation, type Event, has, type Instruction, isAccess } from "../../semantics/program/event.js";
import type { Executable } from "../../semantics/program/executable.js";
import { intersects } from "../../semantics/program/fragments.js";
import type { Extent } from "../../semantics/program/image.js";
import type { Path } from "../../semantics/program/path.js";
import { unstartedPath } from "../../semantics/program/path.js";
import type { Instruction as IrInstruction } from "../../syntax/ir.js";
import type { Program } from "../../syntax/program.js";
import type { Comparison } from "../check/compare.js";
import type { Lowered } from "../check/lowered.js";
import type { Counterparts } from "./cycle.js";
import { nodesOf } from "./execution.js";

export interface Matching extends Counterparts {
  /** Like `of`, but also for the further events of an operation: its barriers, its retries, its other half. */
  readonly within: readonly (Node | undefined)[];
}

export interface Origins {
  /** Matches one path for each of the target's threads. */
  readonly match: (paths: readonly Path[]) => Matching;
  /** The IR instruction that each line of the first lowered file comes from. Lines count from 1. */
  readonly lines: () => Map<number, IrInstruction>;
}

interface Alignment {
  readonly path: Path;
  readonly score: number;
  /** For each of the target's events, the index of its event on `path`. */
  readonly indices: readonly (number | undefined)[];
}

/** A thread with a loop has many paths, and a few of them pass every instruction. */
const mostPathsTried = 48;

/** Where some memory of the source lies in the target. */
function moved(event: Event, source: Executable, target: Executable): Extent {
  for (const [name, symbol] of source.image.symbols) {
    const there = intersects(symbol, event) && target.image.symbols.get(name);
    if (there) return { address: event.address - symbol.address + there.address, size: event.size };
  }
  return event;
}

/** The order-preserving matching with the greatest total affinity. */
function align(own: readonly Event[], path: Path, affinity: (own: Event, theirs: Event) => number): Alignment {
  const theirs = path.events;
  const best = Array.from({ length: own.length + 1 }, () => new Int32Array(theirs.length + 1));
  for (const [i, event] of own.entries()) {
    for (const [j, other] of theirs.entries())
      best[i + 1][j + 1] = Math.max(best[i][j + 1], best[i + 1][j], best[i][j] + affinity(event, other));
  }
  const indices: (number | undefined)[] = own.map(() => undefined);
  for (let [i, j] = [own.length, theirs.length]; i > 0 && j > 0; ) {
    if (best[i][j] === best[i][j - 1]) j--;
    else if (best[i][j] === best[i - 1][j]) i--;
    else indices[--i] = --j;
  }
  return { path, score: best[own.length][theirs.length] - theirs.length, indices };
}

/**
 * Adds the lines that make no event but name a global, as those that form an address or store a result do. They
 * belong to their function's one operation on that global, or to the next operation if that is on it.
 */
function withMentions(
  found: ReadonlyMap<number, IrInstruction>,
  { module }: Program,
  { code, labels }: Executable,
  lineOf: (instruction: Instruction) => number | undefined,
): Map<number, IrInstruction> {
  const all = new Map(found);
  const starts = module.functions.map(({ name }) => labels.get(name) ?? code.length);
  for (const [i, { blocks }] of module.functions.entries()) {
    const operations = blocks.flatMap(({ instructions }) => instructions);
    let next: IrInstruction | undefined;
    for (const instruction of code
      .slice(starts[i], Math.min(...starts.filter((start) => start > starts[i])))
      .reverse()) {
      const line = lineOf(instruction);
      const words = instruction
        .text()
        .trim()
        .split(/[^\w.$]+/)
        .slice(1);
      const users = operations.filter(
        (operation) =>
          "address" in operation && operation.address.kind === "global" && words.includes(operation.address.name),
      );
      next = found.get(line ?? 0) ?? next;
      const origin = users.length === 1 ? users[0] : users.find((user) => user === next);
      if (line && origin && !found.has(line)) all.set(line, origin);
    }
  }
  return all;
}

export function originsOf({ source, target }: Comparison, lowered: Lowered): Origins {
  const table = lowered.kind === "assembly" ? lowered.origins : undefined;
  const file = lowered.kind === "assembly" ? lowered.sources[0] : lowered.program.source;
  const lineOf = ({ span }: Instruction): number | undefined =>
    span?.source.file === file?.file ? span?.line : undefined;
  const stated = ({ instruction }: Event): IrInstruction | undefined => table?.[(lineOf(instruction) ?? 0) - 1];
  const sourcePaths = source.exploration.paths();
  const places = new Map<Event, Extent>();
  const mayStandFor = (own: Event, theirs: Event): boolean => {
    const place = places.get(theirs) ?? moved(theirs, source.executable, target.executable);
    places.set(theirs, place);
    const agrees = (stated(own) ?? theirs.instruction.origin) === theirs.instruction.origin;
    return agrees && own.kind === theirs.kind && (!isAccess(own) || intersects(own, place));
  };
  const affinity = (own: Event, theirs: Event): number => {
    if (!mayStandFor(own, theirs)) return 0;
    if (!isAccess(own)) return 2;
    const isSameValue = own.value.bits !== undefined && own.value.bits === theirs.value.bits;
    return 8 + (own.pair >= 0 === theirs.pair >= 0 ? 2 : 0) + (isSameValue ? 1 : 0);
  };
  const alignment = ({ events, ending }: Path, thread: number): Alignment => {
    const rank = ({ score, path }: Alignment): number => 2 * score + (path.ending.kind === ending.kind ? 1 : 0);
    const distance = (path: Path): number => Math.abs(path.events.length - events.length);
    return (sourcePaths[thread] ?? [])
      .toSorted((a, b) => distance(a) - distance(b))
      .slice(0, mostPathsTried)
      .map((path) => align(events, path, affinity))
      .reduce((a, b) => (rank(b) > rank(a) ? b : a), align(events, unstartedPath, affinity));
  };

  /** An event with no counterpart of its own belongs to the matched neighbour that needs it. */
  const owners = ({ events }: Path, { path, indices }: Alignment): (number | undefined)[] =>
    events.map((event, i) => {
      const matched = (index: number | undefined): boolean => index !== undefined;
      const [before, after] = [indices.slice(0, i).findLast(matched), indices.slice(i).find(matched)].map(
        (index) => path.events[index ?? -1] as Event | undefined,
      );
      if (matched(indices[i])) return indices[i];
      if (isAccess(event)) return [after, before].find((other) => other && mayStandFor(event, other))?.index;
      if (stated(event)) return [before, after].find((other) => other?.instruction.origin === stated(event))?.index;
      const isOrdered = (other: Event | undefined, annotation: number): boolean =>
        other !== undefined && [other, path.events[other.pair]].some((half) => half && has(half, annotation));
      const trails = isOrdered(before, Annotation.acquire) && matched(indices[i - 1]);
      const leads = isOrdered(after, Annotation.release) || isOrdered(after, Annotation.sequential);
      return (leads && !trails ? after : (before ?? after))?.index;
    });

  const match = (own: readonly Path[]): Matching => {
    const alignments = own.map(alignment);
    const paths = alignments.map(({ path }) => path);
    const nodes = nodesOf(paths);
    const numbered = (lists: readonly (readonly (number | undefined)[])[]): (Node | undefined)[] =>
      lists.flatMap((indices, thread) => {
        const theirs = nodes.filter((node) => node.thread === thread);
        return indices.map((index) => theirs[index ?? -1]);
      });
    return {
      executable: source.executable,
      paths,
      of: numbered(alignments.map(({ indices }) => indices)),
      within: numbered(own.map((path, thread) => owners(path, alignments[thread]))),
    };
  };

  const lines = (): Map<number, IrInstruction> => {
    if (table) return new Map(table.flatMap((origin, i) => (origin ? [[i + 1, origin] as const] : [])));
    const found = new Map<number, IrInstruction>();
    for (const [thread, paths] of target.exploration.paths().entries()) {
      for (const path of paths.slice(0, mostPathsTried / 4)) {
        const aligned = alignment(path, thread);
        for (const [i, index] of owners(path, aligned).entries()) {
          const line = lineOf(path.events[i].instruction);
          const origin = aligned.path.events[index ?? -1]?.instruction.origin;
          if (line && origin && !found.has(line)) found.set(line, origin);
        }
      }
    }
    // What lies between two lines of one operation, such as the body of a retry loop, is part of it.
    const known = [...found.keys()].sort((a, b) => a - b);
    for (const [i, line] of known.entries()) {
      const origin = found.get(line);
      if (origin && origin === found.get(known[i + 1]))
        for (let between = line + 1; between < known[i + 1]; between++) found.set(between, origin);
    }
    return lowered.kind === "assembly" ? withMentions(found, source.program, target.executable, lineOf) : found;
  };
  return { match, lines };
}
