/** A finding as a folder that is fit for a bug report. */

import { existsSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { quote } from "shell-quote";
import { printC } from "../../syntax/c/print.js";
import { InputError } from "../../syntax/diagnostic.js";
import { readIr } from "../../syntax/llvm/read.js";
import { hardwareOf } from "../../targets/hardware.js";
import { causeInWords } from "../campaign/cause.js";
import { type Finding, reopen } from "../campaign/finding.js";
import { type CheckConfig, type CodeGenerator, type LoweringSource, partsOf } from "../check/config.js";
import { violationText } from "../check/report.js";
import { litmusTestOf } from "../litmus/export/export.js";
import { llcCommand } from "./compilers.js";
import { bundled, onFile, writeAtomically } from "./files.js";
import { summaryOfFinding } from "./finding-summary.js";
import { probe } from "./tools.js";

/** Words for a POSIX shell. Those that need no quotes get none, so that a command reads well. */
export const commandText = (words: readonly string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quote([word]))).join(" ");

const targetModelFile = "target-model.cat";

/** A user's model goes with a finding, so that it replays anywhere. */
export const modelFilesOf = ({ machine }: Pick<Finding, "machine">): Record<string, string> =>
  machine?.model
    ? {
        ...Object.fromEntries(Object.entries(machine.model.included).map(([name, { text }]) => [basename(name), text])),
        [targetModelFile]: machine.model.model.text,
      }
    : {};

/** `folder` is the finding's, as a shell is to read it. */
function modelFlags({ model, machine }: Pick<Finding, "machine" | "model">, folder: string): string {
  const variants = machine?.model?.variants.flatMap((variant) => ["--variant", variant]) ?? [];
  const words = commandText([...(model === "llvm" ? [] : ["--model", model]), ...variants]);
  return `${words && ` ${words}`}${machine?.model ? ` --target-model ${folder}/${targetModelFile}` : ""}`;
}

/** Checks the saved lowering again. It needs no compiler. */
export function replayCommand(finding: Finding, folder: string): string {
  const lowered = finding.lowered.flatMap(({ file }) => [
    file.endsWith(".ll") ? "--against" : "--asm",
    join(folder, file),
  ]);
  return (
    commandText(["fenceline", "check", join(folder, "program.ll"), ...lowered]) +
    modelFlags(finding, commandText([folder]))
  );
}

const loweringFile = (side: number): string => `lowering${side > 0 ? "-second" : ""}.json`;

function loweringFlags(loweringSource: LoweringSource, tool: (path: string) => string): string {
  const sideText = (side: CodeGenerator, index: number): string =>
    side.kind === "table"
      ? `"$here"/${loweringFile(index)}`
      : commandText([commandText(side.kind === "cc" ? side.command : [side.path, ...side.flags])]);
  switch (loweringSource.kind) {
    case "table":
      return `--lowering ${sideText(loweringSource, 0)}`;
    case "llc":
      return `--llc ${tool(loweringSource.path)} ${commandText([`--llc-flags=${commandText(loweringSource.flags)}`])}`;
    case "cc":
      return `--cc ${sideText(loweringSource, 0)}`;
    case "opt":
      return `--opt ${tool(loweringSource.path)} ${commandText(["--passes", loweringSource.passes])}`;
    case "mix":
      return `--mix ${loweringSource.sides.map(sideText).join(",")}`;
  }
}

/** `llvm-reduce` drops comments, so the command itself names the machine. */
export function machineFlags(finding: Pick<Finding, "machine" | "model">, folder: string): string {
  const hardware = finding.machine && hardwareOf(finding.machine);
  const named = { triple: hardware?.triple, mcpu: hardware?.cpu, mattr: hardware?.flags };
  const flags = Object.entries(named).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
  return commandText(flags) + modelFlags(finding, folder);
}

/** The checker is $FENCELINE, or the one on the PATH, or the one that made the finding. */
function checkerFunction(): string {
  const own = commandText([fileURLToPath(bundled("fenceline.js"))]);
  return `checker() {
  if [ -n "$FENCELINE" ]; then $FENCELINE "$@"
  elif command -v fenceline >/dev/null; then fenceline "$@"
  elif [ -f ${own} ]; then ${commandText([process.execPath])} ${own} "$@"
  else echo "Fenceline was not found: set FENCELINE to its command." >&2; return 127
  fi
}
`;
}

export const replayScript = (words: string): string =>
  `#!/bin/sh\n${checkerFunction()}cd "$(dirname "$0")" && checker ${words} "$@"\n`;

/** A script may be run from anywhere, so a path to a compiler must not depend on the folder of the campaign. */
function withAbsolutePaths(source: LoweringSource): LoweringSource {
  const absolute = (path: string): string => (path.includes("/") ? resolve(path) : path);
  const moved = <Part extends LoweringSource>(part: Part): Part => {
    if (part.kind === "cc") return { ...part, command: part.command.with(0, absolute(part.command[0])) };
    return "path" in part ? { ...part, path: absolute(part.path) } : part;
  };
  return source.kind === "mix"
    ? { kind: "mix", sides: [moved(source.sides[0]), moved(source.sides[1])] }
    : moved(source);
}

