import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { root } from "./needs.js";

export const program = join(root, "dist", "fenceline.js");
export const example = (name) => join(root, "examples", name);

/** A folder that is removed after the file's tests. `save` writes a file there and gives its path. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "fenceline-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const save = (name, text, mode?) => {
    writeFileSync(join(folder, name), text, { mode });
    return join(folder, name);
  };
  return { folder, save };
}

function resultOf(status, stdout, stderr) {
  const lines = () =>
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  return { status, stdout, stderr, lines, last: () => lines().at(-1) };
}

export function fenceline(args, options = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [program, ...args], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
    ...options,
  });
  return resultOf(status, stdout, stderr);
}

/** A command that runs beside the test. */
export function started(args) {
  const child = spawn(process.execPath, [program, ...args]);
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].on("data", (data) => {
      output[stream] += data;
    });
  }
  const ended = once(child, "close").then(([status]) => resultOf(status, output.stdout, output.stderr));
  return { child, output, ended };
}
