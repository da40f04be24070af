import { InputError } from "../diagnostic.js";
import { unknownName } from "../unknown-name.js";
import {
  identifier,
  readNumber,
  readValue,
  registerName,
  symbolicRegister,
  threadNumber,
  threadPrefix,
} from "./proposition.js";
import type { Scanner } from "./scanner.js";
import { checkRegister, checkStateItem } from "./scope.js";
import type { Architecture, InitialLocation, InitialRegister, InitialValue, LitmusType } from "./test.js";

/** herd7's `long` has 32 bits. */
const widths: Readonly<Record<string, LitmusType["bits"]>> = {
  char: 8,
  short: 16,
  int: 32,
  long: 32,
  int8_t: 8,
  int16_t: 16,
  int32_t: 32,
  int64_t: 64,
  int128_t: 128,
  __int128: 128,
  __int128_t: 128,
  intptr_t: "pointer",
};
const types = new Map<string, LitmusType>([
  ...Object.entries(widths).flatMap(([name, bits]): [string, LitmusType][] => [
    [name, { bits, signed: true }],
    [name.replace(/^_*/, "$&u"), { bits, signed: false }],
  ]),
  ...["atomic_t", "spinlock_t", "srcu_struct"].map((name): [string, LitmusType] => [name, { bits: 32, signed: true }]),
]);

const longestArray = 1 << 16;
const qualifier = /(?:_Atomic|volatile|const|struct)\b/y;
/** A word is a type if something that is declared follows it. */
const typeWord = /[A-Za-z_]\w*(?=\s*\*|\s+[\w%[])(?!\s+\[\s*\d)/y;
const atomicInit = /ATOMIC_(?:VAR_)?INIT\s*\(/y;

function readType(scanner: Scanner): LitmusType | undefined {
  let type: LitmusType | undefined;
  let signed: boolean | undefined;
  for (;;) {
    if (scanner.match(qualifier)) continue;
    const start = scanner.skip();
    const word = scanner.match(typeWord);
    if (word === undefined) break;
    if (word === "signed" || word === "unsigned") signed = word === "signed";
    else if (!type || word !== "int") {
      const named = types.get(word) ?? types.get(word.replace(/^atomic_/, ""));
      if (!named && word !== "void") throw unknownName("type", word, [...types.keys()], scanner.since(start));
      type = type && word === "long" ? { bits: 64, signed: true } : named;
    }
  }
  if (signed !== undefined) type = { bits: type?.bits ?? 32, signed };
  while (scanner.accept("*")) type = { bits: "pointer", signed: true };
  return type;
}

function readInitialiser(scanner: Scanner): InitialValue | undefined {
  if (!scanner.accept("=")) return undefined;
  const wrapped = scanner.match(atomicInit);
  const value = readValue(scanner);
  if (wrapped) scanner.expect(")");
  return value;
}

function readLocation(scanner: Scanner, type: LitmusType | undefined): InitialLocation {
  const bracketed = scanner.accept("[");
  checkStateItem(scanner);
  const start = scanner.skip();
  const name = scanner.require(identifier, 'a location, a register or "}"');
  const span = scanner.since(start);
  if (bracketed) scanner.expect("]");
  let count: number | undefined;
  if (scanner.accept("[")) {
    count = Number(readNumber(scanner));
    scanner.expect("]");
  }
  const value = readInitialiser(scanner);
  if (count !== undefined && value && value.kind !== "array") {
    throw new InputError(span, "an array is initialised as a whole", { help: `write int ${name}[2]={1,2}` });
  }
  if (count !== undefined && (count < 1 || count > longestArray)) {
    throw new InputError(span, `an array has from 1 to ${longestArray} elements`);
  }
  if (value?.kind === "array") count ??= value.elements.length;
  if (value?.kind === "array" && value.elements.length !== count) {
    throw new InputError(span, `${name} has ${count} elements, but ${value.elements.length} values are given`);
  }
  return { name, type, count, value, span };
}

function readRegister(scanner: Scanner, type: LitmusType | undefined): InitialRegister | undefined {
  const start = scanner.skip();
  const prefix = scanner.match(threadPrefix);
  const name = prefix ? scanner.require(registerName, "a register") : scanner.match(symbolicRegister);
  if (name === undefined) return undefined;
  const span = scanner.since(start);
  if (scanner.sees("={")) checkRegister("AArch64", name, span);
  const value = readInitialiser(scanner);
  if (value?.kind === "array") throw new InputError(span, "a register cannot hold a list");
  return { thread: prefix ? threadNumber(prefix) : undefined, name, type, value, span };
}

/** A type and a value may come in separate items, but neither may come twice. */
function declare<T extends InitialLocation | InitialRegister>(items: Map<string, T>, key: string, item: T): void {
  const earlier = items.get(key);
  if (earlier && ((earlier.type && item.type) || (earlier.value && item.value) || "count" in earlier)) {
    throw new InputError(item.span, `${key} appears twice in the initial state`);
  }
  items.set(key, earlier ? { ...item, type: item.type ?? earlier.type, value: item.value ?? earlier.value } : item);
}

export function readInitialState(
  scanner: Scanner,
  architecture: Architecture,
): { memory: InitialLocation[]; registers: InitialRegister[] } {
  const memory = new Map<string, InitialLocation>();
  const registers = new Map<string, InitialRegister>();
  scanner.expect("{");
  while (!scanner.accept("}")) {
    if (scanner.accept(";")) continue;
    checkStateItem(scanner);
    const type = readType(scanner);
    const register = readRegister(scanner, type);
    if (register) {
      checkRegister(architecture, register.name, register.span);
      declare(
        registers,
        register.thread === undefined ? register.name : `${register.thread}:${register.name}`,
        register,
      );
    } else {
      const location = readLocation(scanner, type);
      declare(memory, location.name, location);
    }
    if (!scanner.sees("}")) scanner.expect(";");
  }
  scanner.accept(";");
  return { memory: [...memory.values()], registers: [...registers.values()] };
}
