/** Runs a compiler. No shell is involved, so a user's text stays text. */
import { spawnSync } from "node:child_process";
import { basename } from "node:path";
import { InputError } from "../../syntax/diagnostic.js";

/** A compiler that crashed, hung or rejected its input. A campaign records it and goes on. */
export class CompilerFailure extends InputError {
  constructor(
    cause: string,
    readonly isHang: boolean,
    /** In a batch, the program that the compiler's message names. */
    readonly culprit?: number,
  ) {
    super(undefined, cause);
  }
}

const defaultTimeout = 30;

function packageOf(program: string): string {
  const [, name, version = "-22"] = /^(.*?)(-\d+)?$/.exec(basename(program)) ?? [];
  if (name.startsWith("clang")) return `clang${version}`;
  if (name.endsWith("gcc")) return name === "gcc" ? name : `gcc-${name.slice(0, -4)}`;
  return `llvm${version}`;
}

/** The line that says what went wrong, without the names and numbers that differ between programs. */
function causeIn(messages: string): string {
  const lines = messages.split("\n").map((line) => line.trim());
  const telling =
    lines.find((line) => /error|assert|unreachable/i.test(line)) ??
    lines.findLast((line) => line.includes("Running pass")) ??
    lines.find(Boolean);
  return (telling ?? "no message")
    .replace(/^\d+\.\s+|^<stdin>:[\d:]+ | on function .*|\bp\d+_/g, "")
    .replace(/\b(0x[\da-f]+|t\d+)\b/g, "_")
    .replace(/(Cannot select: _: \S+ = \w+|unable to \w+ instruction:).*?(G_\w+|$).*/, "$1 $2")
    .slice(0, 240)
    .trim();
}

export function runTool([program, ...flags]: readonly string[], input = "", timeout = defaultTimeout): string {
  const { stdout, stderr, status, signal, error } = spawnSync(program, flags, {
    input,
    encoding: "utf8",
    timeout: 1000 * timeout,
    killSignal: "SIGKILL",
    maxBuffer: 1 << 28,
    // Symbolising a crash takes seconds.
    env: { ...process.env, LLVM_DISABLE_SYMBOLIZATION: "1" },
  });
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  if (code === "ENOENT" || code === "EACCES") {
    throw new InputError(
      undefined,
      `cannot run ${program}: ${code === "ENOENT" ? "it was not found" : "it is not executable"}`,
      {
        help: `give its path, or install it: on Debian and Ubuntu, apt-get install ${packageOf(program)}`,
      },
    );
  }
  if (code === "ETIMEDOUT")
    throw new CompilerFailure(`${program} hangs: no answer in ${timeout} seconds (--timeout)`, true);
  // Ctrl-C reaches the compiler too. That is no fault of the program, so the call is made again.
  if (signal === "SIGINT") return runTool([program, ...flags], input, timeout);
  if (status === 0) return stdout;
  const culprit = /(?:function:? '?@?)p(\d+)_/.exec(stderr)?.[1];
  throw new CompilerFailure(
    `${program} ${signal ? `crashes (${signal})` : "fails"}: ${causeIn(stderr)}`,
    false,
    culprit === undefined ? undefined : Number(culprit),
  );
}

/** A program that has been asked what it is. */
export interface Tool {
  readonly path: string;
  /** What `--version` prints. A wrapper script may not know the flag. */
  readonly banner: string;
  /** Infinite where it is no part of LLVM, or does not say. */
  readonly llvmVersion: number;
  readonly isClang: boolean;
}

/** It starts the program, so a caller keeps the answer. One that is missing is bad usage. */
export function probe(path: string): Tool {
  let banner = "";
  try {
    banner = runTool([path, "--version"], "", 5);
  } catch (error) {
    if (!(error instanceof CompilerFailure)) throw error;
  }
  const llvmVersion = Number(/(?:LLVM|clang) version (\d+)/.exec(banner)?.[1] ?? Number.POSITIVE_INFINITY);
  return { path, banner, llvmVersion, isClang: /clang version/.test(banner) };
}
