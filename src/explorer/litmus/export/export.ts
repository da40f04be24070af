/** Writes a lowered program as a litmus test that herd7 accepts. */
import type { Executable } from "../../../semantics/executable.js";
import { exploreExecutable } from "../../../semantics/exploration.js";
import type { Proposition } from "../../../syntax/condition.js";
import { InputError } from "../../../syntax/diagnostic.js";
import { defaultLimits, type Limits } from "../../../syntax/limits.js";
import { readLitmus } from "../../../syntax/litmus/read.js";
import { processorOf } from "../../../targets/assembly/decoder.js";
import { nameOfHardware } from "../../../targets/hardware.js";
import type { Hardware } from "../../../targets/target.js";
import type { Comparison } from "../../compare.js";
import { assemblySubject } from "../assembly-subject.js";
import { type Column, columnOf, type Dialect, Slice } from "./column.js";
import { conditionText } from "./condition.js";
import { type Location, Locations, notInHerd } from "./locations.js";
import { trace } from "./trace.js";

function dialectOf(hardware: Hardware): Dialect {
  const { target, layout, features } = hardware;
  const find = target.architecture?.registers?.(processorOf(hardware)).find;
  if (!target.herd || !find) throw notInHerd(`model of ${target.name}`);
  if (features.has("ztso")) throw notInHerd("test that names Ztso as its model");
  const isMirrored = layout.bigEndian !== (target.herd.header === "PPC");
  return { syntax: target.herd, find, wordBytes: layout.pointerBytes, isMirrored };
}

/** The program's `forbidden:` claims, or else an outcome that only the lowering has. */
function questionOf({ target: { program, cells }, violations }: Comparison): Proposition | undefined {
  const claims = program.claims?.filter(({ kind }) => kind === "forbidden").map((claim) => claim.proposition) ?? [];
  if (claims.length > 0) return claims.length === 1 ? claims[0] : { kind: "or", operands: claims };
  const values = violations.find((violation) => violation.values)?.values;
  const operands = values?.map(
    (value = 0n, i): Proposition => ({ kind: "equals", name: cells[i].name, term: { kind: "number", value } }),
  );
  return operands && { kind: "and", operands };
}

function tableOf(columns: readonly Column[]): string[] {
  const padded = columns.map(({ cells }, thread) => {
    const all = [`P${thread}`, ...cells];
    const width = Math.max(...all.map((cell) => cell.length));
    return (row: number): string => (all[row] ?? "").padEnd(width);
  });
  const rows = 1 + Math.max(1, ...columns.map(({ cells }) => cells.length));
  return Array.from({ length: rows }, (_, row) => ` ${padded.map((cellAt) => cellAt(row)).join(" | ")} ;`);
}

/** Some instructions are replaced by near ones, so the test is run, and must end as the assembly does. */
function requireSameOutcomes(text: string, original: Executable, shown: readonly Location[], limits: Limits): void {
  const { executable, items } = assemblySubject(readLitmus({ file: "test.litmus", text }, limits), {});
  const outcomesOf = (side: Executable, positions: readonly number[]): string => {
    const named = (bits = 0n): string => {
      const name = side.image.nameOf(Number(bits));
      return (side === original ? shown.find(({ address }) => BigInt(address) === bits)?.name : name) ?? `${bits}`;
    };
    const { outcomes } = exploreExecutable(side, { limits });
    const texts = [...outcomes.values()].map(({ values }) => positions.map((i) => named(values[i])).join());
    return [...new Set(texts)].sort().join(" ");
  };
  const before = outcomesOf(
    { ...original, observed: shown },
    shown.map((_, i) => i),
  );
  const after = outcomesOf(
    executable,
    shown.map(({ name }) => items.get(name)?.positions[0] ?? -1),
  );
  if (before !== after)
    throw notInHerd("instructions that give this lowering's outcomes within two turns of each loop");
}

export function litmusTestOf(comparison: Comparison, hardware: Hardware, name: string, limits = defaultLimits): string {
  const { target } = comparison;
  const { executable, exploration } = target;
  const dialect = dialectOf(hardware);
  if (exploration.threads.length > executable.threads.length) throw notInHerd("threads that start other threads");
  if (exploration.cut)
    throw new InputError(undefined, `the lowering cannot be followed to its end: ${exploration.cut}`);
  const slices = trace(executable, limits).map((sites) => new Slice(sites, dialect));
  const accesses = slices.flatMap((slice) => slice.accesses);
  const locations = new Locations(target, accesses);
  const columns = slices.map((slice, thread) => columnOf(slice, thread, dialect, locations));
  const question = questionOf(comparison);
  const condition = question && conditionText(question, target, locations);
  const memory: string[] = [];
  // An initial value can bring in another location.
  for (const { name: location, address, size } of locations.used)
    memory.push(`int${8 * size}_t ${location}=${locations.valueText(executable.image.load(address, size), size)}`);
  const shown = [...locations.used].filter(({ cells }) => cells.length > 0);
  const isMixed = accesses.some(({ address, size }) => locations.at(address)?.size !== size);
  const text = [
    `${dialect.syntax.header} ${name.replace(/[^\w.+-]/g, "_")}`,
    `"${nameOfHardware(hardware).replaceAll('"', "")}"`,
    ...(isMixed ? ["Variant=mixed"] : []),
    "{",
    ...[memory, ...columns.map(({ initial }) => initial)]
      .filter((items) => items.length > 0)
      .map((items) => ` ${items.join("; ")};`),
    "}",
    ...tableOf(columns),
    `locations [${shown.map((location) => `${location.name};`).join(" ")}]`,
    ...(condition ? [`exists (${condition})`] : []),
    "",
  ].join("\n");
  requireSameOutcomes(text, executable, shown, limits);
  return text;
}
