/** Times whole processes, start-up included. */
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

export interface Measured {
  readonly seconds: number;
  /** The seconds of CPU time of the process and its children, where the shell tells them. */
  readonly cpu: number;
  /** Absent where the process does not report it. */
  readonly mebibytes?: number;
  readonly stdout: string;
  readonly timedOut: boolean;
}

const program = fileURLToPath(new URL("../dist/fenceline.js", import.meta.url));
const peakReporter = fileURLToPath(new URL("./peak-memory.cjs", import.meta.url));
/** Node compiles and collects garbage on other threads, so "one core" needs the process held to one. */
const pinning = existsSync("/usr/bin/taskset") ? ["/usr/bin/taskset", "-c", "0"] : [];

export function measure(
  command: readonly string[],
  options: { cores?: number; timeout?: number; mayFail?: boolean } = {},
): Measured {
  // A shell between would outlive a timeout.
  const timed = options.timeout ? [] : ["bash", "-c", 'TIMEFORMAT="cpu %U %S"; time "$@"', "bash"];
  const [file, ...args] = [...timed, ...((options.cores ?? 1) === 1 ? pinning : []), ...command];
  const start = performance.now();
  const timeout = options.timeout && 1000 * options.timeout;
  const { stdout, stderr, status, signal } = spawnSync(file, args, { encoding: "utf8", maxBuffer: 1 << 30, timeout });
  const seconds = (performance.now() - start) / 1000;
  if (status !== null && status > 3 && !options.mayFail) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
  const kibibytes = /^peak (\d+)$/m.exec(stderr)?.[1];
  const [, user = seconds, system = 0] = /^cpu (\S+) (\S+)$/m.exec(stderr) ?? [];
  return {
    seconds,
    cpu: Number(user) + Number(system),
    mebibytes: kibibytes ? Number(kibibytes) / 1024 : undefined,
    stdout,
    timedOut: signal !== null,
  };
}

export const fenceline = (args: readonly string[], cores = 1): Measured =>
  measure([process.execPath, "-r", peakReporter, program, ...args], { cores });

/** The run with the median time. */
export const median = (times: number, run: () => Measured): Measured =>
  Array.from({ length: times }, run).sort((a, b) => a.cpu - b.cpu)[times >> 1];

export function printTable(title: string, head: readonly string[]): (...cells: (string | number)[]) => void {
  const text = (cell: string | number): string =>
    typeof cell === "string"
      ? cell
      : cell.toLocaleString("en-US", { maximumSignificantDigits: Number.isInteger(cell) ? 9 : 3 });
  const row = (...cells: (string | number)[]): void => console.log(`| ${cells.map(text).join(" | ")} |`);
  console.log(`\n## ${title}\n`);
  row(...head);
  row(...head.map(() => "---"));
  return row;
}
