/** Results go to standard output, and everything else to standard error. Colour and progress need a terminal. */
import { isatty } from "node:tty";
import { styleText } from "node:util";

const isFancy = (descriptor: number): boolean =>
  isatty(descriptor) && !process.env.NO_COLOR && process.env.TERM !== "dumb";

const colours = { preserved: "green", violated: "red", inconclusive: "yellow" } as const;

export const verdictText = (verdict: keyof typeof colours): string =>
  isFancy(1) ? styleText(colours[verdict], verdict) : verdict;

let showsProgress = false;
let isWatched = false;

export function progress(line: string): void {
  if (!isFancy(2) || (!line && !showsProgress)) return;
  process.stderr.write(`\r\x1b[K${line.slice(0, (process.stderr.columns || 80) - 1)}`);
  showsProgress = line !== "";
}

let lastingAt = 0;

/** Progress of work that takes minutes. Where there is no terminal, such as in CI, a line every ten seconds. */
export function lasting(line: string): void {
  if (isFancy(2)) progress(line);
  else if (Date.now() - lastingAt >= 10_000) {
    lastingAt = Date.now();
    warn(line);
  }
}

export function write(text: string): void {
  if (!isWatched) {
    isWatched = true;
    // A reader that has seen enough, such as `head`, ends us as the signal would.
    process.stdout.on("error", (error: NodeJS.ErrnoException) => process.exit(error.code === "EPIPE" ? 141 : 70));
  }
  progress("");
  process.stdout.write(text);
}

/** Waits until the reader has taken all that was written, which also lets a closed pipe be noticed. */
export const drained = (): Promise<unknown> =>
  new Promise((resolve) => process.stdout.write("", () => setImmediate(resolve)));

export const print = (line = ""): void => write(`${line}\n`);
export const printJson = (value: unknown): void => print(JSON.stringify(value));

export function warn(line: string): void {
  progress("");
  process.stderr.write(`${line}\n`);
}

/** `toLocaleString` would first spend longer on its tables than a small check takes. */
export const count = (number: number, noun: string): string =>
  `${String(number).replace(/\B(?=(\d{3})+$)/g, ",")} ${noun}${number === 1 ? "" : "s"}`;
