/** `--graph` for functions that were checked alone: a report of all, and a graph for each that is not preserved. */

import { basename } from "node:path";
import { isCrash } from "../../src/explorer/campaign/coverage.js";
import { summaryOf } from "../../src/explorer/explain/summary.js";
import { checkedFunction, type FunctionEvent, reportOfEvent, valuesOf } from "../../src/explorer/harness/report.js";
import { writeAtomically } from "../../src/explorer/node/files.js";
import { formatOfFile } from "../formats.js";
import { pictureOfReport } from "../report/campaign.js";
import { counted, type Report, type ReportedFinding, reportPage } from "../report/page.js";
import { renderExplored, scriptOf } from "./render.js";

type Judged = Exclude<FunctionEvent, { kind: "end" }>;

export class FunctionGraphs {
  private readonly findings: ReportedFinding[] = [];
  private readonly preserved: string[][] = [];
  private readonly verdicts: string[] = [];
  private readonly files = new Set<string>();
  private readonly paths = new Set<string>();
  /** Draws the first function that is violated, or else the first. */
  private first: (() => string) | undefined;

  constructor(private readonly path: string) {}

  /** `out.states.svg` gives `out.NAME.states.svg`. */
  private pathFor(name: string): string {
    const word = name.replace(/[^\w-]+/g, "_").slice(0, 80);
    for (let number = 1; ; number++) {
      const suffix = number > 1 ? `-${number}` : "";
      const path = this.path.replace(/(?:\.(?:interleaving|states))?\.\w+$/i, (ending) => `.${word}${suffix}${ending}`);
      if (this.paths.size < this.paths.add(path.toLowerCase()).size) return path;
    }
  }

  /** The graph of a function is written at once, so that its search need not be kept. */
  add(file: string, event: Judged, isAlone = false): void {
    const { format, view } = formatOfFile(this.path);
    this.files.add(file);
    if (event.kind === "refused" || "error" in event.result) {
      const { function: name = file, machine = "", error = "" } = reportOfEvent(event);
      const kind = isCrash(error) ? "crashed" : "refused";
      this.findings.push({ name, kind, sentence: error.replace("error: ", ""), details: [machine], links: {} });
      this.verdicts.push(kind);
      return;
    }
    const { result, by, machine } = event;
    const { name, verdict, reason } = result;
    const drawn = (back?: string): string =>
      renderExplored({ ...checkedFunction(result.evidence(), event), title: name }, format, view, back);
    if (!this.first || (verdict === "violated" && !this.verdicts.includes(verdict))) this.first = drawn;
    this.verdicts.push(verdict);
    if (verdict === "preserved") this.preserved.push([name, `${by} on ${machine}`, valuesOf(result)]);
    if (verdict === "preserved" || isAlone) return;
    const path = this.pathFor(name);
    writeAtomically(path, drawn(encodeURIComponent(basename(this.path))));
    const sentence = reason ?? `It ${result.faults[0].symptom}. ${summaryOf(result.evidence()).split("\n")[1] ?? ""}`;
    const links = { graph: encodeURIComponent(basename(path)) };
    this.findings.push({ name, kind: verdict, sentence, details: [file, `${by} on ${machine}`], links });
  }

  private report(): Report {
    const { verdicts, files } = this;
    const tally = ["violated", "crashed", "refused", "inconclusive", "preserved"].flatMap((verdict) => {
      const { length } = verdicts.filter((found) => found === verdict);
      return length > 0 ? { verdict, length } : [];
    });
    const verdict = tally[0]?.verdict ?? "no function";
    return {
      title: files.size === 1 ? [...files][0] : counted(files.size, "file"),
      verdict,
      tone: verdict === "preserved" ? "good" : verdict === "violated" || verdict === "crashed" ? "bad" : "neutral",
      summary: tally.map(({ verdict: each, length }) => `${counted(length, "function")} ${each}`).join(", "),
      findings: this.findings,
      tables: [{ heading: "Preserved", columns: ["function", "by", "values"], rows: this.preserved }],
    };
  }

  /** One function's graph stands for all only where it hides nothing worse. */
  finish(): void {
    const { format } = formatOfFile(this.path);
    const { first, verdicts } = this;
    const report = this.report();
    const isTelling = report.verdict === "violated" || report.verdict === "preserved";
    if (first && (verdicts.length === 1 || (format !== "html" && isTelling))) writeAtomically(this.path, first());
    else
      writeAtomically(
        this.path,
        format === "html" ? reportPage(report, scriptOf("report")) : pictureOfReport(report, format),
      );
  }
}
