/** Turns the row for a situation into a template: its parts included, and its placeholders found. */
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { unknownName } from "../../syntax/unknown-name.js";
import type { Lowering, Rows, Sequence } from "../contract/lowering.js";
import { selectRow } from "./rows.js";
import { type Extension, type Hole, type InstructionSet, type Piece, strategies, type Template } from "./steps.js";

const inputNames = ["address", "value", "expected", "base", "left", "right", "condition"];
const scratchNames = ["new", "old", "status", "scratch", "word", "shift", "mask"];
const textNames = [
  "displacement",
  "offset",
  "target",
  "symbol",
  "name",
  "addend",
  "register",
  "register2",
  "slot",
  "frame",
];
const halves = ["lo", "hi", "first", "second"];

export const placeholder = /\{([A-Za-z]\w*)(?:\.(\w+))?((?::\w+)*)\}/g;
export const labelsIn = (lines: Sequence): string[] => lines.flatMap((line) => /^\{(\w+)\}:$/.exec(line)?.[1] ?? []);
export const operandNames = (): string[] => [...inputNames, "result", ...scratchNames, ...textNames];

/** PTX puts `@%p` before an instruction. */
const isDirective = (line: string): boolean => /^@\w/.test(line);

const mostLines = 1000;
const deepestParts = 8;

/** The templates of one lowering, made when they are first needed. */
export class Templates {
  private readonly cache = new Map<string, Map<string, Template | undefined>>();

  constructor(
    readonly lowering: Lowering,
    private readonly generator: InstructionSet,
    private readonly isBigEndian: boolean,
  ) {}

  has(entry: string): boolean {
    return Object.hasOwn(this.lowering.table, entry) || Object.hasOwn(this.generator.primitives, entry);
  }

  /** Nothing, if the entry or one of its parts has no row for the situation. */
  find(entry: string, situation: string): Template | undefined {
    let known = this.cache.get(entry);
    if (!known) {
      known = new Map();
      this.cache.set(entry, known);
    }
    let template = known.get(situation);
    if (template || known.has(situation)) return template;
    const lines = this.has(entry) ? this.expand(entry, situation.split(" "), 0) : undefined;
    template = lines && compile(lines, this.generator, this.isBigEndian);
    known.set(situation, template);
    return template;
  }

  refuse(entry: string, situation: string): never {
    throw notModelled(`${entry} (${situation}) in the lowering ${this.lowering.name}`);
  }

  private expand(entry: string, situation: readonly string[], depth: number): string[] | undefined {
    if (depth > deepestParts) throw new InputError(undefined, `the part {${entry}} includes itself`);
    const rows: Rows = { ...this.generator.primitives[entry], ...this.lowering.table[entry] };
    const sequence = selectRow(rows, situation);
    if (!sequence) return undefined;
    const lines: string[] = [];
    for (const line of sequence) {
      const parts = new Map<string, string[]>();
      for (const [whole, name] of line.matchAll(placeholder)) {
        if (!this.has(name)) continue;
        const part = this.expand(name, situation, depth + 1);
        if (!part) return undefined;
        if (whole !== line && part.length > 1) {
          throw new InputError(undefined, `the part ${whole} has several lines, so it must stand alone in "${line}"`);
        }
        parts.set(whole, part);
      }
      lines.push(...(parts.get(line) ?? [line.replace(placeholder, (whole) => parts.get(whole)?.join("") ?? whole)]));
      if (lines.length > mostLines || lines.some(({ length }) => length > mostLines)) {
        throw new InputError(undefined, `the sequence for ${entry} is too long`);
      }
    }
    return lines;
  }
}

function roleOf(name: string, labels: readonly string[]): Hole["role"] {
  if (labels.includes(name)) return "label";
  if (inputNames.includes(name)) return "input";
  if (scratchNames.includes(name)) return "scratch";
  if (textNames.includes(name)) return "text";
  if (name === "result") return "result";
  throw unknownName("placeholder", name, [...operandNames(), ...labels]);
}

/** Reads `@registers value=ecx:ebx, result=eax`. A pair has its high half first. */
function readPins(line: string, generator: InstructionSet): [name: string, half: string | undefined, pin: number][] {
  const bindings = line.slice("@registers".length).split(",");
  return bindings.flatMap((binding) => {
    const match = /^(\w+)=([%$\w]+)(?::([%$\w]+))?$/.exec(binding.trim());
    if (!match) throw new InputError(undefined, `expected NAME=REGISTER or NAME=HIGH:LOW in "${line}"`);
    const [, name, ...registers] = match;
    return registers.filter(Boolean).map((register, index): [string, string | undefined, number] => {
      const pin = generator.registerNamed(register.replace(/^[%$]/, ""));
      if (pin === undefined) throw new InputError(undefined, `${register} is not a register that can hold {${name}}`);
      return [name, registers[1] ? ["hi", "lo"][index] : undefined, pin];
    });
  });
}

function compile(sequence: Sequence, generator: InstructionSet, isBigEndian: boolean): Template {
  const labels = labelsIn(sequence);
  const holes: Hole[] = [];
  const holeOf = (name: string, written: string | undefined, extension?: Extension, pin?: number): number => {
    if (written && !halves.includes(written)) throw unknownName("half", written, halves);
    const half = written && (written === "hi" || written === (isBigEndian ? "first" : "second") ? "hi" : "lo");
    const index = holes.findIndex((hole) => hole.name === name && hole.half === half && hole.extension === extension);
    return index >= 0 ? index : holes.push({ name, role: roleOf(name, labels), half, extension, pin, views: [] }) - 1;
  };
  let strategy: Template["strategy"];
  for (const line of sequence.filter((text) => isDirective(text))) {
    const named = strategies.find((name) => name === line);
    if (named) strategy = named;
    else if (!line.startsWith("@registers ")) throw unknownName("directive", line, ["@registers", ...strategies]);
    else for (const [name, half, pin] of readPins(line, generator)) holeOf(name, half, undefined, pin);
  }
  let clobbers = 0;
  const lines = sequence
    .filter((text) => !isDirective(text))
    .map((text) => {
      for (const [word] of text.replace(placeholder, " ").matchAll(/(?<![\w.])[a-z]\w*|(?<=\$)\d+/g)) {
        const register = generator.registerNamed(word);
        if (register !== undefined) clobbers |= 1 << register;
      }
      const line = text.endsWith(":") ? text : `\t${text}`;
      const pieces: Piece[] = [];
      let end = 0;
      for (const { 0: whole, 1: name, 2: half, 3: suffix, index } of line.matchAll(placeholder)) {
        const modifiers = suffix.split(":").slice(1);
        const extension = modifiers.find((word) => word === "sext" || word === "zext");
        const view = modifiers.find((word) => word !== extension) ?? "";
        if (view && !generator.views.includes(view))
          throw unknownName("view", view, [...generator.views, "sext", "zext"]);
        const hole = holeOf(name, half, extension);
        if (!holes[hole].views.includes(view)) holes[hole].views.push(view);
        pieces.push(line.slice(end, index), { hole, view });
        end = index + whole.length;
      }
      return [...pieces, line.slice(end)];
    });
  return { strategy, holes, lines, clobbers };
}
