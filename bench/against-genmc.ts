/** `fenceline run` beside GenMC, on lock-free programs that grow, and `check` of two of them. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fenceline, measure, median, printTable } from "./process.js";

const genmcFlags = ["-rc11", "-disable-estimation", "-disable-ipr", "-disable-sr"];

/** With no `genmc`, the times that `programs.tsv` records are used. Tells whether each verdict is right. */
export function lockFreePrograms(folder: string, clang: string, genmc: string | undefined, only: RegExp): boolean {
  const row = printTable("Lock-free programs, in CPU seconds on one core", [
    "program",
    "flags",
    "verdict",
    "seconds",
    "MiB",
    `GenMC, ${genmc ? "seconds" : "as recorded"}`,
    "times as fast",
  ]);
  const [, ...lines] = readFileSync(join(folder, "scale/programs.tsv"), "utf8").trim().split("\n");
  const ratios: number[] = [];
  let isRight = true;
  for (const [program, flags, expected, recorded] of lines
    .filter((line) => only.test(line))
    .map((line) => line.split("\t"))) {
    const file = join(folder, "scale", program);
    const ours = median(3, () => fenceline(["run", file, "--clang", clang, `--cflags=${flags}`, "--json"]));
    const { problems, cut } = JSON.parse(ours.stdout);
    const verdict = problems.length > 0 ? "problem" : cut ? "inconclusive" : "Ok";
    const theirs = genmc
      ? measure([genmc, ...genmcFlags, "--", ...flags.split(" "), file], { mayFail: true }).cpu
      : Number(recorded);
    if (Number(recorded) > 1) ratios.push(theirs / ours.cpu);
    isRight &&= verdict === expected;
    row(program, flags, verdict, ours.cpu, ours.mebibytes ?? "", theirs, theirs / ours.cpu);
  }
  const mean = ratios.reduce((product, ratio) => product * ratio, 1) ** (1 / ratios.length);
  console.log(
    `\nThe geometric mean, where GenMC's recorded time is over a second: ${mean.toPrecision(2)} times as fast`,
  );
  return isRight;
}

export function lockFreeChecks(folder: string, clang: string): void {
  const row = printTable(`Checks through ${clang} -O2, in CPU seconds on one core`, [
    "program",
    "flags",
    "target",
    "verdict",
    "seconds",
  ]);
  for (const [program, flags] of [
    ["dat3m/treiber.c", "-DNTHREADS=3"],
    ["dat3m/ticketlock.c", "-DNTHREADS=4"],
  ]) {
    for (const target of ["aarch64", "ppc64le"]) {
      const file = join(folder, "scale", program);
      const { stdout, cpu } = fenceline([
        "check",
        file,
        "--clang",
        clang,
        `--cflags=${flags}`,
        "--target",
        target,
        "--cc",
        `${clang} -O2`,
        "--json",
      ]);
      row(program, flags, target, JSON.parse(stdout).verdict, cpu);
    }
  }
}
