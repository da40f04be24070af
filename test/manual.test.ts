import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { program, scratch } from "./support/cli.js";
import { describeWith, referenceNode, root } from "./support/needs.js";

const pages = [
  "README.md",
  ...readdirSync(join(root, "docs"), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join("docs", name)),
];
const textOf = (page) => readFileSync(join(root, page), "utf8");

/** V8's choice of registers is that of one release on one architecture. */
const needsOf = (line) => [
  ...(line.match(/\b(?:llc|opt|clang)-\d+|[\w-]+-gcc\b|^patch\b|\bgo(?= (?:build|tool))/g) ?? []),
  ...(/--asm (?:-|\w+\.(?:o|txt))\s|--asm \w+\.o$/.test(line) ? ["llvm-objdump-22"] : []),
  ...(line.includes("--print-wasm-code") ? [referenceNode] : []),
];

describe("the manual", () => {
  it.each(pages)("links from %s only to files that exist", (page) => {
    const targets = [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
    expect(targets.filter((target) => !existsSync(join(root, dirname(page), target)))).toEqual([]);
  });
});

/** A line `...` stands for any lines, and times and counts that depend on the clock for any number. */
function patternOf(output) {
  const lines = output.trimEnd().split("\n");
  const patterns = lines.map((line) =>
    line === "..."
      ? "(?:.*\\n)*?"
      : `${line
          .trimEnd()
          .replace(/[^\w\s]/g, "\\$&")
          .replace(/\d[\d\\.,]*(?= s\b| random program)|(?<=^Time \S+ ).*/g, "[\\d.,]+")} *\\n`,
  );
  return new RegExp(`^${output.trim() === "" ? "" : patterns.join("")}\\s*$`);
}

/** A `console` block shows commands after `$`, each with its output. */
const transcriptOf = (block) =>
  block
    .split(/^\$ /m)
    .slice(1)
    .map((part) => ({ line: part.split("\n")[0], output: part.slice(part.indexOf("\n") + 1) }));

/** A block that runs the command is run whole. `view` and `worker` run until they are stopped, and have tests of their own. */
const commandsOf = (page) =>
  [...textOf(page).matchAll(/^```(sh|console)\n([\s\S]*?)^```/gm)]
    .filter(([, , block]) => block.includes("npx fenceline"))
    .flatMap(([, kind, block]) => {
      const joined = block.replaceAll("\\\n", " ");
      return kind === "console"
        ? transcriptOf(joined)
        : joined
            .trim()
            .split("\n")
            .map((line) => ({ line }));
    })
    .filter(({ line }) => !/^npm |npx fenceline (?:view|worker)/.test(line));

const searches = /^npx fenceline (?:qualify|explore) /;

for (const page of pages.filter((name) => commandsOf(name).length > 0)) {
  describeWith([...new Set(commandsOf(page).flatMap(({ line }) => needsOf(line)))], `the commands of ${page}`, () => {
    const { folder } = scratch();
    for (const name of ["examples", "models"]) cpSync(join(root, name), join(folder, name), { recursive: true });
    for (const name of ["bin", "docs"]) mkdirSync(join(folder, name));
    symlinkSync(program, join(folder, "bin/fenceline"));
    const env = { ...process.env, PATH: `${join(folder, "bin")}:${process.env.PATH}` };

    it.each(commandsOf(page))("$line", async ({ line, output }) => {
      const command = line.replace("npx fenceline", "fenceline");
      const child = spawn("sh", ["-c", searches.test(line) ? `exec ${command}` : command], { cwd: folder, env });
      const [stderr, ended] = [text(child.stderr), once(child, "close")];
      // A search can take minutes, so it is stopped once it has printed all that the manual shows.
      const isCut = searches.test(line) && output?.trimEnd().endsWith("...");
      let stdout = "";
      for await (const chunk of child.stdout.setEncoding("utf8")) {
        stdout += chunk;
        if (isCut && !child.killed && patternOf(output).test(stdout)) child.kill("SIGINT");
      }
      const [status] = await ended;
      if (!isCut) expect(status, await stderr).toBe(Number(/# exits with (\d+)$/.exec(line)?.[1] ?? 0));
      if (output !== undefined) expect(stdout).toMatch(patternOf(output));
    });
  });
}
