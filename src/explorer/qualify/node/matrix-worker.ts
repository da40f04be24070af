/** Does the jobs of one target's matrix. */
import { InputError } from "../../../syntax/diagnostic.js";
import { printInstruction } from "../../../syntax/llvm/print.js";
import { hardwareOf } from "../../../targets/hardware.js";
import type { CheckConfig } from "../../check/config.js";
import type { FunctionResult } from "../../harness/each-function.js";
import { newSession, type Session } from "../../harness/session.js";
import { profileFor } from "../../node/generator-config.js";
import { CompilerFailure } from "../../node/tools.js";
import { type Cell, type CellFunction, functionOf, intricacyOf, isPlain } from "../cell.js";
import { affectedBy, conventionOf, type Examiner, examine, partnerOf } from "../examine.js";
import {
  type Counts,
  type Fixed,
  type MatrixJob,
  type MatrixResult,
  noCounts,
  type PartResult,
  partSize,
  sumOf,
  type Unchecked,
  withUnchecked,
} from "../jobs.js";
import { cellsFor } from "../matrix.js";
import { refusalCause } from "../refusal.js";
import { causeOfCrash, keyOfCause, type RootCause, rootCauseOf } from "../root-cause.js";
import { type Sighting, withSighting } from "../rows.js";
import { functionsIn, sequenceOf } from "../sequences.js";
import { compileCells, nameOfCell } from "./compile.js";
import { type Configuration, configurationsOf } from "./configurations.js";
import { fileCell } from "./filing.js";

export interface Matrix {
  readonly cells: readonly Cell[];
  readonly configurations: readonly Configuration[];
}

/** The plain cells come first, so a run that is cut short has seen every operation. */
export const matrixOf = (config: CheckConfig, fixed: Fixed): Matrix => ({
  cells: cellsFor(hardwareOf(config.machine ?? {}), profileFor(config)).toSorted((a, b) => +isPlain(b) - +isPlain(a)),
  configurations: configurationsOf(config, fixed),
});

const hasCell = ({ isCrossed }: Configuration, cell: Cell): boolean => !isCrossed || isPlain(cell);

export const sizeOfMatrix = ({ cells, configurations }: Matrix): number =>
  configurations.reduce((sum, found) => sum + cells.filter((cell) => hasCell(found, cell)).length, 0);

/** What became of one sequence. */
interface Judgement {
  readonly causes: readonly (RootCause & Pick<Sighting, "isIndirect">)[];
  readonly unchecked?: Pick<Unchecked, "kind" | "cause">;
  readonly isProved?: boolean;
}

function judgementOf(cell: Cell, result: FunctionResult): Judgement {
  if ("error" in result) return { causes: [], unchecked: { kind: "refused", cause: refusalCause(result.error) } };
  const { faults, reason, isProved } = result;
  const causes = faults.map((fault) => rootCauseOf(cell, fault));
  return { causes, isProved, unchecked: reason === undefined ? undefined : { kind: "inconclusive", cause: reason } };
}

/** A compiler that turns its input down with a message has not crashed. */
const isCrash = (error: InputError): boolean => error instanceof CompilerFailure && error.kind !== "rejection";

/** All but its text that decides what a sequence does, and how it is called. */
function meaningOf({ config, hardware }: Configuration): string {
  const { triple, floatBits, features, target } = hardware;
  const { significant = [...features] } = target.configurations;
  const partner = partnerOf({ by: config.loweringSource, hardware });
  return [triple, floatBits, partner.name, ...significant.filter((name) => features.has(name))].join();
}

class Part {
  private counts: Counts = noCounts;
  private sightings: readonly Sighting[] = [];
  private unchecked: readonly Unchecked[] = [];
  private readonly judged = new Map<string, Judgement>();

  constructor(
    private readonly places: ReadonlyMap<CellFunction, number>,
    private readonly examinerOf: (configuration: Configuration) => Examiner,
  ) {}

  get result(): PartResult {
    return { counts: this.counts, sightings: this.sightings, unchecked: this.unchecked };
  }

