/** Finds LLVM's tools, which Debian installs with a version after their names. */
import { readdirSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { InputError } from "../../syntax/diagnostic.js";
import { CompilerFailure, runTool } from "./tools.js";

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // The PATH often names folders that are not there.
    return [];
  }
}

/** The newest that the PATH has, since an old one lacks new instructions and cannot read new bitcode. */
function newest(name: string): string | undefined {
  const pattern = new RegExp(`^${name}(?:-(\\d+))?(?:\\.exe)?$`);
  const found = (process.env.PATH ?? "").split(delimiter).flatMap((folder) =>
    namesIn(folder).flatMap((entry) => {
      const match = pattern.exec(entry);
      return match ? { path: join(folder, entry), version: Number(match[1] ?? 0) } : [];
    }),
  );
  const [numbered] = found.filter(({ version }) => version > 0).sort((a, b) => b.version - a.version);
  const plain = found.find(({ version }) => version === 0);
  if (!numbered || !plain) return (numbered ?? plain)?.path;
  const version = Number(/LLVM version (\d+)/.exec(runTool([plain.path, "--version"]))?.[1] ?? 0);
  return version > numbered.version ? plain.path : numbered.path;
}

/** A tool that reads `file`, whose bytes it gets on its standard input. */
export function llvmTool(name: string, file: string): (flags: readonly string[], bytes: Uint8Array) => string {
  const path = newest(name);
  if (!path) {
    throw new InputError(undefined, `${file} is read through ${name}, which is not on the PATH`, {
      help: "install LLVM: on Debian and Ubuntu, apt-get install llvm-22",
    });
  }
  return (flags, bytes) => {
    try {
      return runTool([path, ...flags, "-"], bytes);
    } catch (error) {
      if (!(error instanceof CompilerFailure)) throw error;
      const cause = /error: (?:'-': )?(.*)/.exec(error.messages)?.[1] ?? error.message;
      throw new InputError(undefined, `${basename(path)} cannot read ${file}: ${cause}`);
    }
  };
}
