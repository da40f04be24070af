/** Finds every outcome and problem of an executable, with the search that suits it. */

import { InputError } from "../../syntax/diagnostic.js";
import { defaultLimits } from "../../syntax/limits.js";
import type { Executable } from "../program/executable.js";
import type { Budget } from "../program/machine.js";
import type { Path } from "../program/path.js";
import { hasGraphSearch, statesOverPaths } from "../reductions/execution-graphs.js";
import { Writers } from "../reductions/repeated-stores.js";
import type { SetUp } from "../reductions/set-up.js";
import { type Reductions, reductionsOf } from "../reductions/switches.js";
import { Assumptions, frozenBits } from "../symbolic/assumptions.js";
import { restart } from "../symbolic/restart.js";
import { type Exploration, type ExplorationOptions, Findings } from "./findings.js";
import { GraphFacts } from "./graph/facts.js";
import { GraphSearch } from "./graph/search.js";
import { handOver, type PathFacts, PathSearch } from "./path-search.js";
import { exploreByReference } from "./reference/explorer.js";

interface Search {
  search(): void;
  paths(): Path[][];
}

/** Searches again and again, until no assumption is withdrawn. */
function settle(
  executable: Executable,
  options: ExplorationOptions,
  budget: Budget,
  assumptions: Assumptions,
  start: (findings: Findings) => Search,
  setUp?: SetUp,
): Exploration {
  for (;;) {
    const own = setUp?.state === "used" ? { ...executable, image: executable.image.forSetUp() } : executable;
    const findings = new Findings(own, options, budget);
    const search = start(findings);
    try {
      search.search();
      if (findings.frozenWidth > 0 && !assumptions.exact.has(frozenBits)) assumptions.needExactly(frozenBits);
      const counter = findings.doubtfulCounter;
      if (counter !== undefined) assumptions.needExactly(counter);
    } catch (thrown) {
      findings.abandon();
      if (thrown === restart && !options.brief) continue;
      if (thrown === restart) return findings.exploration(() => []);
      if (!(thrown instanceof RangeError && thrown.message.includes("call stack"))) throw thrown;
      findings.giveUp("a value or a run is nested too deeply");
    }
    return findings.exploration(search.paths.bind(search));
  }
}

function overPaths(
  executable: Executable,
  options: ExplorationOptions,
  reductions: Reductions,
  budget: Budget,
  mayHandOver: boolean,
): Exploration {
  const assumptions = new Assumptions(executable.image, reductions);
  const facts: PathFacts = { writers: new Writers(), racy: [], dropped: [] };
  return settle(
    executable,
    options,
    budget,
    assumptions,
    (findings) => new PathSearch(findings, reductions, assumptions, facts, mayHandOver),
  );
}

function overGraphs(
  executable: Executable,
  options: ExplorationOptions,
  reductions: Reductions,
  budget: Budget,
): Exploration {
  const assumptions = new Assumptions(executable.image, reductions);
  const { brief } = options;
  if (brief) assumptions.learn(brief.lessons);
  for (const address of brief?.annexed ?? []) executable.image.annexOf(address);
  const facts = brief
    ? GraphFacts.of(brief.facts)
    : new GraphFacts(reductions["set-up"] && executable.threads.length === 1);
  return settle(
    executable,
    options,
    budget,
    assumptions,
    (findings) => new GraphSearch(findings, reductions, assumptions, facts),
    facts.setUp,
  );
}

/** Nothing where the program is one for the search over execution graphs. */
function tryPaths(
  executable: Executable,
  options: ExplorationOptions,
  reductions: Reductions,
  states: number,
): Exploration | undefined {
  try {
    return overPaths(executable, options, reductions, { states }, true);
  } catch (thrown) {
    // A path may be one that no run takes. The other search refuses only what a run reaches.
    if (thrown === handOver || (thrown instanceof InputError && !executable.litmus)) return undefined;
    throw thrown;
  }
}

export function exploreExecutable(given: Executable, options: ExplorationOptions = {}): Exploration {
  const executable = given.image.beforeSetUp ? { ...given, image: given.image.beforeSetUp } : given;
  const limits = options.limits ?? defaultLimits;
  const { states } = limits;
  if (limits.noReductions) return exploreByReference(executable, options);
  const reductions = reductionsOf(limits, executable.memorySystem.without?.(executable));
  if (!hasGraphSearch(executable, reductions)) return overPaths(executable, options, reductions, { states }, false);
  const first =
    reductions["syntactic-dependencies"] && !options.brief
      ? tryPaths(executable, options, reductions, Math.min(states, statesOverPaths))
      : undefined;
  if (first && first.cut === undefined) return first;
  if (!first || first.isBounded) return overGraphs(executable, options, reductions, { states });
  // Only its size was against the paths, and many executions may make few states. So they get half the budget after all.
  const second = overGraphs(executable, options, reductions, { states: states / 2 });
  if (second.isBounded || second.problems.some((problem) => options.windsDownAfter?.(problem))) return second;
  const third = tryPaths(executable, options, reductions, states / 2);
  return third?.isBounded ? third : second;
}

/** Each thread's paths for any values that it may read, as far as no frontier closes them. */
export function pathsOf(executable: Executable, options: ExplorationOptions): Path[][] {
  const limits = options.limits ?? defaultLimits;
  return overPaths(
    executable,
    options,
    reductionsOf(limits, executable.memorySystem.without?.(executable)),
    { states: limits.states },
    false,
  ).paths();
}