  check(configuration: Configuration, index: number): void {
    const meaning = meaningOf(configuration);
    const own = [...this.places.keys()].filter(({ cell }) => hasCell(configuration, cell));
    this.counts = sumOf(this.counts, { functions: own.length });
    for (const compiled of compileCells(configuration, own)) {
      const { functions, error } = compiled;
      if (error) {
        const judgement = isCrash(error)
          ? { causes: [causeOfCrash(error.message)] }
          : judgementOf(functions[0].cell, { name: "", error });
        for (const found of functions) this.enter(found, judgement, configuration, index);
        continue;
      }
      const texts = functionsIn(compiled.assembly.text, /^(?:\.L\.)?(p\d+_f):/);
      const keys = new Map(
        functions.map((found) => {
          const text = texts.get(found.definition.name);
          return [found, `${found.definition.name} ${meaning}\n${text ? sequenceOf(text) : index}`];
        }),
      );
      const fresh = functions.filter((found) => !this.judged.has(keys.get(found) ?? ""));
      const judgements = fresh.length > 0 ? this.judge(this.examinerOf(configuration), fresh, compiled.assembly) : [];
      for (const [i, judgement] of judgements.entries()) this.judged.set(keys.get(fresh[i]) ?? "", judgement);
      const proved = judgements.filter(({ isProved }) => isProved).length;
      this.counts = sumOf(this.counts, { sequences: fresh.length, proved, gaps: compiled.gaps });
      for (const [found, key] of keys) this.enter(found, this.judged.get(key) ?? { causes: [] }, configuration, index);
    }
  }

  /** A table is checked beside itself. A fault that the standard table's threads do not show may lie in a partner's row. */
  private judge(
    examiner: Examiner,
    functions: readonly CellFunction[],
    assembly: Parameters<typeof examine>[2],
  ): Judgement[] {
    const { by } = examiner;
    const judge = (some: readonly CellFunction[], partner: Examiner["partner"]): Judgement[] =>
      examine({ ...examiner, partner }, some, assembly).map((result, i) => judgementOf(some[i].cell, result));
    if (by.kind !== "table") return judge(functions, undefined);
    const own = judge(functions, { ...by.lowering, name: `${by.lowering.name} itself` });
    const suspects = functions.filter((_, i) => own[i].causes.length > 0);
    const beside = suspects.length > 0 ? judge(suspects, undefined) : [];
    return own.map((judgement, i) => {
      const other = beside[suspects.indexOf(functions[i])];
      return other?.causes.length
        ? other
        : { ...judgement, causes: judgement.causes.map((cause) => ({ ...cause, isIndirect: true })) };
    });
  }

  private enter(
    found: CellFunction,
    { causes, unchecked }: Judgement,
    { name, hardware }: Configuration,
    configuration: number,
  ): void {
    const { cell, definition } = found;
    for (const cause of causes) {
      const example = { cell: this.places.get(found) ?? 0, configuration, intricacy: intricacyOf(cell) };
      const seen = {
        target: hardware.target.name,
        operations: [affectedBy(cell)],
        configurations: [name],
        count: 1,
        example,
      };
      this.sightings = withSighting(this.sightings, { ...cause, ...seen });
    }
    if (!unchecked) return;
    const atomic = definition.blocks[0].instructions.find((instruction) => "order" in instruction);
    const example = `${atomic && printInstruction({ ...atomic, result: undefined }, hardware.layout)}, by ${name}`;
    this.counts = sumOf(this.counts, { [unchecked.kind]: 1 });
    this.unchecked = withUnchecked(this.unchecked, { ...unchecked, count: 1, example });
  }
}

export class MatrixWorker {
  private readonly matrices = new Map<string, Matrix>();
  private readonly session = newSession();

  constructor(private readonly config: CheckConfig) {}

  async perform(job: MatrixJob): Promise<MatrixResult> {
    const session = await this.session;
    const matrix = this.matrices.get(JSON.stringify(job.fixed)) ?? matrixOf(this.config, job.fixed);
    this.matrices.set(JSON.stringify(job.fixed), matrix);
    const { cells, configurations } = matrix;
    if (job.kind === "filing") {
      const [cell, configuration] = [cells[job.cell], configurations[job.configuration]];
      if (!cell || !configuration) throw new InputError(undefined, "a worker's compiler has another matrix");
      return fileCell(
        cell,
        configuration,
        this.examinerOf(configuration, session),
        (cause) => keyOfCause(cause) === job.key,
      );
    }
    const convention = conventionOf(this.examinerOf(configurations[0], session));
    const first = job.part * partSize;
    const places = cells
      .slice(first, first + partSize)
      .map((cell, i) => [functionOf(cell, nameOfCell(i), convention), first + i] as const);
    const part = new Part(new Map(places), (configuration) => this.examinerOf(configuration, session));
    for (const [index, configuration] of configurations.entries()) part.check(configuration, index);
    return { part: part.result };
  }

  private examinerOf({ config, hardware }: Configuration, session: Session): Examiner {
    return { by: config.loweringSource, hardware, model: config.model, limits: config.limits, ...session };
  }
}
