/** The audit of a program's own orders. Each suggestion is a changed text that has been read and searched afresh. */

import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { InputError, type SourceText } from "../../../syntax/diagnostic.js";
import type { Program } from "../../../syntax/program.js";
import { instructionsOf } from "../../../syntax/program.js";
import type { Behaviour } from "../../check/behaviour.js";
import { judgeRun, type RunVerdict } from "../../check/claims.js";
import { placeOf } from "../../check/interleaving.js";
import { runProgram } from "../../check/node/request.js";
import { dialectOf, type MachineOptions, type ProgramText } from "../../check/options.js";
import { type ProblemReport, problemsOf } from "../../check/report.js";
import { isAtomic } from "../../toolchain/outlining.js";
import { mending, type Orders, type Trial, weakest } from "../choice.js";
import { nameIn, rewritten, sitesOf } from "../sites.js";

export interface OrderChange {
  /** `file:line` */
  readonly at: string;
  readonly from: string;
  /** `none` for a fence that can go. */
  readonly to: string;
  /** `load`, `store`, `update`, `fence`, or `failure` for the second order of a compare-exchange. */
  readonly of: string;
}

export interface OrderAudit {
  /** Of the program as it was given. */
  readonly verdict: RunVerdict | "inconclusive";
  /** Why it is inconclusive, or why nothing mends it. */
  readonly reason?: string;
  readonly problems: readonly ProblemReport[];
  /** Together they mend a broken program, or leave a sound one sound. */
  readonly changes: readonly OrderChange[];
  /** The same as a unified diff. */
  readonly patch: string;
  /** How many changed programs were searched, and how many of those searches gave no answer. */
  readonly trials: number;
  readonly undecided: number;
}

export interface OrderAuditOptions extends MachineOptions {
  readonly reuseHeap?: boolean;
  readonly onTrial?: (trials: number) => void;
}

/** The file itself, and the headers of the program's own that have code. Rust's other modules cannot be changed. */
function filesOf(source: ProgramText, program: Program): SourceText[] {
  const spans = dialectOf(source) === "rust" ? [] : instructionsOf(program).flatMap(({ span }) => span?.source ?? []);
  const headers = new Map(spans.filter(({ file }) => !file.endsWith(".ll")).map((header) => [header.file, header]));
  return [...headers.set(source.file, source).values()];
}

/** A compiler drops an access whose order is not valid for it, which must not pass for a sound change. */
const countAccesses = (program: Program): number =>
  instructionsOf(program).filter((own) => isAtomic(own) && own.op !== "fence").length;

function trialOf(behaviour: Behaviour): Trial {
  const { verdict, isCut } = judgeRun(behaviour);
  const events = behaviour.exploration.paths().flatMap((paths) => paths.flatMap((path) => path.events));
  const accesses = new Set(
    events.map(
      ({ instruction, kind, address, annotations }) => `${placeOf(instruction)} ${kind} ${address} ${annotations}`,
    ),
  );
  return { isSound: verdict === "Ok" && isCut ? undefined : verdict === "Ok", accesses: [...accesses].sort().join() };
}

export function auditOrders(source: ProgramText, options: OrderAuditOptions = {}): OrderAudit {
  const run = (text: ProgramText): Behaviour =>
    runProgram(text, options, { windsDownAfter: () => true, reusesHeap: options.reuseHeap }).behaviour;
  const given = run(source);
  const first = trialOf(given);
  const counts = { trials: 0, undecided: 0 };
  const nothing = { problems: problemsOf(given), changes: [], patch: "" };
  if (first.isSound === undefined)
    return { verdict: "inconclusive", reason: given.exploration.cut, ...nothing, ...counts };
  const dialect = source.language === "ir" ? "ir" : dialectOf(source);
  const files = filesOf(source, given.program);
  const sites = files.flatMap((file) => sitesOf(file, dialect));

  const attempt = (orders: Orders): Trial => {
    const edited = rewritten(orders);
    counts.trials++;
    options.onTrial?.(counts.trials);
    try {
      const behaviour = run({
        ...source,
        edited,
        text: edited.find(({ file }) => file === source.file)?.text ?? source.text,
      });
      const isWhole = dialect !== "c" || countAccesses(behaviour.program) === countAccesses(given.program);
      const trial = trialOf(behaviour);
      if (trial.isSound === undefined) counts.undecided++;
      return { ...trial, isSound: isWhole && trial.isSound };
    } catch (error) {
      if (error instanceof InputError) return { isSound: undefined, accesses: "" };
      throw error;
    }
  };
  const orders = first.isSound ? weakest(sites, first, attempt) : mending(sites, attempt);
  const { verdict } = judgeRun(given);
  if (!orders)
    return {
      verdict,
      reason: "no choice of orders was shown to mend it, not even seq_cst everywhere",
      ...nothing,
      ...counts,
    };
  const changes = sites.flatMap((site): OrderChange | [] => {
    const order = orders.get(site) ?? site.order;
    const [from, to] = [site.order, order].map((each) => nameIn(dialect, each));
    return order === site.order
      ? []
      : { at: `${site.source.file}:${site.line}`, from, to, of: site.isFailure ? "failure" : site.kind };
  });
  // An empty header puts a tab after the name, which lets the name hold spaces.
  const patches = rewritten(orders).map(({ file, text }) =>
    createTwoFilesPatch(file, file, files.find((own) => own.file === file)?.text ?? "", text, "", "", {
      headerOptions: FILE_HEADERS_ONLY,
    }),
  );
  return { verdict, ...nothing, changes, patch: patches.join(""), ...counts };
}
