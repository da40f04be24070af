/** From a function's traces: which calls its harnesses need, and which other functions have the same ones. */
import type { Access } from "../../harness/probe.js";
import { type Way, wayOf, waysOf } from "../../harness/trials.js";
import { memoryOf, settled } from "./obligations.js";
import type { Lane } from "./proof.js";
import type { Solver } from "./solver.js";
import { masksOf, skeletonOf, type Trace } from "./trace.js";

export interface Ways {
  readonly ways: readonly Way[];
  /** The events of all paths, and which of them each way takes. */
  readonly skeleton: string;
  /** What each path's results depend on. It is empty if there are none. */
  readonly results: string;
}

/** The usual ways, without one that adds no new events, and with one for each path that only rare values take. */
export function waysThrough(lane: Lane, access: Access, solver: Solver): Ways {
  const { sides } = lane;
  const location = lane.locationOf(access);
  const paths = sides.target.map((trace) => ({
    trace,
    skeleton: skeletonOf(trace, location),
    ...settled(sides, trace),
  }));
  const skeletons = [...new Set(paths.map(({ skeleton }) => skeleton))].sort();
  const covered = new Set<string>();
  const ways: Way[] = [];
  const taken: string[] = [];
  const add = (way: Way, model: ReadonlyMap<number, bigint>): void => {
    const own = paths.filter(({ isTaken }) => lane.valueIn(model, isTaken) === 1n).map(({ skeleton }) => skeleton);
    if (way.ending === "keeps" && ways.length > 0 && own.every((skeleton) => covered.has(skeleton))) return;
    for (const skeleton of own) covered.add(skeleton);
    ways.push(way);
    taken.push(`${way.ending} ${skeletons.map((skeleton) => +own.includes(skeleton)).join("")}`);
  };
  for (const way of waysOf(access)) add(way, lane.modelOf(access, way.trial));

  const endingOf = (model: ReadonlyMap<number, bigint>): Way["ending"] => {
    const isTaken = (trace: Trace): boolean =>
      !trace.failsSpuriously && lane.valueIn(model, settled(sides, trace).isTaken) === 1n;
    const trace = sides.source.find(isTaken);
    if (!trace?.events.some(({ kind }) => kind === "write"))
      return access.operation.op === "cmpxchg" ? "fails" : "reads";
    const [before, after] = [memoryOf(sides), settled(sides, trace).memory].map((memory) =>
      lane.valueIn(model, memory.load(location.address, location.size)),
    );
    return before === after && access.operation.op !== "store" ? "keeps" : "changes";
  };
  for (const { trace, skeleton, isTaken } of paths) {
    if (trace.ending !== "exit" || trace.repeated.size > 0 || covered.has(skeleton)) continue;
    const answer = solver.solve(isTaken, false);
    if (answer.kind === "holds")
      add(wayOf(access, endingOf(answer.model), lane.counterexample(answer.model, access).trial), answer.model);
  }
  const results = paths.flatMap(({ trace, skeleton }) =>
    trace.results.map((value, i) => `\n${skeletons.indexOf(skeleton)} ${i} ${masksOf(value)}`),
  );
  return { ways, skeleton: [...skeletons, ...taken].join("\n"), results: [...new Set(results)].sort().join("") };
}
