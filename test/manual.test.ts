import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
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

/** A block that runs the command is run whole. `view` and `worker` run until they are stopped, and have tests of their own. */
const commandsOf = (page) =>
  [...textOf(page).matchAll(/^```sh\n([\s\S]*?)^```/gm)]
    .filter(([, block]) => block.includes("npx fenceline"))
    .flatMap(([, block]) => block.replaceAll("\\\n", " ").trim().split("\n"))
    .filter((line) => !/^npm |npx fenceline (?:view|worker)/.test(line));

/** V8's choice of registers is that of one release on one architecture. */
const needsOf = (line) => [
  ...(line.match(/\b(?:llc|opt|clang)-\d+|[\w-]+-gcc\b|\bgo(?= (?:build|tool))/g) ?? []),
  ...(/--asm (?:-|\w+\.(?:o|txt))\s|--asm \w+\.o$/.test(line) ? ["llvm-objdump-22"] : []),
  ...(line.includes("--print-wasm-code") ? [referenceNode] : []),
];

describe("the manual", () => {
  it.each(pages)("links from %s only to files that exist", (page) => {
    const targets = [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
    expect(targets.filter((target) => !existsSync(join(root, dirname(page), target)))).toEqual([]);
  });
});

for (const page of pages.filter((name) => commandsOf(name).length > 0)) {
  describeWith([...new Set(commandsOf(page).flatMap(needsOf))], `the commands of ${page}`, () => {
    const { folder } = scratch();
    cpSync(join(root, "examples"), join(folder, "examples"), { recursive: true });
    for (const name of ["bin", "docs"]) mkdirSync(join(folder, name));
    symlinkSync(program, join(folder, "bin/fenceline"));
    const env = { ...process.env, PATH: `${join(folder, "bin")}:${process.env.PATH}` };

    it.each(commandsOf(page))("%s", (line) => {
      const { status, stderr } = spawnSync("sh", ["-c", line.replace("npx fenceline", "fenceline")], {
        cwd: folder,
        env,
        encoding: "utf8",
      });
      expect(status, stderr).toBe(Number(/# exits with (\d+)$/.exec(line)?.[1] ?? 0));
    });
  });
}
