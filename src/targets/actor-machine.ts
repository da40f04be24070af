/** The part of a `Machine` that is the same wherever a step is one actor's choice among its next states. */
import type { Budget, State, Step, Visitor } from "../semantics/machine.js";
import { memoisedSearch } from "../semantics/memoised-search.js";

export abstract class ActorMachine {
  protected abstract readonly actors: number;

  abstract initial(): State;
  abstract finished(state: State): boolean;
  /** One entry for each choice that the actor has now. A choice that breaks a guard or a rule leads nowhere. */
  protected abstract choices(state: State, actor: number): readonly (State | undefined)[];
  /** An actor that can go first with no loss of outcomes, if there is one. */
  protected abstract independent(state: State): number | undefined;

  protected actorOf(step: Step): number {
    return step % this.actors;
  }

  protected choiceOf(step: Step): number {
    return Math.floor(step / this.actors);
  }

  private moves(state: State, only?: number): Map<Step, State | undefined> {
    const moves = new Map<Step, State | undefined>();
    for (let actor = only ?? 0; actor < (only === undefined ? this.actors : only + 1); actor++) {
      const choices = this.choices(state, actor);
      for (let choice = 0; choice < choices.length; choice++) moves.set(actor + choice * this.actors, choices[choice]);
    }
    return moves;
  }

  enabled(state: State): Step[] {
    return [...this.moves(state).keys()];
  }

  next(state: State, step: Step): State | undefined {
    return this.choices(state, this.actorOf(step))[this.choiceOf(step)];
  }

  search(budget: Budget, visit: Visitor): void {
    // The search is depth-first, so the states whose moves are still wanted form a stack.
    const open: { state: State; moves: Map<Step, State | undefined> }[] = [];
    const reduced = {
      initial: (): State => this.initial(),
      finished: (state: State): boolean => this.finished(state),
      enabled: (state: State): Step[] => {
        const moves = this.moves(state, this.independent(state));
        open.push({ state, moves });
        return [...moves.keys()];
      },
      next(state: State, step: Step): State | undefined {
        while (open[open.length - 1].state !== state) open.pop();
        return open[open.length - 1].moves.get(step);
      },
    };
    memoisedSearch(reduced, budget, visit);
  }
}