function predicateScript(finding: Finding, { loweringSource }: CheckConfig): string {
  return `#!/bin/sh
# Exits with 0 if the program in $1 (by default program.ll) is still lowered wrongly, as llvm-reduce --test wants.
# With --bisect first it answers as git bisect run wants: 0 good, 1 bad, 125 cannot tell.
# FENCELINE names the checker, and TOOL another build of llc or opt.
here=$(dirname "$0")
[ "$1" = --bisect ] && bisect=yes && shift
tool=${commandText(["path" in loweringSource ? loweringSource.path : ""])}
${checkerFunction()}checker check "\${1:-$here/program.ll}" ${machineFlags(finding, '"$here"')} ${loweringFlags(loweringSource, () => `"\${TOOL:-$tool}"`)} >/dev/null 2>&1
status=$?
[ $status -le 3 ] || echo "Fenceline did not run (status $status): set FENCELINE to its command." >&2
if [ -z "$bisect" ]; then [ $status -eq 1 ]; elif [ $status -le 1 ]; then exit $status; else exit 125; fi
`;
}

/** It fails until the lowering is mended. */
function litTest(finding: Finding, { loweringSource, machine }: CheckConfig): string {
  const lines =
    loweringSource.kind === "llc" && machine
      ? [
          `${commandText(["llc", ...llcCommand(probe(loweringSource.path), loweringSource.flags, hardwareOf(machine)).slice(1)])} %s -o %t.s`,
          `fenceline check %s --asm %t.s ${machineFlags(finding, "%S")}`,
        ]
      : [
          `fenceline check %s ${machineFlags(finding, "%S")} ${loweringFlags(loweringSource, () => "opt").replaceAll('"$here"', "%S")}`,
        ];
  return `${lines.map((line) => `; RUN: ${line.trimEnd()}\n`).join("")}${finding.program}`;
}

/** The lowering as a test for herd7, or why there is none. */
function litmusOf(finding: Finding): string | InputError {
  try {
    const { comparison, lowered } = reopen(finding);
    if (lowered.kind === "ir") return new InputError(undefined, "herd7 has no model of LLVM's IR");
    return litmusTestOf(comparison, lowered.hardware, "finding");
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

/** `extras` are more files for it, by name. */
export function writeFinding(
  folder: string,
  finding: Finding,
  config: CheckConfig,
  extras: Readonly<Record<string, string>>,
): void {
  const { loweringSource, machine } = config;
  const sides = partsOf(loweringSource);
  const litmus = litmusOf(finding);
  const askHerd =
    typeof litmus === "string"
      ? "To ask herd7 whether the machine allows it: herd7 test.litmus"
      : `There is no test.litmus: ${litmus.message}.`;
  const summary = summaryOfFinding(finding);
  const files: Record<string, string> = {
    "program.ll": finding.program,
    ...Object.fromEntries(finding.lowered.map(({ file, text }) => [file, text])),
    ...Object.fromEntries(
      sides.flatMap((side, index) =>
        side.kind === "table"
          ? [[loweringFile(index), `${JSON.stringify({ version: 1, ...side.lowering }, undefined, 1)}\n`]]
          : [],
      ),
    ),
    "report.txt": `${finding.by}: ${causeInWords(finding.cause)}\n\n${violationText(finding.violation)}\n${summary}\n\nTo replay it, in this folder: sh replay.sh, which runs ${replayCommand(finding, ".")}\n${askHerd}\n`,
    "explanation.txt": `${summary}\n`,
    ...(typeof litmus === "string" && { "test.litmus": litmus }),
    "replay.sh": replayScript(replayCommand(finding, ".").slice("fenceline ".length)),
    "interesting.sh": predicateScript(finding, { ...config, loweringSource: withAbsolutePaths(loweringSource) }),
    "lit-test.ll": litTest(finding, config),
    ...modelFilesOf(finding),
    ...extras,
  };
  if (loweringSource.kind === "cc" && machine)
    files["program.c"] = printC(readIr({ file: "program.ll", text: finding.program }), hardwareOf(machine).layout);
  writeFolder(folder, { ...files, "finding.json": `${JSON.stringify(finding, undefined, 1)}\n` });
}

/** The folder appears whole or not at all. */
export function writeFolder(folder: string, files: Readonly<Record<string, string>>): void {
  const [scratch, old] = ["new", "old"].map((age) => join(dirname(folder), `.${basename(folder)}.${age}`));
  onFile(folder, "write", () => {
    for (const leftover of existsSync(folder) ? [scratch, old] : [scratch])
      rmSync(leftover, { recursive: true, force: true });
    for (const [name, text] of Object.entries(files))
      writeAtomically(join(scratch, name), text, name.endsWith(".sh") ? 0o755 : undefined);
    if (existsSync(folder)) renameSync(folder, old);
    renameSync(scratch, folder);
    rmSync(old, { recursive: true, force: true });
  });
}

/** A file of this name in a finding's folder tells the report that a baseline accepts it. */
export const knownMark = "known.txt";

export function markKnown(folder: string | undefined, isKnown: boolean | undefined): void {
  if (folder === undefined || !existsSync(folder)) return;
  const file = join(folder, knownMark);
  if (isKnown) writeAtomically(file, "The baseline of the latest run accepts this finding.\n");
  else onFile(file, "write", () => rmSync(file, { force: true }));
}
