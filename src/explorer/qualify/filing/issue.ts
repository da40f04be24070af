/** A finding as the text of a bug report. */
import type { Sighting } from "../rows.js";
import type { Filing } from "./filing.js";

/** The fence is longer than any run of backquotes in the text. */
function block(language: string, text: string): string {
  const fence = "`".repeat(Math.max(3, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

/** `atomicrmw umax: i8, i16`, a line for each operation. */
function operationLines(operations: readonly string[]): string {
  const types = new Map<string, string[]>();
  for (const operation of operations) {
    const [, name, type] = /^(.*?)(?: (i\d+|ptr|half|b?float|double))?$/.exec(operation) ?? [];
    types.set(name, [...(types.get(name) ?? []), ...(type ? [type] : [])]);
  }
  return [...types].map(([name, own]) => (own.length > 0 ? `${name}: ${own.join(", ")}` : name)).join("\n");
}

export function issueText(
  title: string,
  filing: Filing,
  affected: Pick<Sighting, "operations" | "configurations">,
): string {
  const { kind, version, command, input, assembly, threads, outcome, explanation, reference, files } = filing;
  const { operations, configurations } = affected;
  const parts = [
    `# ${title}`,
    version && `The compiler is ${version}.`,
    version ? "This command:" : "This table:",
    block("sh", command),
    kind === "crash" ? "fails on this input:" : "is given this input:",
    block(input.language, input.text),
    assembly && `It emits:\n\n${block("asm", assembly)}`,
    "## What goes wrong",
    ...explanation,
    threads && `These threads show it:\n\n${block("llvm", threads)}`,
    block("text", outcome),
    reference &&
      `## A sequence that is right\n\nFenceline's table \`${reference.table}\` has:\n\n${block("asm", reference.assembly)}`,
    "## What it affects",
    operations.length > 0 && block("text", operationLines(operations)),
    block("text", configurations.join("\n")),
    "## To reproduce it",
    [
      version &&
        input.language === "llvm" &&
        "- `test.ll` needs only `llc` and `FileCheck`. It fails for as long as the compiler does this.",
      "test.c" in files &&
        "- `test.c` needs only the compiler and `FileCheck`. It fails for as long as the compiler does this.",
      "show.c" in files &&
        "- `show.sh` links `show.c` with `lowered.s`, and runs it under QEMU. It exits with 0 only if the values are right.",
      kind !== "crash" &&
        "- `replay.sh` checks `lowered.s` against `program.ll` again, with Fenceline and no compiler.",
    ]
      .filter(Boolean)
      .join("\n"),
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
