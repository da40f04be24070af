/** A campaign as a report. */
import { rollups, sum } from "d3";
import { causeInWords, causeOfText } from "../../src/explorer/campaign/cause.js";
import { coverageOf, isCrash, tilesOf } from "../../src/explorer/campaign/coverage.js";
import type { Group } from "../../src/explorer/campaign/groups.js";
import { type CampaignState, causesFound } from "../../src/explorer/campaign/state.js";
import { nameOfLowering } from "../../src/explorer/check/config.js";
import { causeOfCrash } from "../../src/explorer/qualify/root-cause.js";
import { causeText } from "../../src/explorer/qualify/rows.js";
import { sumOfTiles, type Tile, type Tiles, tileOfKey } from "../../src/explorer/qualify/tiles.js";
import { hardwareOf, nameOfHardware } from "../../src/targets/hardware.js";
import { digraph } from "../dot.js";
import type { GraphFormat } from "../formats.js";
import { graphVersion } from "../graph.js";
import { sheet } from "../svg.js";
import { counted, number, type Report, type ReportedFinding, type Saved, verdictOf, withSaved } from "./page.js";

/** Whether a cause names the tile's operation. What is simplest goes unsaid in a cause. */
function isBlamed({ cause }: Group, { operation, type, order, failureOrder }: Tile): boolean {
  const [kind, operator = "xchg"] = operation.split(" ");
  const traits = [operator, type ?? "i32", order, `else-${failureOrder ?? "monotonic"}`];
  const said = traits.filter((word) => !["xchg", "i32", "else-monotonic"].includes(word));
  const isTrait = (word: string): boolean => !/^(?:weak|unused|[sz]ext|with-|in-|scope-|by-)/.test(word);
  return causeOfText(cause).some(
    ([own, ...words]) => own === kind && words.filter(isTrait).sort().join() === said.toSorted().join(),
  );
}

function matrixOf(state: CampaignState): Tiles {
  const { machine } = state.config;
  const tiles = tilesOf(state.coverage, state.generator.profile, machine ? hardwareOf(machine).target.name : "the IR");
  return sumOfTiles(
    tiles,
    causesFound(state).flatMap((group) =>
      Object.keys(tiles).flatMap((key) =>
        isBlamed(group, tileOfKey(key)) ? [[key, "wrong", group.count] as const] : [],
      ),
    ),
  );
}

/** `savedAs` looks into the folder of a cause. */
export function campaignReport(state: CampaignState, savedAs: (cause: string) => Saved, isRunning = false): Report {
  const { config, checked, seconds, generator, tallies } = state;
  const { loweringSource, machine } = config;
  const wrong = causesFound(state).map(({ cause, operations, count, root, affects = [] }) => {
    const name = root ? causeText({ operations: affects, what: root.what }) : causeInWords(cause);
    const details = [
      ...(root ? [`seen in ${causeInWords(cause)}`] : []),
      `${counted(count, "program")}, the smallest of ${counted(operations, "operation")}`,
    ];
    return withSaved({ name, kind: root?.kind, details }, savedAs(cause));
  });
  const crashed = rollups(
    tallies.filter(({ cause }) => isCrash(cause)),
    (own) => sum(own, ({ count }) => count),
    ({ cause }) => causeOfCrash(cause).what,
  );
  const crashes = crashed.map(
    ([name, count]): ReportedFinding => ({
      name,
      kind: "crash",
      details: [counted(count, "program")],
      links: {},
      ...savedAs(name),
    }),
  );
  const findings = [...wrong, ...crashes];
  const { covered, uncovered, pairs } = coverageOf(state.coverage, generator.profile);
  const seen = Object.keys(covered).length;
  const maker = loweringSource.kind === "table" ? "The table " : "";
  return {
    title: `${maker}${nameOfLowering(loweringSource)}${machine ? ` on ${nameOfHardware(hardwareOf(machine))}` : ""}`,
    ...verdictOf(findings, isRunning || tallies.length > 0 || checked === 0),
    summary: `${number(checked)} programs checked in ${seconds.toFixed(1)} s, with seed ${generator.seed}`,
    isRunning,
    findings,
    tables: [
      {
        heading: "Not checked",
        columns: ["result", "cause", "programs"],
        rows: tallies
          .filter(({ cause }) => !isCrash(cause))
          .map(({ kind, cause, count }) => [kind, cause, number(count)]),
      },
    ],
    matrix: {
      says: `${number(seen)} of ${number(seen + uncovered.length)} combinations of operation, order and type were checked, and ${pairs.covered} of ${pairs.possible} pairs of neighbouring operations. A campaign samples values; qualify proves them.`,
      tiles: matrixOf(state),
    },
  };
}

/** What `--graph` gives where there is no run to draw. `more` are further fields of the JSON. */
export function pictureOfReport(report: Report, format: Exclude<GraphFormat, "html">, more: object = {}): string {
  const { title, verdict, summary, matrix, findings } = report;
  if (format === "json")
    return `${JSON.stringify({ version: graphVersion, title, verdict, summary, ...more }, undefined, 1)}\n`;
  const lines = [
    summary,
    ...findings.map(({ name, sentence }) => [name, sentence].filter(Boolean).join(": ")),
    ...(matrix ? [matrix.says] : []),
  ];
  const captions = [
    { text: `${title}: ${verdict}`, style: "strong ink", size: 19 },
    ...lines.map((text) => ({ text, style: "muted", size: 14 })),
  ];
  return format === "svg" ? sheet(captions, undefined) : digraph(captions, []);
}
