/** The events that make a check fail. */
import type { Check } from "./compile.js";
import type { Evaluation } from "./evaluation.js";
import type { Term } from "./terms.js";

/** Those on the shortest way along a relation, with both ends, or none if there is no way. */
function shortestWay(evaluation: Evaluation, relation: Term, from: number, to: number): number[] | undefined {
  const offset = evaluation.at(relation);
  const ways = [[from]];
  const seen = new Set<number>();
  for (const way of ways) {
    for (const next of evaluation.matrices.membersOf(offset, way[way.length - 1])) {
      if (next === to) return [...way, to];
      if (seen.size < seen.add(next).size) ways.push([...way, next]);
    }
  }
  return undefined;
}

const along = (evaluation: Evaluation, relation: Term, way: readonly number[]): number[] =>
  way.slice(1).flatMap((to, i) => behind(evaluation, relation, way[i], to));

/** The events by way of which a pair is in a relation. */
function behind(evaluation: Evaluation, { operation, operands }: Term, from: number, to: number): number[] {
  const { matrices } = evaluation;
  const [a, b] = operands;
  const has = (term: Term, row: number, column: number): boolean => matrices.has(evaluation.at(term), row, column);
  const within = (term: Term, row = from, column = to): number[] => behind(evaluation, term, row, column);
  switch (operation) {
    case "union":
      return within(has(a, from, to) ? a : b);
    case "intersection":
      return [...within(a), ...within(b)];
    case "difference":
    case "rows":
    case "columns":
      return within(a);
    case "inverse":
      return within(a, to, from);
    case "closure":
      return along(evaluation, a, shortestWay(evaluation, a, from, to) ?? []);
    case "sequence": {
      const middle = matrices.membersOf(evaluation.at(a), from).find((event) => has(b, event, to)) ?? from;
      return [...within(a, from, middle), ...within(b, middle, to)];
    }
    default:
      return [from, to];
  }
}

/** The ends of the offending pair come first. */
export function offendersOf(evaluation: Evaluation, { predicate, subject }: Check): number[] {
  const { matrices } = evaluation;
  const offset = evaluation.at(subject);
  if (subject.sort === "set") return subject.operation === "inhabited" ? [] : matrices.membersOf(offset);
  const ways = evaluation.structure.events.flatMap(({ id }): number[][] => {
    if (predicate === "acyclic") return [shortestWay(evaluation, subject, id, id) ?? []];
    return matrices.membersOf(offset, id).flatMap((to) => (predicate === "empty" || to === id ? [[id, to]] : []));
  });
  const [way = []] = ways.filter(({ length }) => length > 0).sort((a, b) => a.length - b.length);
  return [...new Set([...way.slice(0, 2), ...along(evaluation, subject, way)])];
}
