/** The verdict on a program by itself: its claims, and its problems. */
import { InputError } from "../../syntax/diagnostic.js";
import type { Claim } from "../../syntax/program.js";
import { type Behaviour, type Reached, satisfiesClaim } from "./behaviour.js";

export type RunVerdict = "Ok" | "No" | "Undef";

export interface JudgedClaim extends Pick<Claim, "kind" | "text"> {
  /** Absent where the search was cut short before it could tell. */
  readonly holds?: boolean;
  readonly counterexample?: Reached;
}

function judgeClaim({ kind, text, proposition, span }: Claim, behaviour: Behaviour): JudgedClaim {
  try {
    const found = [...behaviour.outcomes.values()].find(({ values }) => satisfiesClaim(proposition, behaviour, values));
    const holds = !found && behaviour.exploration.cut ? undefined : (kind === "allowed") === (found !== undefined);
    return { kind, text, holds, counterexample: holds ? undefined : found };
  } catch (error) {
    throw error instanceof InputError ? error.at(span) : error;
  }
}

/** An `Ok` says nothing where the search `isCut`. */
export function judgeRun(behaviour: Behaviour): { verdict: RunVerdict; isCut: boolean; claims: JudgedClaim[] } {
  const { problems, cut } = behaviour.exploration;
  const claims = (behaviour.program.claims ?? []).map((claim) => judgeClaim(claim, behaviour));
  const fails = problems.length > 0 || claims.some(({ holds }) => holds === false);
  const verdict = problems.some(({ isUndefined }) => isUndefined) ? "Undef" : fails ? "No" : "Ok";
  return { verdict, isCut: cut !== undefined, claims };
}
