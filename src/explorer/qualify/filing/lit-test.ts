/** A test in the form of LLVM's own, which fails for as long as the compiler emits one sequence or crashes. */

const asPattern = (text: string): string =>
  text
    .replace(/[\\^$.|?*+()[\]{}]/g, (mark) =>
      mark === "^" || mark === "\\" ? `\\${mark}` : mark === "}" ? "[}]" : `[${mark}]`,
    )
    .replaceAll(" ", "[[:space:]]+");

/** The rest of a line, and any lines of labels, directives and comments. */
const gap = "{{.*([[:space:]]+([.#/@;$]|[0-9]+:).*)*[[:space:]]+}}";

/** `listing` is the wrong function, from its label on. With none, any output passes. */
export function litTest(comment: string, run: string, input: string, listing: readonly string[] | undefined): string {
  // A function of PTX, whose instructions end in semicolons, has no label to start from.
  const hasLabel = !listing?.at(-1)?.endsWith(";");
  const instructions = listing
    ?.filter((line, i) => (i === 0 && hasLabel) || !line.endsWith(":"))
    .map((line) => `{{${asPattern(line.trim())}}}`);
  const lines = [
    `RUN: ${run} | FileCheck %s`,
    "",
    ...(instructions
      ? [
          "This sequence is wrong:",
          ...(listing ?? []).map((line) => `  ${line}`),
          `CHECK-NOT: ${instructions.join(gap)}`,
        ]
      : ["CHECK: {{.}}"]),
  ];
  return `${lines.map((line) => `${comment} ${line}`.trimEnd()).join("\n")}\n\n${input}`;
}
