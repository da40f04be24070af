/** The part of a `Machine` that is the same wherever a step is one actor's choice among its next states. */
import type { Budget, State, Step, Visitor } from "../program/machine.js";
import { StateSet } from "./state-set.js";

export abstract class ActorMachine {
  protected abstract readonly actors: number;

  abstract initial(): State;
  abstract finished(state: State): boolean;
  /**
   * One entry for each choice that the actor has now. A choice that breaks a guard or a rule leads nowhere.
   * With `mayReuse`, the given state may be changed to become one of them.
   */
  protected abstract choices(state: State, actor: number, mayReuse: boolean): readonly (State | undefined)[];
  /** An actor that can go first with no loss of outcomes, if there is one. */
  protected abstract independent(state: State): number | undefined;

  protected actorOf(step: Step): number {
    return step % this.actors;
  }

  protected choiceOf(step: Step): number {
    return Math.floor(step / this.actors);
  }

  enabled(state: State): Step[] {
    const actors = Array.from({ length: this.actors }, (_, actor) => actor);
    return actors.flatMap((actor) =>
      this.choices(state, actor, false).map((_, choice) => actor + choice * this.actors),
    );
  }

  next(state: State, step: Step): State | undefined {
    return this.choices(state, this.actorOf(step), false)[this.choiceOf(step)];
  }

  /** Depth-first. Forced steps are taken in place, and only the states where the search branches are stored. */
  search(budget: Budget, visit: Visitor): void {
    const first = this.initial();
    const seen = new StateSet(first.length);
    const cost = 1 + (first.length >> 3);
    const trail: Step[] = [];
    const tryEach = (choices: readonly (State | undefined)[], actor: number): boolean => {
      const depth = trail.length;
      return choices.some((next, choice) => {
        trail[depth] = actor + choice * this.actors;
        const isStopped = next !== undefined && enter(next);
        trail.length = depth;
        return isStopped;
      });
    };
    const enter = (start: State): boolean => {
      let state = start;
      for (let actor = this.independent(state); actor !== undefined; actor = this.independent(state)) {
        const choices = this.choices(state, actor, true);
        if (--budget.states < 0) return true;
        if (choices.length !== 1 || !choices[0]) return tryEach(choices, actor);
        state = choices[0];
        trail.push(actor);
      }
      if (!seen.add(state)) return false;
      budget.states = seen.isFull ? -1 : budget.states - cost;
      if (budget.states < 0) return true;
      if (this.finished(state)) return visit(state, () => [...trail]);
      for (let actor = 0; actor < this.actors; actor++) {
        const choices = this.choices(state, actor, false);
        if (choices.length > 0 && tryEach(choices, actor)) return true;
      }
      return false;
    };
    enter(first);
  }
}
