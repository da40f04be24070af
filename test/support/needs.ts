import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, it } from "vitest";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const shared = join(root, "..", "shared");

export const findProgram = (name) =>
  (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

export const referenceNode = "Node 20 on x86-64";

function isPresent(need) {
  if (need === referenceNode) return process.arch === "x64" && process.versions.node.startsWith("20.");
  return need === "shared" ? existsSync(join(shared, "litmus")) : findProgram(need);
}

/**
 * A suite that needs programs on the PATH, or "shared" for the reference files. Without them it says that it was
 * skipped, or fails where FENCELINE_NO_SKIPS is set.
 */
export function describeWith(needs, name, suite) {
  const missing = needs.filter((need) => !isPresent(need));
  if (missing.length === 0) return describe(name, suite);
  const reason = `needs ${missing.map((need) => (need === "shared" ? "../shared" : need)).join(", ")}`;
  if (process.env.FENCELINE_NO_SKIPS) {
    return it(name, () => {
      throw new Error(`${name} may not be skipped: it ${reason}`);
    });
  }
  process.stderr.write(`skipped: ${name} (${reason})\n`);
  return it.skip(`${name} (${reason})`, () => {});
}
