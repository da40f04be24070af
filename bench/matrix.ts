/** Judges the generated harnesses by mutation: the matrix alone must catch what a search of whole programs does. */
import { lowerByTable } from "../src/explorer/check/lowered.js";
import { newSession } from "../src/explorer/harness/node/session.js";
import type { Session } from "../src/explorer/harness/session.js";
import { type Cell, functionOf, intricacyOf } from "../src/explorer/qualify/cell.js";
import { programOf } from "../src/explorer/qualify/examine.js";
import { matrixOf } from "../src/explorer/qualify/node/matrix-worker.js";
import { checkCells } from "../src/explorer/qualify/node/part.js";
import { causeText } from "../src/explorer/qualify/rows.js";
import { standardLowering } from "../src/targets/codegen/lowering.js";
import { weakenings } from "../src/targets/codegen/weakenings.js";
import type { Lowering } from "../src/targets/contract/lowering.js";
import { hardwareOf } from "../src/targets/hardware.js";
import { targets } from "../src/targets/registry.js";
import { mutants } from "./mutants.js";
import { printTable } from "./process.js";
import { configOf, searchFor } from "./search.js";

interface Change {
  readonly base: Lowering;
  readonly lowering: Lowering;
  readonly model?: string;
}

const cellsAtOnce = 8;

/** The first root cause among the cells whose sequence the change touches, plainest first. At most `most` are tried. */
export function faultInMatrix({ base, lowering, model }: Change, shared: Session, most = Infinity): string | undefined {
  const { cells, configurations } = matrixOf(configOf([lowering], model), { machine: true, level: true });
  const [{ hardware }] = configurations;
  // The threads round a cell are the table's own, so no answer carries over from another table.
  const session = { ...shared, memo: new Map() };
  const isTouched = (cell: Cell): boolean => {
    const program = programOf([functionOf(cell, "f", { hardware, passesFloats: true })]);
    try {
      const [before, after] = [base, lowering].map((table) => lowerByTable(program, hardware, table).sources[0].text);
      return before !== after;
    } catch {
      return false;
    }
  };
  const sorted = cells.toSorted((a, b) => intricacyOf(a) - intricacyOf(b));
  for (let tried = 0; sorted.length > 0 && tried < most; ) {
    const touched = sorted.splice(0, cellsAtOnce).filter(isTouched);
    tried += touched.length;
    const [found] = touched.length > 0 ? checkCells(touched, 0, configurations, session).sightings : [];
    if (found) return causeText(found);
  }
  return undefined;
}

const programsForWeakening = 2000;

/** Prints a Markdown table, and tells whether every row holds. */
export async function matrixTable(filter: RegExp): Promise<boolean> {
  const session = await newSession();
  const row = printTable("Changes to a table, and what the matrix alone says", ["change", "search", "matrix", "holds"]);
  let allHold = true;
  const enter = (name: string, isCaught: boolean, fault: string | undefined, holds: boolean): void => {
    allHold &&= holds;
    row(name, isCaught ? "violated" : "nothing", fault ?? "nothing", holds ? "yes" : "NO");
  };
  for (const mutant of mutants.filter(({ name }) => filter.test(`mutant ${name}`))) {
    if (mutant.beyondMatrix) {
      row(mutant.name, "violated", "not tried", `no: ${mutant.beyondMatrix}`);
      continue;
    }
    const fault = faultInMatrix(mutant, session);
    enter(mutant.name, !mutant.sound, fault, mutant.sound === (fault === undefined));
  }
  for (const { name: target } of targets) {
    const base = standardLowering(hardwareOf({ target }));
    for (const { description, lowering } of weakenings(base)) {
      const name = `${base.name}: ${description}`;
      if (!filter.test(`weakening ${name}`)) continue;
      const { smallest } = await searchFor(configOf([lowering]), 1, { runs: programsForWeakening });
      const fault = faultInMatrix({ base, lowering }, session);
      enter(name, smallest !== undefined, fault, fault !== undefined || !smallest);
    }
  }
  return allHold;
}
