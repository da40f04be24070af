/** Estimates the size of a search from how far it has got at each open choice: the rest is taken to be like the past. */
import type { Evidence } from "../../reductions/deferral.js";

interface Choice {
  /** How many answers have been begun, and how many are left. */
  begun: number;
  left: number;
  /** The number of executions when the choice was met. */
  from: number;
  /** And when the latest answer was begun. */
  latest: number;
  /** How many its first answer had. */
  first: number;
  /** For a read, whether it will be deferred too. */
  evidence: Evidence | undefined;
}

export class Odometer {
  executions = 0;
  private readonly choices: Choice[] = [];
  private depth = 0;
  /** The executions of all later answers, and what they would have been if each had been like its first. */
  private later = 1;
  private likeFirst = 1;

  enter(answers: number, evidence?: Evidence): Choice {
    const { executions } = this;
    this.choices[this.depth] ??= { begun: 0, left: 0, from: 0, latest: 0, first: 0, evidence };
    const choice = this.choices[this.depth++];
    choice.begun = 0;
    choice.left = answers;
    choice.from = executions;
    choice.evidence = evidence;
    return choice;
  }

  begin(choice: Choice): void {
    if (choice.begun++ === 1) choice.first = this.executions - choice.from;
    choice.left--;
    choice.latest = this.executions;
  }

  leave(): void {
    const { begun, first, from } = this.choices[--this.depth];
    if (begun < 2) return;
    this.later += this.executions - from - first;
    this.likeFirst += first * (begun - 1);
  }

  get estimate(): number {
    const open = this.choices.slice(0, this.depth);
    const deepest = this.executions - (open.at(-1)?.latest ?? 0);
    const below = open.reduceRight((current, { begun, left, from, latest, evidence }) => {
      const rest = (Math.max(0, left + (evidence?.hasLaterSource ? 1 : 0)) * this.later) / this.likeFirst;
      return (latest - from + current) * (1 + rest / Math.max(begun, 1));
    }, deepest);
    return Math.max(this.executions, Math.round((open[0]?.from ?? 0) + below));
  }
}
