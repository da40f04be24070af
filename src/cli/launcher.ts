#!/usr/bin/env node
/**
 * The program's entry. Compiling the code would take longer than checking a small file does, so the commands that are
 * often over in a moment come as one script, with the bytecode that V8 made of it at the build.
 */
import { createRequire } from "node:module";

/** Its name holds a hash of its text, since V8 tells one script's bytecode from another's by the length alone. */
declare const FENCELINE_SCRIPT: string;

const require = createRequire(import.meta.url);

function runScript(): void {
  // Imported as modules, these would load much that is not needed here.
  const { existsSync, readFileSync, writeFileSync }: typeof import("node:fs") = require("node:fs");
  const { Script }: typeof import("node:vm") = require("node:vm");
  const [source, bytecode] = ["js", "bytecode"].map(
    (ending) => new URL(`${FENCELINE_SCRIPT}.${ending}`, import.meta.url),
  );
  // Another release of V8 rejects the bytecode, and compiles the text.
  const cachedData = existsSync(bytecode) ? readFileSync(bytecode) : undefined;
  const script = new Script(readFileSync(source, "utf8"), { filename: source.href, cachedData });
  if (process.env.FENCELINE_SAVE_BYTECODE) process.on("exit", () => writeFileSync(bytecode, script.createCachedData()));
  script.runInThisContext()(require, import.meta.url);
}

// A script can load a dependency that is a module only where `require` can, which is from Node 20.19.
if (["check", "run", "lower", "explore"].includes(process.argv[2]) && process.features.require_module) runScript();
else await import(new URL("main.js", import.meta.url).href);
