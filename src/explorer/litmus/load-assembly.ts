/** An assembly litmus test on its architecture's machine, which is the one that judges compilers. */

import type { Executable, ThreadStart } from "../../semantics/program/executable.js";
import type { Extent } from "../../semantics/program/image.js";
import { empty, plus } from "../../semantics/program/short-list.js";
import type { Runnable } from "../../semantics/program/thread.js";
import { constant } from "../../semantics/values/value.js";
import { InputError, notModelled, type Span } from "../../syntax/diagnostic.js";
import { isRegisterName } from "../../syntax/litmus/proposition.js";
import type { LitmusTest } from "../../syntax/litmus/test.js";
import {
  type LitmusDialect,
  type LitmusRegister,
  replaceSymbolicRegisters,
} from "../../targets/contract/litmus-dialect.js";
import { targets } from "../../targets/registry.js";
import {
  type Item,
  type LoadedLitmus,
  type LoadOptions,
  observedNames,
  platformOf,
  splitElement,
  threadEnd,
  unrollOf,
} from "./loaded.js";
import { Locations } from "./locations.js";

/** Gives each symbolic register one that its thread does not use. */
function assignSymbolic(
  { registers, threads }: LitmusTest,
  dialect: LitmusDialect,
): Map<string, { thread: number; name: string }> {
  const assigned = new Map<string, { thread: number; name: string }>();
  if (dialect.headers[0].startsWith("X86")) return assigned;
  for (const [thread, cells] of threads.entries()) {
    if (!cells.some(({ text }) => text.includes("%"))) continue;
    const words = cells.flatMap(({ text }) => text.match(/%?\w+/g) ?? []);
    const named = [...words, ...registers.filter((register) => register.thread === thread).map(({ name }) => name)];
    const used = new Set(named.map((word) => dialect.register(word)?.name));
    const free = dialect.freeRegisters.filter((name) => !used.has(name));
    for (const symbolic of new Set(words.filter((word) => word[0] === "%"))) {
      const name = free.shift();
      if (!name || assigned.has(symbolic)) {
        throw new InputError(
          cells[0].span,
          name ? `two threads use ${symbolic}` : `no register is free for ${symbolic}`,
        );
      }
      assigned.set(symbolic, { thread, name });
    }
  }
  return assigned;
}

const namedInCode = /[[($#=]\s*([A-Za-z_]\w*)\s*(?:[\]),+]|$)/g;

function locationsIn(text: string, dialect: LitmusDialect): readonly string[] {
  let names: readonly string[] = empty;
  namedInCode.lastIndex = 0;
  for (let found = namedInCode.exec(text); found; found = namedInCode.exec(text))
    if (!dialect.register(found[1])) names = plus(names, found[1]);
  return names;
}

export function loadAssemblyTest(test: LitmusTest, options: LoadOptions): LoadedLitmus {
  const dialect = targets.find(({ litmus }) => litmus?.headers.includes(test.architecture))?.litmus;
  if (!dialect) throw notModelled(`the architecture ${test.architecture}`);
  const locations = new Locations(test, dialect, options.sizes);
  const symbolic = assignSymbolic(test, dialect);
  const symbolicNames = new Map([...symbolic].map(([written, { name }]) => [written, name]));
  const findRegister = (
    owner: number | undefined,
    written: string,
    span: Span,
  ): { thread: number; register: LitmusRegister } => {
    const { thread = owner ?? 0, name = written } = symbolic.get(written) ?? {};
    const register = dialect.register(name);
    if (!register) throw new InputError(span, `${test.architecture} has no register ${written}`);
    if (thread >= test.threads.length) throw new InputError(span, `there is no thread ${thread}`);
    return { thread, register };
  };
  const initial = test.registers
    .filter(({ name, thread }) => thread !== undefined || symbolic.has(name))
    .map(({ thread: owner, name, span, type, value }) => {
      const { thread, register } = findRegister(owner, name, span);
      return { thread, register, type, bits: value && locations.numberOf(value) };
    });

  const names = observedNames(test);
  const wanted = names.filter(isRegisterName).map((written) => {
    const colon = written.indexOf(":");
    return {
      written,
      ...findRegister(
        colon < 0 ? undefined : Number(written.slice(0, colon)),
        written.slice(colon + 1),
        test.conditionSpan,
      ),
    };
  });
  wanted.sort((a, b) => a.thread - b.thread);
  const items = new Map<string, Item>();
  for (const [position, { written, thread, register }] of wanted.entries()) {
    const declared = initial.find((found) => found.thread === thread && found.register.number === register.number);
    items.set(written, {
      name: `${thread}:${register.name}`,
      positions: [position],
      isArray: false,
      ...locations.typeOf(declared?.type),
      rank: [thread, register.rank],
    });
  }
  const observed: Extent[] = [];
  for (const name of names.filter((candidate) => !isRegisterName(candidate))) {
    const { location, index } = splitElement(name);
    const { address, size, type, count } = locations.get(location);
    if (index !== undefined && index >= (count ?? 1))
      throw new InputError(test.conditionSpan, `${name} is outside the array`);
    const indices = index === undefined ? Array.from({ length: count ?? 1 }, (_, i) => i) : [index];
    const positions = indices.map((i) => wanted.length + observed.push({ address: address + i * size, size }) - 1);
    items.set(name, { name, positions, isArray: index === undefined && count !== undefined, ...type });
  }

  const code: Runnable[] = [];
  const labels = new Map<string, number>();
  const threads = test.threads.map((cells, index): ThreadStart => {
    const entry = code.length;
    const own = new Map<string, number>();
    for (const { labels: before, text: written, span } of cells) {
      for (const label of before) own.set(label, code.length);
      if (!written) continue;
      const text = symbolic.size > 0 ? replaceSymbolicRegisters(written, symbolicNames) : written;
      for (const name of dialect.locationsIn?.(text) ?? locationsIn(text, dialect)) locations.get(name);
      try {
        code.push({ run: dialect.decode(text), text: () => written, span });
      } catch (error) {
        throw error instanceof InputError ? error.at(span) : error;
      }
    }
    code.push(threadEnd);
    return {
      name: `P${index}`,
      start: (thread) => {
        // A label belongs to its thread, and a thread runs alone, so the table can hold one thread's labels at a time.
        if (labels.size > 0) labels.clear();
        for (const [label, at] of own) labels.set(label, at);
        for (const { thread: owner, register, bits } of initial) {
          if (owner === index && bits !== undefined) thread.set(register.number, constant(dialect.registerBits, bits));
        }
        thread.jump(entry);
      },
      report: (thread) =>
        wanted.filter((found) => found.thread === index).map(({ register }) => thread.get(register.number)),
    };
  });
  const { model } = options;
  const executable: Executable = {
    code,
    labels,
    image: locations.image,
    threads,
    platform: platformOf(dialect.registerBits),
    memorySystem: typeof model === "object" ? model.inPlaceOf(dialect.memorySystem()) : dialect.memorySystem(model),
    initialRegister: dialect.initialRegister,
    observed,
    placement: test.placement,
    litmus: { unroll: unrollOf(test, options.unroll), countsCertainJumps: test.architecture !== "AArch64" },
  };
  return { executable, items };
}
