/** The built-in C front end, which lowers as `clang -O0` does: every local is an `alloca`. */
import type { SourceText } from "../diagnostic.js";
import { programOf, type ReadOptions } from "../header.js";
import { defaultLimits } from "../limits.js";
import { type SpanFinder, spanFinder } from "../line-index.js";
import { checkFileSize } from "../past-limit.js";
import type { Program } from "../program.js";
import { builtins } from "./builtins/table.js";
import { readTranslationUnit } from "./declarations.js";
import { readConstant } from "./expressions.js";
import { predefinedMacro } from "./headers.js";
import type { Platform } from "./platform.js";
import { type PreprocessorHost, preprocess } from "./preprocessor.js";
import { Cursor, tokenise } from "./tokens.js";
import { Unit } from "./unit.js";

export interface COptions extends Platform, ReadOptions {
  /** `NAME` or `NAME=VALUE`, as `-D` gives them. */
  readonly defines?: readonly string[];
  /** Finds a header: beside the file that includes it, if that is given, and in the folders of `-I`. */
  readonly include?: (name: string, from: string | undefined) => SourceText | undefined;
}

/** Preprocesses and lowers all of the unit's tokens. */
export function translate(
  unit: Unit,
  defines: readonly string[] = [],
  include: PreprocessorHost["include"] = () => undefined,
): void {
  const given = new Map(
    defines.map((define) => {
      const [, name, parameters, value = "1"] = /^(\w*)([^=]*)(?:=(.*))?$/s.exec(define) ?? [];
      return [name, `${parameters} ${value}`];
    }),
  );
  const { cursor, platform } = unit;
  const tokens = preprocess(cursor, {
    predefined: (name) => given.get(name) ?? predefinedMacro(name, platform),
    include,
    isBuiltin: (name) => builtins.has(name),
    holds: (condition) => cursor.within(condition, () => readConstant(unit)) !== 0n,
  });
  cursor.within(tokens, () => readTranslationUnit(unit));
}

export function readC(source: SourceText, options: COptions): Program {
  const limits = options.limits ?? defaultLimits;
  checkFileSize(source, limits);
  // A token's place is an offset into all the files, laid end to end.
  const files = [{ start: 0, end: source.text.length + 1, spanAt: spanFinder(source) }];
  const spanAt: SpanFinder = (offset, length) => {
    const file = files.length === 1 ? files[0] : (files.findLast(({ start }) => start <= offset) ?? files[0]);
    return file.spanAt(offset - file.start, length);
  };
  const unit = new Unit(new Cursor(tokenise(source.text, spanAt), spanAt, limits), options);
  translate(unit, options.defines, (name, isQuoted, at) => {
    const header = options.include?.(name, isQuoted ? spanAt(at.start).source.file : undefined);
    if (!header) return undefined;
    const start = files[files.length - 1].end;
    const file = { start, end: start + header.text.length + 1, spanAt: spanFinder(header) };
    files.push(file);
    return tokenise(header.text, file.spanAt).map((token) => ({ ...token, start: start + token.start }));
  });
  return { ...programOf(source, "c", unit.module(), options), defines: options.defines ?? [] };
}
