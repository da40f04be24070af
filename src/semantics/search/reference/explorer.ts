/**
 * The reference explorer, against which every shortcut is tested. It runs threads on concrete values, unrolls loops to
 * a bound, lets a read guess among the values that some run writes, and keeps the executions that the model allows. It
 * shares the instructions and the machines' steps with the searches, and nothing of their paths or reductions.
 */

import { notModelled } from "../../../syntax/diagnostic.js";
import { defaultLimits } from "../../../syntax/limits.js";
import type { Executable } from "../../program/executable.js";
import { contains } from "../../program/fragments.js";
import type { Machine } from "../../program/machine.js";
import { unstartedPath } from "../../program/path.js";
import type { OpenBits } from "../../values/undefined.js";
import { type Exploration, type ExplorationOptions, Findings } from "../findings.js";
import { RunReader } from "../run.js";
import { type Candidate, candidatesOf } from "./candidates.js";
import { ConcreteThread, type Run, type RunSetting } from "./concrete-thread.js";
import { inProgramOrder, isGrounded, whateverIsRead } from "./grounding.js";
import { Guesses, keyOfWritten, valuesOfOthers, type Written } from "./guesses.js";

const unstarted: Run = { path: unstartedPath, answers: [], reads: [], writes: [], refusal: undefined };
/** A run is kept whole, so each costs this much of the budget beside its instructions, which bounds memory. */
const statesPerRun = 200;

function spends({ budget }: Findings, states: number): boolean {
  budget.states -= states;
  return budget.states >= 0;
}

/** Every run of a thread, by counting through the answers to its questions. */
function runsOf(setting: RunSetting, thread: number): Run[] {
  const runs: Run[] = [];
  const answers: number[] = [];
  do {
    const concrete = new ConcreteThread(setting, thread, answers);
    const run = concrete.run();
    if (run) runs.push(run);
    if (!spends(setting.findings, statesPerRun + concrete.instructions)) break;
    while (answers.length > 0 && ++answers[answers.length - 1] === concrete.counts[answers.length - 1]) answers.pop();
  } while (answers.length > 0);
  return runs;
}

/** Each round lets values pass through one more write, and an execution has only so many. */
function allRuns(setting: RunSetting): Run[][] {
  const { findings, guesses } = setting;
  const runs: Run[][] = [];
  const layout = (): number => guesses.layout + findings.threads.length;
  const knownTo = (thread: number): number =>
    layout() + [...guesses.writes.values()].filter((write) => write.thread !== thread).length;
  const ranWith: number[] = [];
  for (let round = 0; findings.budget.states >= 0; round++) {
    const before = layout();
    for (let thread = 0; thread < findings.threads.length; thread++) {
      if (ranWith[thread] === knownTo(thread)) continue;
      ranWith[thread] = knownTo(thread);
      runs[thread] = runsOf(setting, thread);
      for (const { writes } of runs[thread]) for (const write of writes) guesses.writes.set(keyOfWritten(write), write);
    }
    const chain = runs.reduce((sum, own) => sum + Math.max(0, ...own.map(({ writes }) => writes.length)), 0);
    if (before < layout()) round = 0;
    else if (round > chain || ranWith.every((known, thread) => known === knownTo(thread))) break;
  }
  return runs;
}

class ReferenceExplorer {
  private readonly runs: Run[][];
  /** What is written in the executions with no load buffering, and the others, which wait until that is known. */
  private readonly written = new Map<string, Written>();
  private readonly cyclic: { readonly runs: readonly Run[]; readonly candidate: Candidate }[] = [];

  constructor(private readonly setting: RunSetting) {
    this.runs = allRuns(setting);
  }

  explore(): Exploration {
    const { findings } = this.setting;
    const { bigEndian } = findings.executable.image;
    this.combine([]);
    const isCertain = whateverIsRead(this.runs, (thread, read) =>
      valuesOfOthers(this.written.values(), thread, read, bigEndian),
    );
    for (const { runs, candidate } of this.cyclic) {
      if (!spends(findings, 100)) break;
      const grounded = isGrounded(runs, candidate, isCertain);
      if (grounded) this.record(runs, candidate);
      else if (grounded === undefined) findings.doubt("it is not known whether a write really depends on a read");
    }
    return findings.exploration(() =>
      this.runs.map((own) => own.flatMap(({ path, refusal }) => (refusal ? [] : path))),
    );
  }

