/** A user's own lowering, as an object or as a file. `docs/lowerings.md` describes both. */
import { InputError, type SourceText, type Span } from "../../syntax/diagnostic.js";
import { unknownName } from "../../syntax/unknown-name.js";
import { atomicOperations, type Lowering, type Rows } from "../contract/lowering.js";
import { hardwareOf } from "../hardware.js";
import { findTarget } from "../registry.js";
import { extend, findLowering, type LoweringChanges } from "./lowering.js";
import { exampleOf, selectorWords } from "./rows.js";
import { labelsIn, operandNames, placeholder } from "./template.js";

export interface LoweringDefinition extends LoweringChanges {
  readonly target: string;
  /** The built-in lowering that it changes; by default the standard one. */
  readonly extends?: string;
}

/** Where a file has a setting, a row, or a line of a row. */
type Locate = (key: string, selector?: string, line?: number) => Span | undefined;

function at<T>(span: Span | undefined, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw error instanceof InputError ? error.at(span) : error;
  }
}

const within = (span: Span | undefined, offset: number, length: number): Span | undefined =>
  span && { ...span, column: span.column + offset, length };

function build(definition: LoweringDefinition, locate: Locate): Lowering {
  const target = at(locate("target"), () => findTarget(definition.target));
  const base = at(locate("extends"), () => findLowering(target, definition.extends ?? target.name));
  const lowering = extend(base, definition);
  const hardware = hardwareOf({ target: target.name, cpu: lowering.cpu });
  const builtIn = new Set([...Object.keys(base.table), ...target.codegen.primitives(hardware)]);
  const lines = Object.values(lowering.table).flatMap((rows) => Object.values(rows).flat());
  const mentioned = new Set(lines.flatMap((line) => [...line.matchAll(placeholder)].map(([, name]) => name)));
  const names = new Set([...operandNames(), ...labelsIn(lines), ...builtIn, ...Object.keys(lowering.table)]);
  const changes = Object.entries(definition.table ?? {}).flatMap(([entry, rows]) =>
    Object.entries(rows).map(([selector, sequence]) => ({ entry, selector, sequence, span: locate(entry, selector) })),
  );
  for (const { entry, selector, sequence, span } of changes) {
    if (operandNames().includes(entry)) throw new InputError(span, `{${entry}} is an operand, so it cannot be a part`);
    if (!builtIn.has(entry) && !mentioned.has(entry)) {
      throw unknownName("operation or part", entry, Object.keys(base.table), span);
    }
    const stranger = selector.split(" ").find((word) => !selectorWords().includes(word));
    if (stranger !== undefined) throw unknownName("selector", stranger, selectorWords(), span);
    for (const [index, line] of sequence.entries()) {
      for (const { 0: whole, 1: name, index: offset } of line.matchAll(placeholder)) {
        if (names.has(name)) continue;
        const known = [...operandNames(), ...Object.keys(lowering.table), "size"];
        throw unknownName("placeholder", name, known, within(locate(entry, selector, index), offset, whole.length));
      }
    }
  }
  for (const { entry, selector, span } of changes) {
    if (atomicOperations.some((name) => name === entry))
      at(span, () => target.codegen.vet(hardware, lowering, entry, exampleOf(selector)));
  }
  return lowering;
}

/** A built-in lowering with some rows changed. It is checked at once, as far as that needs no program. */
export function defineLowering(definition: LoweringDefinition): Lowering {
  for (const [entry, rows] of Object.entries(definition.table ?? {})) {
    for (const [selector, sequence] of Object.entries(rows)) {
      if (Array.isArray(sequence) && sequence.every((line) => typeof line === "string" && !line.includes("\n")))
        continue;
      throw new InputError(undefined, `the row "${entry} ${selector}" must be a list of strings, one for each line`);
    }
  }
  return build(definition, () => undefined);
}

const header = "fenceline-lowering 1";
const settingNames = ["name", "description", "target", "extends", "cpu", "features"];
const mostLines = 2000;

function checkHeader(text: string | undefined, span: Span): void {
  const version = /^fenceline-lowering\s+(\S+)$/.exec(text ?? "")?.[1];
  if (version === undefined) throw new InputError(span, `a lowering file starts with the line "${header}"`);
  if (version !== "1") throw new InputError(span, `this is version ${version} of the format, and only 1 is known`);
}

export function readLowering(source: SourceText): Lowering {
  const lines = source.text.split("\n").flatMap((raw, index) => {
    const text = raw.replace(/\/\/.*/s, "").trim();
    const span = { source, line: index + 1, column: raw.length - raw.trimStart().length + 1, length: text.length };
    return text === "" || text.startsWith("#") ? [] : [{ text, span }];
  });
  const start = lines[0]?.span ?? { source, line: 1, column: 1, length: 1 };
  checkHeader(lines[0]?.text, start);
  if (lines.length > mostLines) throw new InputError(start, `a lowering file has at most ${mostLines} lines`);

  const settings = new Map<string, string>();
  const table = new Map<string, Map<string, string[]>>();
  const spans = new Map<string, Span[]>();
  const note = (key: string, span: Span): Span[] => {
    const earlier = spans.get(key);
    if (earlier) throw new InputError(span, `"${key}" is already given, on line ${earlier[0].line}`);
    const list = [span];
    spans.set(key, list);
    return list;
  };
  let row: { readonly lines: string[]; readonly spans: Span[] } | undefined;
  for (const { text, span } of lines.slice(1)) {
    if (span.column > 1) {
      if (!row) throw new InputError(span, "this line is indented, but it follows no row", { help: rowHelp });
      row.lines.push(text.replace(/\s+/g, " "));
      row.spans.push(span);
      continue;
    }
    const [, key, rest] = /^(\w[\w\s=-]*):(.*)$/s.exec(text) ?? [];
    if (key === undefined) throw new InputError(span, "expected a setting or the head of a row", { help: rowHelp });
    const [entry, ...words] = key.trim().split(/\s+/);
    if (words.length === 0 && settingNames.includes(entry)) {
      note(entry, span);
      settings.set(entry, rest.trim());
      row = undefined;
      continue;
    }
    if (rest !== "" && words.length === 0) throw unknownName("setting", entry, settingNames, span);
    if (rest !== "") throw new InputError(span, "a row's instructions go on the lines below it", { help: rowHelp });
    const selector = words.join(" ") || "any";
    row = { lines: [], spans: note(`${entry} ${selector}`, span) };
    table.set(entry, (table.get(entry) ?? new Map()).set(selector, row.lines));
  }

  const target = settings.get("target");
  if (!target)
    throw new InputError(start, "this lowering names no target", { help: 'add a line such as "target: aarch64"' });
  const rows = [...table].map(([entry, each]): [string, Rows] => [entry, Object.fromEntries(each)]);
  const definition = { name: source.file, ...Object.fromEntries(settings), target, table: Object.fromEntries(rows) };
  return build(definition, (key, selector, line = -1) => spans.get(selector ? `${key} ${selector}` : key)?.[line + 1]);
}

const rowHelp = 'write a head such as "load acquire:" at the margin, and indent its instructions below it';
