/** What a long search shows while it runs: each problem as it is found, and how far it has got. */

import { problemReports, problemText } from "../../explorer/check/report.js";
import type { Progress } from "../../semantics/search/findings.js";
import type { Program } from "../../syntax/program.js";
import { count, lasting, print } from "./output.js";

/** A shorter search prints nothing before its result. */
const quietMilliseconds = 1000;

export class SearchProgress {
  /** The first lines of the problems that have been printed. */
  private readonly printed = new Set<string>();
  private readonly start = Date.now();
  private problemsSeen = 0;

  constructor(private readonly printsProblems: boolean) {}

  readonly show = ({ executions, estimate, problems }: Progress, program: Program): void => {
    if (Date.now() - this.start < quietMilliseconds) return;
    if (this.printsProblems && problems.length !== this.problemsSeen)
      for (const text of this.unprinted(problemReports(program, problems).map(problemText))) print(text);
    this.problemsSeen = problems.length;
    lasting(
      `${count(executions, "execution")} so far, and about ${count(Number((estimate - executions).toPrecision(2)), "execution")} to go`,
    );
  };

  /** Those of some problems' texts that are still to be printed. */
  unprinted(texts: readonly string[]): string[] {
    return texts.filter((text) => this.printed.size < this.printed.add(text.split(/\n +1\. /)[0]).size);
  }
}
