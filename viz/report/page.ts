/** The report of a qualification, a campaign or a file of functions: what is wrong first, and then what was checked. */
import type { Tiles } from "../../src/explorer/qualify/tiles.js";
import { htmlDocument } from "../document.js";
import { type Content, Markup, markup, prose } from "../markup.js";
import type { ViewModel } from "../view-model.js";
import { heatMap } from "./heat-map.js";

export interface ReportedFinding {
  readonly name: string;
  /** Such as `order` or `crash`. */
  readonly kind?: string;
  readonly sentence?: string;
  readonly details: readonly string[];
  /** Addresses relative to the report, by what to call them. The name leads to the first. */
  readonly links: Readonly<Record<string, string>>;
  readonly isKnown?: boolean;
}

export interface Report extends Pick<ViewModel, "title" | "verdict" | "tone" | "summary"> {
  /** Whether more may come, so that the page should follow. */
  readonly isRunning?: boolean;
  readonly findings: readonly ReportedFinding[];
  readonly tables: readonly {
    readonly heading: string;
    readonly columns: readonly string[];
    readonly rows: readonly Content[][];
  }[];
  readonly matrix?: { readonly says: string; readonly tiles: Tiles };
  readonly earlier?: readonly Pick<Report, "title" | "summary" | "findings">[];
}

const fateColours = { wrong: "bad", crashed: "dependency", refused: "warm", sampled: "accent", proved: "good" };

const style = `
.findings{display:grid;gap:8px;margin:0;padding:0;list-style:none}
.findings li{display:grid;gap:3px;padding:8px 12px;border-left:5px solid var(--bad);border-radius:6px;background:var(--panel);overflow-wrap:anywhere}
#known .findings li{border-left-color:var(--muted)}
.findings h3{margin:0;font-size:15px}
.findings .badge{margin-right:6px;padding:1px 8px;font-size:12px}
.findings .quiet{font-size:13px}
td{overflow-wrap:anywhere;min-width:10ch}
#filters,#legend{display:flex;flex-wrap:wrap;gap:6px 16px;margin:8px 0;padding:0;list-style:none}
#legend span{display:inline-block;width:18px;height:18px;margin-right:5px;line-height:18px;text-align:center;vertical-align:middle;--heat:32%}
.matrix h3{margin:12px 0 4px;font-size:14px}
.scroller{max-height:88vh;overflow:auto}
.matrix table{width:auto;border-collapse:separate;border-spacing:0}
.matrix th{position:sticky;padding:0 6px;background:var(--paper);border:0;white-space:nowrap;font-weight:400;color:var(--ink)}
.matrix thead th{top:0;z-index:1;height:20px;text-align:center;font-weight:700}
.matrix thead tr+tr th{top:20px;padding:2px 0;font-size:11px;font-weight:400;vertical-align:bottom}
.matrix thead span{writing-mode:vertical-rl;rotate:180deg}
.matrix tbody th,.matrix th[rowspan]{left:0;text-align:left}
.matrix th[rowspan]{z-index:2;vertical-align:bottom}
.matrix td{min-width:19px;height:19px;padding:0;border:1px solid var(--paper);text-align:center;font-size:11px;line-height:1}
.matrix .first{border-left:7px solid var(--paper)}
.matrix td.faded{visibility:hidden}
${Object.entries(fateColours)
  .map(
    ([fate, colour]) =>
      `:is(.matrix,#legend) .${fate}{background:color-mix(in srgb,var(--${colour}) var(--heat),var(--paper))}`,
  )
  .join("\n")}
