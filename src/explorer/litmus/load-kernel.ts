/** A C litmus test whose operations are the macros of a `.def` file, as the Linux kernel's are. */
import type { CatModel } from "../../semantics/cat/model.js";
import { kernelVocabulary } from "../../semantics/cat/vocabulary.js";
import { ThreadCode } from "../../semantics/kernel/code.js";
import { word, wordBytes } from "../../semantics/kernel/primitives.js";
import type { ThreadStart } from "../../semantics/program/executable.js";
import type { Runnable } from "../../semantics/program/thread.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import type { Macro } from "../../syntax/kernel/ast.js";
import { expanded } from "../../syntax/kernel/macros.js";
import { readFunctions, readMacros } from "../../syntax/kernel/read.js";
import { defaultLimits } from "../../syntax/limits.js";
import { isRegisterName } from "../../syntax/litmus/proposition.js";
import { defaultLitmusType } from "../../syntax/litmus/test.js";
import { checkThreadCount } from "../../syntax/past-limit.js";
import { type Item, type LitmusLoader, observedNames, platformOf, threadEnd, unrollOf } from "./loaded.js";
import { Locations } from "./locations.js";

const registerBits = 8 * wordBytes;

export function kernelLoader(model: CatModel): LitmusLoader {
  const { files } = model;
  const macros = files.macros ? readMacros(files.macros, defaultLimits) : new Map<string, Macro>();
  return (test, { limits = defaultLimits, unroll }) => {
    const unusual = test.memory.find(({ count }) => count !== undefined);
    if (unusual) throw notModelled("an array in a kernel's test", unusual.span);
    const sizes = new Map(test.memory.map(({ name }) => [name, wordBytes]));
    const locations = new Locations(test, { bigEndian: false, registerBits }, sizes);
    const functions = readFunctions(test, limits);
    checkThreadCount(functions.length, limits, test.conditionSpan);

    const names = observedNames(test);
    const registers = names
      .filter(isRegisterName)
      .map((name) => ({ name, thread: Number.parseInt(name, 10), local: name.split(":")[1] }));
    registers.sort((a, b) => a.thread - b.thread);
    const stray = registers.find(({ thread }) => !(thread < functions.length));
    if (stray) throw new InputError(test.conditionSpan, `${stray.name} names a thread that the test does not have`);
    const inMemory = names.filter((name) => !isRegisterName(name));
    const item = (name: string, position: number, rank?: Item["rank"]): [string, Item] => [
      name,
      { name, positions: [position], isArray: false, bits: registerBits, signed: defaultLitmusType.signed, rank },
    ];
    const items = new Map([
      ...registers.map(({ name, thread }, i) => item(name, i, [thread, 0])),
      ...inMemory.map((name, i) => item(name, registers.length + i)),
    ]);

    const code: Runnable[] = [];
    const threads = functions.map(({ name, span, parameters, body }, index): ThreadStart => {
      if (name !== `P${index}`) throw new InputError(span, `expected P${index}, found ${name}`);
      const own = new ThreadCode(code, files.variants.includes("lkmmv2"), [...macros.keys()]);
      const entry = code.length;
      own.statements(expanded(body, macros));
      code.push(threadEnd);
      const initial = [
        ...parameters.map((parameter) => [parameter, locations.get(parameter).address] as const),
        ...test.registers.flatMap(({ thread, name: local, value }) =>
          thread === index && value ? [[local, locations.numberOf(value)] as const] : [],
        ),
      ];
      return {
        name,
        start(thread) {
          for (const [local, bits] of initial) thread.set(own.register(local), word(bits));
          thread.jump(entry);
        },
        report: (thread) =>
          registers.flatMap(({ thread: owner, local }) => (owner === index ? thread.get(own.register(local)) : [])),
      };
    });
    const executable = {
      code,
      labels: new Map(),
      image: locations.image,
      threads,
      platform: platformOf(registerBits),
      memorySystem: model.systemFor(kernelVocabulary),
      initialRegister: () => word(0),
      observed: inMemory.map((name) => ({ address: locations.get(name).address, size: wordBytes })),
      litmus: { unroll: unrollOf(test, unroll), countsCertainJumps: true },
    };
    return { executable, items };
  };
}
