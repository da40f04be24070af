/** Reading the user's files, and writing ours so that an interruption never leaves half of one. */

import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { InputError, type SourceText } from "../../syntax/diagnostic.js";
import { defaultLimits, type Limits } from "../../syntax/limits.js";

/** Runs a file operation. What the system refuses is the user's to mend, so it becomes an `InputError`. */
export function onFile<Result>(path: string, verb: string, operation: () => Result): Result {
  try {
    return operation();
  } catch (error) {
    const { errno } = error as NodeJS.ErrnoException;
    if (errno === undefined) throw error;
    throw new InputError(undefined, `cannot ${verb} ${path}: ${getSystemErrorMap().get(errno)?.[1] ?? errno}`);
  }
}

export interface FileBytes {
  readonly file: string;
  readonly bytes: Uint8Array;
}

/** What messages call the standard input, whose path is `-`. */
export const standardInput = "<stdin>";

export function readBytes(path: string, limits: Limits = defaultLimits): FileBytes {
  const file = path === "-" ? standardInput : path;
  const requireSmall = (size: number): void => {
    if (size <= limits.fileSize) return;
    throw new InputError(undefined, `${file} is larger than the limit of ${limits.fileSize} bytes`, {
      help: "raise it with --max-file-size",
    });
  };
  return onFile(file, "read", () => {
    if (path !== "-") requireSmall(statSync(path).size);
    const bytes = readFileSync(path === "-" ? 0 : path);
    requireSmall(bytes.length);
    return { file, bytes };
  });
}

/** Where a carriage return alone ends each line, the first comment would swallow the file. */
export const decoded = (file: string, bytes: Uint8Array): SourceText => ({
  file,
  text: legacyHookDecode(bytes).replace(/\r(?!\n)/g, "\n"),
});

export function readSource(path: string, limits?: Limits): SourceText {
  const { file, bytes } = readBytes(path, limits);
  return decoded(file, bytes);
}

export function writeAtomically(file: string, contents: string | Uint8Array, mode?: number): void {
  onFile(file, "write", () => {
    const scratch = join(dirname(file), `.${basename(file)}.${process.pid}`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(scratch, contents, { mode });
    renameSync(scratch, file);
  });
}

/** A file of the build. It lies beside the bundle, or in `dist` where this runs from the sources. */
export function bundled(name: string): URL {
  const beside = new URL(`./${name}`, import.meta.url);
  return existsSync(beside) ? beside : new URL(`../../../dist/${name}`, import.meta.url);
}

const isInput = (name: string): boolean => /\.(litmus|ll|c)$/i.test(name);

/** The files that a path means: itself, those of a folder, or those that an `@` list names. */
export function inputsAt(path: string, enclosing: readonly string[] = []): string[] {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  if (!isFolder && !basename(path).startsWith("@")) return [path];
  const real = onFile(path, "read", () => realpathSync(path));
  if (enclosing.includes(real)) return [];
  const within = (inner: string): string[] => inputsAt(inner, [...enclosing, real]);
  if (isFolder) {
    const entries = onFile(path, "read", () => readdirSync(path, { withFileTypes: true })).sort((a, b) =>
      a.name < b.name ? -1 : 1,
    );
    return entries.flatMap((entry) =>
      entry.name.startsWith(".")
        ? []
        : entry.isDirectory()
          ? within(join(path, entry.name))
          : isInput(entry.name)
            ? [join(path, entry.name)]
            : [],
    );
  }
  const lines = readSource(path)
    .text.split("\n")
    .map((line) => line.trim());
  return lines
    .filter((line) => line && !line.startsWith("#"))
    .flatMap((line) => within(isAbsolute(line) ? line : join(dirname(path), line)));
}