:is(.matrix,#legend) .wrong{background:var(--bad);color:var(--paper);font-weight:700}
:is(.matrix,#legend) .crashed{background:var(--dependency);color:var(--paper);font-weight:700}
:is(.matrix,#legend) .untried{background:repeating-linear-gradient(45deg,var(--line) 0 2px,var(--paper) 2px 5px)}
@media (max-width:600px){.matrix tbody th{min-width:112px;white-space:normal;font-size:11px;line-height:1.1}}
`;

function findingItem({ name, kind, sentence, details, links }: ReportedFinding): Markup {
  const [first, ...others] = Object.entries(links);
  const heading = first ? markup`<a href="${first[1]}">${name}</a>` : name;
  return markup`<li><h3>${kind && markup`<span class="badge">${kind}</span>`}${heading}</h3>${sentence && markup`<p>${prose(sentence)}</p>`}<p class="quiet">${details.join(" · ")}${others.map(
    ([text, address]) => markup` &middot; <a href="${address}">${text}</a>`,
  )}</p></li>`;
}

const listOf = (findings: readonly ReportedFinding[]): Content =>
  findings.length > 0 && markup`<ul class="findings">${findings.map(findingItem)}</ul>`;

/** `script` filters the matrix, and follows a report that is still running. */
export function reportPage(report: Report, script: Markup): string {
  const { title, verdict, tone, summary, isRunning, findings, tables, matrix, earlier = [] } = report;
  const [fresh, known] = [false, true].map((wanted) => findings.filter(({ isKnown = false }) => isKnown === wanted));
  const none = markup`<p>Nothing ${known.length > 0 && "new "}was found in what ${isRunning ? "has been checked so far" : "was checked"}.</p>`;
  return htmlDocument(
    `${title}: ${verdict}`,
    markup`<style>${new Markup(style)}</style>
<header><h1>${title}</h1><span id="verdict" class="badge ${tone}">${verdict}</span>${
      isRunning && markup`<label class="badge"><input id="follow" type="checkbox" checked> running: follow it</label>`
    }<span class="quiet">${summary}</span></header>
<main class="stack">
<section id="new"><h2>${known.length > 0 ? "New findings" : "Findings"}</h2>${listOf(fresh) || none}</section>
${known.length > 0 && markup`<section id="known"><h2>Known findings, which the baseline accepts</h2>${listOf(known)}</section>`}
${tables.map(
  ({ heading, columns, rows }) =>
    rows.length > 0 &&
    markup`<section><h2>${heading}</h2><table><tr>${columns.map((name) => markup`<th>${name}</th>`)}</tr>${rows.map(
      (row) => markup`<tr>${row.map((cell) => markup`<td>${cell}</td>`)}</tr>`,
    )}</table></section>`,
)}
${matrix && markup`<section id="coverage"><h2>What was checked</h2><p>${matrix.says}</p>${heatMap(matrix.tiles)}</section>`}
${earlier.map((other) => markup`<section><h2>Earlier in this folder: ${other.title}</h2><p>${other.summary}.</p>${listOf(other.findings)}</section>`)}
</main>
<script>${script}</script>`,
  );
}

export const number = (count: number): string => count.toLocaleString("en-US");
export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A report with no finding is good only if nothing is left open. */
export function verdictOf(findings: readonly ReportedFinding[], isOpen: boolean): Pick<Report, "verdict" | "tone"> {
  const known = findings.filter(({ isKnown }) => isKnown).length;
  const fresh = findings.length - known;
  const found =
    fresh === 0 ? `no ${known > 0 ? "new " : ""}finding` : counted(fresh, known > 0 ? "new finding" : "finding");
  return {
    verdict: known > 0 ? `${found}, ${known} known` : found,
    tone: fresh > 0 ? "bad" : isOpen ? "neutral" : "good",
  };
}

/** What a finding's folder tells, unless it has been taken away. */
export type Saved = Pick<ReportedFinding, "sentence" | "links" | "isKnown"> | undefined;

export const withSaved = (finding: Omit<ReportedFinding, "links">, saved: Saved): ReportedFinding =>
  saved ? { ...finding, ...saved } : { ...finding, links: {}, details: [...finding.details, "no longer here"] };
