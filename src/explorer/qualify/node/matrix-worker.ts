/** Does the jobs of one target's matrix. */
import { InputError } from "../../../syntax/diagnostic.js";
import { hardwareOf } from "../../../targets/hardware.js";
import type { CheckConfig } from "../../check/config.js";
import { newSession, renewed } from "../../harness/node/session.js";
import { profileFor } from "../../node/generator-config.js";
import { type Cell, isPlain } from "../cell.js";
import { type Fixed, type MatrixJob, type MatrixResult, partOf, partSize } from "../jobs.js";
import { cellsFor } from "../matrix.js";
import { keyOfCause } from "../root-cause.js";
import { type Configuration, configurationsOf } from "./configurations.js";
import { fileCell } from "./filing.js";
import { checkCells, examinerOf } from "./part.js";

export interface Matrix {
  readonly cells: readonly Cell[];
  readonly configurations: readonly Configuration[];
}

/** The plain cells come first, so a run that is cut short has seen every operation. */
export const matrixOf = (config: CheckConfig, fixed: Fixed): Matrix => ({
  cells: cellsFor(hardwareOf(config.machine ?? {}), profileFor(config)).toSorted((a, b) => +isPlain(b) - +isPlain(a)),
  configurations: configurationsOf(config, fixed),
});

export class MatrixWorker {
  private readonly matrices = new Map<string, Matrix>();
  private session = newSession();

  constructor(private readonly config: CheckConfig) {}

  async perform(job: MatrixJob): Promise<MatrixResult> {
    this.session = this.session.then(renewed);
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
        examinerOf(configuration, session),
        (cause) => keyOfCause(cause) === job.key,
      );
    }
    return { part: checkCells(partOf(cells, job.part), job.part * partSize, configurations, session) };
  }
}
