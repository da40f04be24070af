/** How fast `fenceline explore` checks programs, and how much memory it takes. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { targets } from "../src/targets/registry.js";
import { fenceline, printTable } from "./process.js";

function campaign(args: readonly string[], jobs = 1): { rate: number; checked: number; mebibytes: number } {
  const out = mkdtempSync(join(tmpdir(), "fenceline-bench-"));
  const {
    stdout,
    seconds,
    mebibytes = 0,
  } = fenceline(["explore", ...args, "--seed", "1", "--jobs", String(jobs), "--json", "--out", out], jobs);
  rmSync(out, { recursive: true });
  const { checked } = JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "");
  return { rate: checked / seconds, checked, mebibytes };
}

export function searchRates(seconds: number, llc: string | undefined): void {
  const row = printTable(`Programs a second, over ${seconds} s`, [
    "target",
    "lowering",
    "jobs",
    "programs",
    "a second",
    "MiB",
  ]);
  const show = (target: string, flags: readonly string[], jobs: number): void => {
    const { rate, checked, mebibytes } = campaign(["--target", target, ...flags, "--time", String(seconds)], jobs);
    row(target, flags[1] ?? "built in", jobs, checked, rate, mebibytes);
  };
  for (const { name } of targets) show(name, [], 1);
  show("x86_64", [], 2);
  if (llc) for (const jobs of [1, 2]) show("aarch64", ["--llc", llc], jobs);
}

export function campaignMemory(): void {
  const row = printTable("Peak memory of a campaign on x86-64", ["programs", "MiB"]);
  for (const runs of [100_000, 1_000_000])
    row(runs, campaign(["--target", "x86_64", "--runs", String(runs)]).mebibytes);
}
