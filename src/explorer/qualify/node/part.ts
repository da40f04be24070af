/** Checks some cells in every configuration. Each distinct sequence is examined once. */

import type { InputError } from "../../../syntax/diagnostic.js";
import { workgroupSpace } from "../../../syntax/layout.js";
import { printInstruction } from "../../../syntax/llvm/print.js";
import type { FunctionResult } from "../../harness/each-function.js";
import type { Session } from "../../harness/session.js";
import { CompilerFailure } from "../../node/tools.js";
import { type Cell, type CellFunction, functionOf, intricacyOf, isPlain } from "../cell.js";
import { affectedBy, conventionOf, type Examiner, examine, partnerOf } from "../examine.js";
import { type Counts, noCounts, type PartResult, sumOf, type Unchecked, withUnchecked } from "../jobs.js";
import { refusalCause } from "../refusal.js";
import { causeOfCrash, type RootCause, rootCauseOf } from "../root-cause.js";
import { type Sighting, withSighting } from "../rows.js";
import { functionsIn, sequenceOf } from "../sequences.js";
import { type Fate, type FateCount, tileOfCell } from "../tiles.js";
import { compileCells, nameOfCell } from "./compile.js";
import type { Configuration } from "./configurations.js";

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

function fateOf({ causes, unchecked, isProved }: Judgement): Fate {
  if (causes.length > 0) return causes[0].kind === "crash" ? "crashed" : "wrong";
  return unchecked ? "refused" : isProved ? "proved" : "sampled";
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

const hasCell = ({ isCrossed, hardware: { target, features } }: Configuration, cell: Cell): boolean =>
  (!isCrossed || isPlain(cell)) && !(cell.space === workgroupSpace && target.gpu?.lacksWorkgroupMemory?.(features));

export const countCells = (cells: readonly Cell[], configurations: readonly Configuration[]): number =>
  configurations.reduce((sum, found) => sum + cells.filter((cell) => hasCell(found, cell)).length, 0);

export const examinerOf = ({ config, hardware }: Configuration, session: Session): Examiner => ({
  by: config.loweringSource,
  hardware,
  model: config.model,
  limits: config.limits,
  ...session,
});

class Part {
  private counts: Counts = noCounts;
  private sightings: readonly Sighting[] = [];
  private unchecked: readonly Unchecked[] = [];
  private readonly fates = new Map<string, FateCount>();
  private readonly judged = new Map<string, Judgement>();

  constructor(
    private readonly places: ReadonlyMap<CellFunction, number>,
    private readonly session: Session,
  ) {}

  get result(): PartResult {
    return {
      counts: this.counts,
      sightings: this.sightings,
      unchecked: this.unchecked,
      fates: [...this.fates.values()],
    };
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
      const judgements =
        fresh.length > 0 ? this.judge(examinerOf(configuration, this.session), fresh, compiled.assembly) : [];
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
      Array.from(examine({ ...examiner, partner }, some, assembly), (result, i) => judgementOf(some[i].cell, result));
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
    judgement: Judgement,
    { name, hardware }: Configuration,
    configuration: number,
  ): void {
    const { cell, definition } = found;
    const { causes, unchecked } = judgement;
    const [tile, fate] = [tileOfCell(hardware.target.name, cell), fateOf(judgement)] as const;
    this.fates.set(tile + fate, [tile, fate, 1 + (this.fates.get(tile + fate)?.[2] ?? 0)]);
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

/** `first` is the place of the first cell in its matrix. */
export function checkCells(
  cells: readonly Cell[],
  first: number,
  configurations: readonly Configuration[],
  session: Session,
): PartResult {
  const convention = conventionOf(examinerOf(configurations[0], session));
  const part = new Part(
    new Map(cells.map((cell, i) => [functionOf(cell, nameOfCell(i), convention), first + i])),
    session,
  );
  for (const [index, configuration] of configurations.entries()) part.check(configuration, index);
  return part.result;
}
