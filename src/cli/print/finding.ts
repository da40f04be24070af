/** A finding for a terminal. */

import type { Finding } from "../../explorer/campaign/finding.js";
import { indented, violationText } from "../../explorer/check/report.js";
import { summaryOfFinding } from "../../explorer/node/finding-summary.js";

/** Only the instructions and labels of the functions: a finding's folder has the whole file. */
function codeOf(assembly: string): string {
  const lines = assembly.split("\n").map((line) => line.replace(/\s+(\/\/|#|@|;) .*/, "").trimEnd());
  const isLabel = (line: string): boolean => /^[\w.$]+:$/.test(line);
  const isInstruction = (line = ""): boolean => /^\s*[a-z]/i.test(line) && !isLabel(line.trim());
  const kept = lines.filter((line) => isInstruction(line) || (isLabel(line) && !/^\.L(func_|F[BE])/.test(line)));
  return kept
    .filter((line, i) => isInstruction(line) || isInstruction(kept[i + 1]) || /^P\d+:/.test(line))
    .join("\n")
    .replaceAll("\t", "  ");
}

export function findingText(finding: Finding): string {
  const { program, lowered, violation } = finding;
  const files = lowered.map(
    ({ file, text }) =>
      `${file}:\n${indented(file.endsWith(".ll") ? (text.match(/^define[\s\S]*?^}/gm)?.join("\n") ?? text) : codeOf(text))}`,
  );
  return [
    `program.ll:\n${indented(program)}`,
    ...files,
    `${violationText(violation)}\n${summaryOfFinding(finding)}`,
  ].join("\n\n");
}
