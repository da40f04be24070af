/** The command lines of rustc. A program is compiled against the `std` in `src/explorer/check/rust`. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { SourceText } from "../../syntax/diagnostic.js";
import { bundled } from "./files.js";
import { runTool } from "./tools.js";

export const hostOfRustc = (rustc: string): string => /^host: (.*)$/m.exec(runTool([rustc, "-vV"]))?.[1] ?? "";

/**
 * At level 2 generic code is compiled with the program and not shared with the library. Without LLVM's passes no load
 * is speculated, so races are judged on what the author wrote.
 */
export const unoptimisedRust = ["-Copt-level=2", "-Cno-prepopulate-passes", "-Cdebug-assertions=on", "-g"];

/** `rustc` runs in the file's folder, where its modules are. What it calls the file is `<anon>`. */
export function runRustc(
  [rustc, ...flags]: readonly string[],
  { file, text }: SourceText,
  emit: "llvm-ir" | "asm",
  timeout?: number,
): string {
  const folder = mkdtempSync(join(tmpdir(), "fenceline-"));
  const library = join(folder, "libfenceline_std.rlib");
  const root = fileURLToPath(bundled("rust/std.rs"));
  const target = flags.filter((flag, i) => flag.startsWith("--target") || flags[i - 1] === "--target");
  const common = [
    /[\\/]/.test(rustc) ? resolve(rustc) : rustc,
    "-Awarnings",
    "-Cpanic=abort",
    "-Ccodegen-units=1",
    "--crate-type=rlib",
  ];
  const edition = flags.some((flag) => flag.startsWith("--edition")) ? [] : ["--edition=2021"];
  const entry = /\bfn\s+main\s*\(/.test(text) ? "\n::std::entry!(main);\n" : "";
  try {
    const named = ["--crate-name=fenceline_std", `--remap-path-prefix=${dirname(root)}=/rustc/std`];
    runTool([...common, "--edition=2021", ...named, ...unoptimisedRust, ...target, "-o", library, root], "", timeout);
    const output = ["--crate-name=program", `--extern=std=${library}`, `--emit=${emit}=-`, `--out-dir=${folder}`];
    return runTool([...common, ...edition, ...flags, ...output, "-"], text + entry, timeout, dirname(file));
  } catch (error) {
    if (error instanceof Error) error.message = error.message.replaceAll("<anon>", file);
    throw error;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
