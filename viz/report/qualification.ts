/** A qualification as a report. */
import { sum } from "d3";
import { causeText, type Row, rowsOf } from "../../src/explorer/qualify/rows.js";
import type { QualificationState } from "../../src/explorer/qualify/state.js";
import { counted, number, type Report, type Saved, verdictOf, withSaved } from "./page.js";

const mostConfigurationsNamed = 3;

/** `savedAs` looks into the folder of a row. */
export function qualificationReport(
  state: QualificationState,
  savedAs: (row: Row) => Saved,
  isRunning = false,
): Report {
  const { title = "Qualification", counts, programs, seconds, unchecked, tiles = {} } = state;
  const findings = rowsOf(state.sightings)
    .toSorted((a, b) => Number(a.kind === "crash") - Number(b.kind === "crash"))
    .map((row) => {
      const { target, kind, configurations, count, example } = row;
      const more = configurations.length - mostConfigurationsNamed;
      const details = [
        counted(count, example ? "cell" : "program"),
        configurations.slice(0, mostConfigurationsNamed).join("; ") +
          (more > 0 ? `; and ${counted(more, "other configuration")}` : ""),
      ];
      return withSaved({ name: `${target}: ${causeText(row)}`, kind, details }, savedAs(row));
    });
  const untried = sum(Object.values(tiles), (tile) => tile.untried);
  return {
    title,
    ...verdictOf(findings, isRunning || untried > 0 || unchecked.length > 0),
    summary: `${number(counts.functions)} of ${counted(counts.functions + untried, "cell")} and ${counted(programs, "random program")} checked in ${seconds.toFixed(0)} s`,
    isRunning,
    findings,
    tables: [
      {
        heading: "Not checked",
        columns: ["result", "cause", "cells", "for example"],
        rows: unchecked.map(({ kind, cause, count, example }) => [kind, cause, number(count), example]),
      },
    ],
    matrix: {
      says: `A cell is one operation in one configuration. The cells gave ${counted(counts.sequences, "distinct sequence")}, and the values of ${number(counts.proved)} are proved.`,
      tiles,
    },
  };
}
