/** `fenceline run` beside herd7, on the litmus sets and on the tests that grow. */
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fenceline, measure, median, printTable } from "./process.js";

export interface References {
  /** The folder that has `litmus/` and `perf/`. */
  readonly folder: string;
  /** With none, the times that `perf/README.md` records are used. */
  readonly herd?: string;
  /** Matches the litmus sets to run. */
  readonly only: RegExp;
}

const testsIn = (folder: string): string[] =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".litmus"))
    .map((name) => join(folder, name));

function recordedRow({ folder }: References, name: string): string[] {
  const row = readFileSync(join(folder, "perf/README.md"), "utf8")
    .split("\n")
    .find((line) => line.startsWith(`| \`${name}\` |`));
  return row?.split("|").map((cell) => cell.trim()) ?? [];
}

/** The models that the reference results were made with. */
function herdFlags({ folder }: References, set: string, part = ""): string[] {
  if (set === "c") return ["-model", join(folder, "litmus/models/llvm.cat")];
  if (set === "x86" && /generated|suite32/.test(part)) return ["-model", join(folder, "litmus/models/x86.cat")];
  return set === "aarch64-mixed" ? ["-variant", "mixed"] : [];
}

export function litmusSets(references: References): void {
  const { folder, herd } = references;
  const row = printTable("The litmus sets", [
    "set",
    "tests",
    "seconds",
    "MiB",
    `herd7, ${herd ? "seconds" : "as recorded"}`,
    "times as fast",
  ]);
  for (const set of ["aarch64", "aarch64-mixed", "riscv", "power", "arm", "c", "x86"]) {
    if (!references.only.test(set)) continue;
    const top = join(folder, "litmus", set);
    const ours = median(3, () => fenceline(["run", top]));
    const theirs = herd
      ? readdirSync(top).reduce(
          (sum, part) =>
            sum + measure([herd, ...herdFlags(references, set, part), ...testsIn(join(top, part))]).seconds,
          0,
        )
      : Number(recordedRow(references, set)[3]);
    row(
      set,
      ours.stdout.match(/^Test /gm)?.length ?? 0,
      ours.seconds,
      ours.mebibytes ?? "",
      theirs,
      theirs / ours.seconds,
    );
  }
}

/** Both programs read the same `.cat` files. herd7's times are always the recorded ones. */
export function catSets(references: References): void {
  const { folder } = references;
  const at = (path: string): string => join(folder, path);
  const row = printTable("Under a .cat model", [
    "model",
    "tests",
    "seconds",
    "MiB",
    "herd7, as recorded",
    "times as fast",
  ]);
  for (const [model, flags, theirs] of [
    [
      "linux-kernel.cfg",
      [at("cat/linux/tests"), "--conf", at("cat/linux/linux-kernel.cfg")],
      readFileSync(at("cat/linux/herd7-seconds"), "utf8"),
    ],
    [
      "aarch64.cat",
      [at("litmus/aarch64"), "--model", at("cat/herd7/aarch64.cat")],
      recordedRow(references, "aarch64")[3],
    ],
  ] as const) {
    const { stdout, seconds, mebibytes = "" } = median(3, () => fenceline(["run", ...flags]));
    row(model, stdout.match(/^Test /gm)?.length ?? 0, seconds, mebibytes, Number(theirs), Number(theirs) / seconds);
  }
}

const herdsPatience = 60;

export function scalingSet(references: References): void {
  const { folder, herd } = references;
  const idle = median(15, () => measure([process.execPath, "-e", "0"])).seconds;
  const title = `Growth with threads and events (node -e 0 takes ${idle.toFixed(3)} s)`;
  const row = printTable(title, [
    "test",
    "outcomes",
    "seconds",
    "times node -e 0",
    "MiB",
    `herd7, ${herd ? "seconds" : "as recorded"}`,
  ]);
  const members = new Map<string, number>();
  const givenUp = new Set<string>();
  for (const file of testsIn(join(folder, "perf/scaling"))) {
    const [, name, family] = /(([\w-]+)-\d+)\.litmus$/.exec(file) ?? [];
    const position = members.get(family) ?? 0;
    members.set(family, position + 1);
    const ours = median(3, () => fenceline(["run", file]));
    const live =
      herd && !givenUp.has(family)
        ? measure([herd, ...herdFlags(references, family.split("-")[0]), file], { timeout: herdsPatience })
        : undefined;
    if (live?.timedOut) givenUp.add(family);
    const theirs = herd
      ? givenUp.has(family)
        ? undefined
        : live?.seconds
      : recordedRow(references, family)[4]?.split(", ")[position];
    row(
      name,
      Number(/^States (\d+)/m.exec(ours.stdout)?.[1]),
      ours.seconds,
      ours.seconds / idle,
      ours.mebibytes ?? "",
      theirs ?? `over ${herdsPatience}`,
    );
  }
}