  private combine(chosen: readonly Run[]): void {
    const { findings } = this.setting;
    const { executable } = findings;
    const thread = chosen.length;
    if (findings.isStopped || !spends(findings, 1)) return;
    if (thread < this.runs.length) {
      const isStarted = thread < executable.threads.length || chosen.some(({ path }) => path.spawns.includes(thread));
      for (const run of isStarted ? this.runs[thread] : [unstarted]) this.combine([...chosen, run]);
      return;
    }
    const features = chosen.map(({ path }) => path.optionalFeature);
    if ((features.includes(true) && features.includes(false)) || !this.hasSources(chosen)) return;
    spends(findings, 20);
    const paths = chosen.map(({ path }) => path);
    let machine: Machine | undefined;
    for (const candidate of candidatesOf(chosen, executable.image, findings.budget)) {
      machine ??= executable.memorySystem.machine(paths, executable);
      if (!spends(findings, 50)) return;
      if (!machine.realise?.(candidate.coherence)) continue;
      if (executable.memorySystem.hasSemanticDependencies && !isGrounded(chosen, candidate, inProgramOrder))
        this.cyclic.push({ runs: chosen, candidate });
      else {
        for (const { writes } of chosen) for (const write of writes) this.written.set(keyOfWritten(write), write);
        this.record(chosen, candidate);
      }
    }
  }

  /** Whether some write of these runs could give each read its guess. */
  private hasSources(runs: readonly Run[]): boolean {
    return runs.every(({ reads }, thread) =>
      reads.every(
        (read) =>
          read.bits === read.own ||
          runs.some(({ writes }, other) =>
            writes.some(
              (write) =>
                other !== thread && contains(write, read) && (write.size > read.size || write.bits === read.bits),
            ),
          ),
      ),
    );
  }

  /** A read turns out to be `undef` only in the whole execution. So the threads run again, until no more of them do. */
  private record(first: readonly Run[], candidate: Candidate): void {
    const { findings } = this.setting;
    const { executable } = findings;
    let known = "";
    for (let runs = first; ; ) {
      const paths = runs.map(({ path }) => path);
      const machine = executable.memorySystem.machine(paths, executable);
      const run = machine.realise?.(candidate.coherence);
      if (!run) throw new Error("undef has changed an execution");
      const undefinedness = machine.judge?.(run.state).undefinedness;
      const open = paths.map(({ events }, thread) =>
        events.map(({ kind, index }): OpenBits | undefined =>
          kind === "read" ? undefinedness?.read(thread, index) : undefined,
        ),
      );
      const key = open
        .flat()
        .flatMap((bits, i) => (bits ? `${i} ${bits.mask} ${bits.kind}` : []))
        .join();
      if (key !== known) {
        known = key;
        runs = runs.map((own, thread) =>
          own === unstarted
            ? own
            : (new ConcreteThread(this.setting, thread, [...own.answers], open[thread]).run() as Run),
        );
        continue;
      }
      for (const { refusal } of runs) if (refusal) throw refusal;
      // An iteration is repeated for ever only if what it writes is what memory is left with.
      const isRepeatable = runs.every(({ path: { ending, events }, writes }) =>
        writes.every(
          ({ event, address, size, bits }) =>
            ending.kind !== "wait" ||
            event < ending.from ||
            events[event].isLocking ||
            machine.memoryAt(run.state, address, size) === bits,
        ),
      );
      const steps = (): number[] => run.steps;
      if (isRepeatable)
        findings.record(paths, new RunReader(executable, paths, machine).resultOf(run.state, steps), steps);
      return;
    }
  }
}

/** The bound on loops is doubled up to `--unroll`, so that a search that runs out of budget has found what is shallow. */
export function exploreByReference(executable: Executable, options: ExplorationOptions): Exploration {
  const limits = options.limits ?? defaultLimits;
  if (!executable.memorySystem.graphRules)
    throw notModelled(
      `--no-reductions on ${executable.memorySystem.name}`,
      undefined,
      "it is for the IR and the CPUs; --without turns off single shortcuts",
    );
  const budget = { states: limits.states };
  let last: Exploration | undefined;
  for (let unroll = Math.min(2, limits.unroll); ; unroll = Math.min(2 * unroll, limits.unroll)) {
    const findings = new Findings(executable, options, budget);
    const exploration = new ReferenceExplorer({ findings, guesses: new Guesses(), unroll }).explore();
    if (!exploration.isBounded)
      return last && !findings.isWindingDown ? { ...last, cut: exploration.cut, isBounded: false } : exploration;
    if (!exploration.cut || unroll === limits.unroll || executable.litmus || findings.isWindingDown) return exploration;
    last = exploration;
  }
}
