import { closest, distance } from "fastest-levenshtein";
import { InputError, listWithOr, type Span } from "./diagnostic.js";

/** The error for a mistyped target, lowering, model or the like, with the nearest known name. */
export function unknownName(kind: string, name: string, known: readonly string[], span?: Span): InputError {
  const nearest = known.length > 0 ? closest(name, known) : undefined;
  const isNear = nearest !== undefined && distance(name, nearest) <= Math.max(2, name.length / 2);
  const choices = known.length > 0 ? `use ${listWithOr(known)}` : undefined;
  return new InputError(span, `unknown ${kind} "${name}"`, {
    help: isNear ? `did you mean ${nearest}? Otherwise ${choices}` : choices,
  });
}
