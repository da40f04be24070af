/** The built-in C front end, which lowers as `clang -O0` does: every local is an `alloca`. */
import type { SourceText } from "../diagnostic.js";
import { programOf, type ReadOptions } from "../header.js";
import { defaultLimits } from "../limits.js";
import { spanFinder } from "../line-index.js";
import { checkFileSize } from "../past-limit.js";
import type { Program } from "../program.js";
import { builtins } from "./builtins/table.js";
import { readTranslationUnit } from "./declarations.js";
import { readConstant } from "./expressions.js";
import { predefinedMacro } from "./headers.js";
import type { Platform } from "./platform.js";
import { preprocess } from "./preprocessor.js";
import { Cursor, tokenise } from "./tokens.js";
import { Unit } from "./unit.js";

export interface COptions extends Platform, ReadOptions {
  /** `NAME` or `NAME=VALUE`, as `-D` gives them. */
  readonly defines?: readonly string[];
}

/** Preprocesses and lowers all of the unit's tokens. */
export function translate(unit: Unit, defines: readonly string[] = []): void {
  const given = new Map(
    defines.map((define) => {
      const [, name, parameters, value = "1"] = /^(\w*)([^=]*)(?:=(.*))?$/s.exec(define) ?? [];
      return [name, `${parameters} ${value}`];
    }),
  );
  const { cursor, platform } = unit;
  const tokens = preprocess(cursor, {
    predefined: (name) => given.get(name) ?? predefinedMacro(name, platform),
    isBuiltin: (name) => builtins.has(name),
    holds: (condition) => cursor.within(condition, () => readConstant(unit)) !== 0n,
  });
  cursor.within(tokens, () => readTranslationUnit(unit));
}

export function readC(source: SourceText, options: COptions): Program {
  const limits = options.limits ?? defaultLimits;
  checkFileSize(source, limits);
  const spanAt = spanFinder(source);
  const unit = new Unit(new Cursor(tokenise(source.text, spanAt), spanAt, limits), options);
  translate(unit, options.defines);
  return { ...programOf(source, "c", unit.module(), options), defines: options.defines ?? [] };
}
