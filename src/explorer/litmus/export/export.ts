/** Writes a lowered program as a litmus test that herd7 accepts. */

import type { Executable } from "../../../semantics/program/executable.js";
import { exploreExecutable } from "../../../semantics/search/exploration.js";
import type { Exploration } from "../../../semantics/search/findings.js";
import type { Values } from "../../../semantics/search/outcome.js";
import type { Proposition } from "../../../syntax/condition.js";
import { InputError } from "../../../syntax/diagnostic.js";
import { defaultLimits, type Limits } from "../../../syntax/limits.js";
import { readLitmus } from "../../../syntax/litmus/read.js";
import type { Hardware } from "../../../targets/contract/target.js";
import { nameOfHardware } from "../../../targets/hardware.js";
import type { Comparison } from "../../check/compare.js";
import { withArticle } from "../../check/report.js";
import { loadAssemblyTest } from "../load-assembly.js";
import { type Column, columnOf, type Dialect, Slice } from "./column.js";
import { conditionText } from "./condition.js";
import { type Location, Locations, notInHerd } from "./locations.js";
import { trace } from "./trace.js";

function dialectOf(hardware: Hardware): Dialect {
  const { target, layout, features } = hardware;
  const find = target.sequences?.registers(hardware).find;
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

/** herd7's time grows steeply with the turns of a loop. */
const mostTurns = 3;

/**
 * Some instructions are replaced by near ones, so the test is run, and must end just as the assembly does. This gives
 * the fewest turns of its loops with which it does, or nothing if it has no loop.
 */
function turnsNeeded(
  text: string,
  original: Executable,
  shown: readonly Location[],
  limits: Limits,
): number | undefined {
  const test = readLitmus({ file: "test.litmus", text }, limits);
  const keyOf = ({ outcomes }: Exploration, textsOf: (values: Values) => (string | bigint | undefined)[]): string =>
    [...new Set([...outcomes.values()].map(({ values }) => textsOf(values).join()))].sort().join(" ");
  const wanted = keyOf(exploreExecutable({ ...original, observed: shown }, { limits }), (values) =>
    values.map((bits) => shown.find(({ address }) => BigInt(address) === bits)?.name ?? bits),
  );
  for (let unroll = 0; unroll <= mostTurns; unroll++) {
    const { executable, items } = loadAssemblyTest(test, { unroll });
    const exploration = exploreExecutable(executable, { limits });
    const found = keyOf(exploration, (values) =>
      shown.map(({ name }) => {
        const bits = values[items.get(name)?.positions[0] ?? -1];
        return executable.image.nameOf(Number(bits)) ?? bits;
      }),
    );
    if (found === wanted) return exploration.cut || unroll > 0 ? unroll : undefined;
    if (!exploration.cut) break;
  }
  throw notInHerd("instructions that give exactly this lowering's outcomes");
}

export function litmusTestOf(comparison: Comparison, hardware: Hardware, name: string, limits = defaultLimits): string {
  const { target } = comparison;
  const { executable, exploration } = target;
  const dialect = dialectOf(hardware);
  if (exploration.threads.length > executable.threads.length) throw notInHerd("threads that start other threads");
  const [problem] = exploration.problems;
  if (problem) throw notInHerd(`outcome for ${withArticle(problem.kind)}`, problem.instruction?.span);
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
  if (isMixed && dialect.wordBytes < 8) throw notInHerd(`accesses to part of a location on ${hardware.target.name}`);
  const narrowest = Math.min(...accesses.map(({ size }) => size));
  if (isMixed && dialect.syntax.keepsUpdatesWhole && accesses.some(({ updates, size }) => updates && size > narrowest))
    throw notInHerd(`updates among narrower accesses of mixed sizes on ${hardware.target.name}`);
  const head = [
    `${dialect.syntax.header} ${name.replace(/[^\w.+-]/g, "_")}`,
    `"${nameOfHardware(hardware).replaceAll('"', "")}"`,
    ...(isMixed ? ["Variant=mixed"] : []),
  ];
  const body = [
    "{",
    ...[memory, ...columns.map(({ initial }) => initial)]
      .filter((items) => items.length > 0)
      .map((items) => ` ${items.join("; ")};`),
    "}",
    ...tableOf(columns),
    `locations [${shown.map((location) => `${location.name};`).join(" ")}]`,
    ...(condition ? [`exists (${condition})`] : []),
    "",
  ];
  const turns = turnsNeeded([...head, ...body].join("\n"), executable, shown, limits);
  return [...head, ...(turns === undefined ? [] : [`Unroll=${turns}`]), ...body].join("\n");
}
