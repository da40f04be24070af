/** Runs a compiler. Its words are passed as arguments, which no shell reads, so a user's text stays text. */
import { type SpawnSyncReturns, spawnSync } from "node:child_process";
import { constants } from "node:os";
import { basename } from "node:path";
import { InputError } from "../../syntax/diagnostic.js";

/** A compiler that crashed, hung or rejected its input. A campaign records it and goes on. */
export class CompilerFailure extends InputError {
  constructor(
    cause: string,
    readonly kind: "hang" | "crash" | "rejection",
    /** In a batch, the program that the compiler's message names. */
    readonly culprit?: number,
    /** All that it wrote to its standard error. */
    readonly messages = "",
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

/**
 * Runs its arguments, and kills its own process group if descriptor 3 closes first. That happens at a timeout, and
 * however this process ends, so nothing that a compiler or its wrapper started is left behind.
 */
const guard = `exec 4>&2 2>/dev/null
(read -r _ <&3; kill -KILL 0) >/dev/null 4>&- & watcher=$!
(exec "$@" 2>&4 3<&- 4>&-); status=$?
kill -KILL $watcher; wait; exit $status`;
const guardName = "fenceline-guard";
const hasGroups = process.platform !== "win32";

function spawnGuarded(
  command: readonly string[],
  input: string | Uint8Array,
  timeout: number,
  cwd: string | undefined,
): SpawnSyncReturns<string> {
  const [program, ...flags] = hasGroups ? ["/bin/sh", "-c", guard, guardName, ...command] : command;
  const options = {
    input,
    cwd,
    encoding: "utf8",
    timeout: Math.ceil(1000 * timeout),
    killSignal: "SIGKILL",
    maxBuffer: 1 << 28,
    detached: hasGroups,
    // Symbolising a crash takes seconds.
    env: { ...process.env, LLVM_DISABLE_SYMBOLIZATION: "1" },
  } as const;
  return spawnSync(program, flags, { ...options, stdio: ["pipe", "pipe", "pipe", "pipe"] });
}

/** Waits a little until the group is gone, so that the next compiler, or whoever runs after us, meets nothing of it. */
function endGroup(leader: number, seconds: number): void {
  const nothing = new Int32Array(new SharedArrayBuffer(4));
  try {
    for (const end = Date.now() + 1000 * seconds; Date.now() < end; Atomics.wait(nothing, 0, 0, 20))
      process.kill(-leader, "SIGKILL");
  } catch {
    // There is no such group any more.
  }
}

export const runTool = (
  command: readonly string[],
  input?: string | Uint8Array,
  timeout?: number,
  cwd?: string,
): string => runToolVerbosely(command, input, timeout, cwd).output;

export function runToolVerbosely(
  command: readonly string[],
  input: string | Uint8Array = "",
  timeout = defaultTimeout,
  cwd?: string,
): { output: string; messages: string } {
  const [program] = command;
  const { pid, stdout, stderr, status, signal, error } = spawnGuarded(command, input, timeout, cwd);
  const code = (error as NodeJS.ErrnoException | undefined)?.code;
  const isGuards = stderr?.startsWith(guardName);
  const isMissing = code === "ENOENT" || (isGuards && status === 127);
  if (isMissing || code === "EACCES" || (isGuards && status === 126)) {
    throw new InputError(
      undefined,
      `cannot run ${program}: ${isMissing ? "it was not found" : "it is not executable"}`,
      {
        help: `give its path, or install it: on Debian and Ubuntu, apt-get install ${packageOf(program)}`,
      },
    );
  }
  if (code === "ETIMEDOUT") {
    if (hasGroups) endGroup(pid, Math.min(3, 2 * timeout));
    throw new CompilerFailure(`${program} hangs: no answer in ${timeout} seconds (--timeout)`, "hang");
  }
  if (status === 0) return { output: stdout, messages: stderr };
  // A shell reports a signal as 128 more than its number.
  const killer = signal ?? Object.entries(constants.signals).find(([, number]) => number + 128 === status)?.[0];
  const culprit = /function:? ['\u2018]?@?p(\d+)_/.exec(stderr)?.[1];
  throw new CompilerFailure(
    `${program} ${killer ? `crashes (${killer})` : "fails"}: ${causeIn(stderr ?? "")}`,
    killer || /internal compiler error|PLEASE submit a bug report|LLVM ERROR/.test(stderr) ? "crash" : "rejection",
    culprit === undefined ? undefined : Number(culprit),
    stderr ?? "",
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

export type Probe = typeof probe;

/** Asks each program once. One that hangs at the question costs its five seconds only once. */
export function probeOnce(): Probe {
  const tools = new Map<string, Tool>();
  return (path) => {
    const tool = tools.get(path) ?? probe(path);
    tools.set(path, tool);
    return tool;
  };
}
