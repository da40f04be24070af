/** A campaign's index: its findings by cause, what it could not check, and its coverage. */
import { groups } from "d3";
import { type Coverage, coverageOf } from "../src/explorer/campaign/coverage.js";
import { type CampaignState, causesFound } from "../src/explorer/campaign/state.js";
import { nameOfLowering } from "../src/explorer/check/config.js";
import { hardwareOf, nameOfHardware } from "../src/targets/hardware.js";
import { htmlDocument } from "./document.js";
import { digraph } from "./dot.js";
import type { GraphFormat } from "./formats.js";
import { graphVersion } from "./graph.js";
import { type Markup, markup } from "./markup.js";
import { sheet } from "./svg.js";

const number = (count: number): string => count.toLocaleString("en-US");

const titleOf = ({ config: { loweringSource, machine } }: CampaignState): string =>
  `${nameOfLowering(loweringSource)}${machine ? ` on ${nameOfHardware(hardwareOf(machine))}` : ""}`;

function verdictOf(state: CampaignState): string {
  const { length } = causesFound(state);
  return length === 0 ? "no finding" : `${length} finding${length === 1 ? "" : "s"}`;
}

const summaryOf = ({ checked, seconds, generator }: CampaignState): string =>
  `${number(checked)} programs checked in ${seconds.toFixed(1)} s, with seed ${generator.seed}`;

function coverageSummary({ covered, uncovered, pairs }: Coverage): string {
  const seen = Object.keys(covered).length;
  return `${number(seen)} of ${number(seen + uncovered.length)} combinations of operation, order and type were checked, and ${pairs.covered} of ${pairs.possible} pairs of neighbouring operations.`;
}

/** A row for each operation and order, and a column for each type. */
function coverageTable({ covered, uncovered }: Coverage): Markup {
  const cells = [...Object.keys(covered), ...uncovered].sort().map((name) => {
    const cut = name.startsWith("fence") ? name.length : name.lastIndexOf(" ");
    return { row: name.slice(0, cut), type: name.slice(cut + 1) || "no type", count: covered[name] ?? 0 };
  });
  const types = [...new Set(cells.map(({ type }) => type))].sort(new Intl.Collator("en", { numeric: true }).compare);
  const rows = groups(cells, ({ row }) => row).map(([row, own]) => {
    const counts = types.map((type) => own.find((cell) => cell.type === type)?.count);
    return markup`<tr><td class="code">${row}</td>${counts.map((count) =>
      count === undefined
        ? markup`<td></td>`
        : markup`<td class="${count ? "often" : "never"}">${count ? number(count) : "never"}</td>`,
    )}</tr>`;
  });
  return markup`<table id="coverage"><tr><th>operation</th>${types.map((type) => markup`<th>${type}</th>`)}</tr>${rows}</table>`;
}

/** The folder of a cause's finding, relative to the page, unless it has been taken away. */
type FolderOf = (state: CampaignState, cause: string) => string | undefined;

function findingRows(state: CampaignState, folderOf: FolderOf): Markup[] {
  return causesFound(state).map(({ cause, operations, count }) => {
    const folder = folderOf(state, cause);
    const link = (file: string, text = file): Markup =>
      markup`<a href="${encodeURIComponent(folder ?? "")}/${file}">${text}</a>`;
    const files = folder ? markup`${link("program.ll")} · ${link("report.txt")}` : "no longer here";
    return markup`<tr><td class="code">${folder ? link("graph.html", cause) : cause}</td><td>${operations} operations</td><td>${number(count)}</td><td>${files}</td></tr>`;
  });
}

const findingHeads = markup`<tr><th>operations to blame</th><th>smallest program</th><th>programs that show it</th><th>files</th></tr>`;

function earlierSection(state: CampaignState, folderOf: FolderOf): Markup {
  const rows = findingRows(state, folderOf);
  return markup`<section><h2>Earlier in this folder: ${titleOf(state)}</h2><p>${summaryOf(state)}: ${verdictOf(state)}.</p>${rows.length > 0 && markup`<table>${findingHeads}${rows}</table>`}</section>`;
}

export function campaignPage(state: CampaignState, earlier: readonly CampaignState[], folderOf: FolderOf): string {
  const coverage = coverageOf(state.coverage, state.generator.profile);
  const findings = findingRows(state, folderOf);
  const tallies = state.tallies.map(
    ({ kind, cause, count }) =>
      markup`<tr><td>${kind}</td><td class="code">${cause}</td><td>${number(count)}</td></tr>`,
  );
  const tone = findings.length > 0 ? "bad" : tallies.length > 0 ? "neutral" : "good";
  return htmlDocument(
    titleOf(state),
    markup`<header><h1>${titleOf(state)}</h1><span class="badge ${tone}">${verdictOf(state)}</span><span class="quiet">${summaryOf(state)}</span></header>
<main class="stack">
<section><h2>Findings by cause</h2>${
      findings.length > 0
        ? markup`<table id="findings">${findingHeads}${findings}</table>`
        : markup`<p>No program that was checked shows a violation.</p>`
    }</section>
${tallies.length > 0 && markup`<section><h2>Not checked</h2><table><tr><th>result</th><th>cause</th><th>programs</th></tr>${tallies}</table></section>`}
${earlier.map((other) => earlierSection(other, folderOf))}
<section><h2>Coverage</h2><p>${coverageSummary(coverage)}</p>${coverageTable(coverage)}</section>
</main>`,
  );
}

/** What `--graph` gives for a campaign with no finding to draw. */
export function renderEmptyCampaign(state: CampaignState, format: GraphFormat): string {
  if (format === "html") return campaignPage(state, [], () => undefined);
  const coverage = coverageOf(state.coverage, state.generator.profile);
  const [title, verdict, summary] = [titleOf(state), verdictOf(state), summaryOf(state)];
  if (format === "json")
    return `${JSON.stringify({ version: graphVersion, title, verdict, summary, coverage }, undefined, 1)}\n`;
  const captions = [
    { text: `${title}: ${verdict}`, style: "strong ink", size: 19 },
    ...[summary, coverageSummary(coverage)].map((text) => ({ text, style: "muted", size: 14 })),
  ];
  return format === "svg" ? sheet(captions, undefined) : digraph(captions, []);
}
