/** Reads a litmus test in herd7's format. */
import { namesIn, type Proposition } from "../condition.js";
import { InputError, listWithOr, notModelled, type SourceText, type Span } from "../diagnostic.js";
import { defaultLimits, type Limits } from "../limits.js";
import { checkFileSize } from "../past-limit.js";
import { readColumns, readFunctionRanges } from "./code.js";
import { readInitialState } from "./initial-state.js";
import { readAtom, readName, readProposition } from "./proposition.js";
import { Scanner } from "./scanner.js";
import { checkRegister, checkVariants } from "./scope.js";
import { type Architecture, architectures, type LitmusTest, type Quantifier } from "./test.js";

const word = /\w+/y;
const testName = /[^\s"({]+/y;
const infoLine = /[A-Za-z_][\w.-]*[ \t]*=.*/y;
const otherText = /"[^"]*"|[^\s{"(]+|[^{]/y;

function readArchitecture(scanner: Scanner): Architecture {
  const span = scanner.here();
  const name = scanner.require(word, "the name of an architecture");
  const architecture = architectures.find((known) => known.toLowerCase() === name.toLowerCase());
  if (architecture) return architecture;
  throw notModelled(`the architecture ${name}`, span, `a litmus test starts with ${listWithOr(architectures)}`);
}

function readTestName(scanner: Scanner): string {
  const name = scanner.require(testName, "the test's name");
  return (name === "--" ? (scanner.source.file.split(/[/\\]/).at(-1) ?? name) : name).replace(/\.litmus$/, "");
}

/** Some published tests open a comment before the initial state and never close it, which herd7 lets pass. */
function skipToInfo(scanner: Scanner): void {
  try {
    scanner.skip();
  } catch (error) {
    const brace = scanner.text.indexOf("{", scanner.position);
    if (brace < 0) throw error;
    scanner.position = brace;
  }
}

function readInfo(scanner: Scanner): Map<string, string> {
  const info = new Map<string, string>();
  for (skipToInfo(scanner); !scanner.sees("{"); skipToInfo(scanner)) {
    const start = scanner.position;
    const line = scanner.match(infoLine);
    if (line === undefined) {
      scanner.require(otherText, 'the initial state, in "{ }"');
      continue;
    }
    const equals = line.indexOf("=");
    const key = line.slice(0, equals).trimEnd();
    const value = line.slice(equals + 1).trim();
    if (key.toLowerCase() === "variant") checkVariants(value, scanner.since(start));
    if (key === "Unroll" && !/^\d+$/.test(value)) throw new InputError(scanner.since(start), "Unroll needs a number");
    info.set(key, value);
  }
  return info;
}

const locationsKeyword = /locations\b/y;
const filterKeyword = /filter\b/y;
const quantifierKeyword = /(?:~\s*exists|exists|forall|final|observed)\b/y;
const andKeyword = /and\b/y;
const ignoredTail = /<<|with\b|$/y;

function readLocations(scanner: Scanner): string[] {
  const names: string[] = [];
  if (!scanner.match(locationsKeyword)) return names;
  scanner.expect("[");
  while (!scanner.accept("]")) {
    names.push(readName(scanner));
    if (!scanner.sees("]")) scanner.expect(";");
  }
  scanner.accept(";");
  return names;
}

/** The old form `observed a; b; and c;` lists states. */
function readObserved(scanner: Scanner): Proposition {
  const states: Proposition[] = [];
  do {
    const operands: Proposition[] = [];
    do {
      operands.push(readAtom(scanner));
      scanner.accept(";");
    } while (scanner.peek(ignoredTail) === undefined && !scanner.peek(andKeyword));
    states.push({ kind: "and", operands });
  } while (scanner.match(andKeyword));
  return { kind: "or", operands: states };
}

function readCondition(scanner: Scanner): { quantifier: Quantifier; condition: Proposition } {
  const keyword = scanner.match(quantifierKeyword);
  if (keyword === undefined) return { quantifier: "forall", condition: { kind: "constant", holds: true } };
  const quantifier = keyword === "forall" ? keyword : keyword[0] === "~" ? "~exists" : "exists";
  return { quantifier, condition: keyword === "observed" ? readObserved(scanner) : readProposition(scanner) };
}

function checkRegisterNames(test: LitmusTest): void {
  const checkThread = (thread: number, name: string, span: Span): void => {
    if (thread < test.threads.length) return;
    throw new InputError(span, `${thread}:${name} names a thread that the test does not have`);
  };
  for (const { thread, name, span } of test.registers) checkThread(thread ?? 0, name, span);
  const names = namesIn(test.condition, new Set(test.locations));
  for (const name of test.filter ? namesIn(test.filter, names) : names) {
    const colon = name.indexOf(":");
    if (colon < 0) continue;
    checkThread(Number(name.slice(0, colon)), name.slice(colon + 1), test.conditionSpan);
    checkRegister(test.architecture, name.slice(colon + 1), test.conditionSpan);
  }
}

export function readLitmus(source: SourceText, limits: Limits = defaultLimits): LitmusTest {
  checkFileSize(source, limits);
  const scanner = new Scanner(source, limits);
  const architecture = readArchitecture(scanner);
  const name = readTestName(scanner);
  const info = readInfo(scanner);
  const { memory, registers } = readInitialState(scanner, architecture);
  const { threads, placement } = architecture === "C" ? { threads: [] } : readColumns(scanner, architecture === "PTX");
  const functions = architecture === "C" ? readFunctionRanges(scanner) : [];
  const conditionSpan = scanner.here();
  const locations = readLocations(scanner);
  const filter = scanner.match(filterKeyword) ? readProposition(scanner) : undefined;
  scanner.accept(";");
  const { quantifier, condition } = readCondition(scanner);
  scanner.accept(";");
  scanner.require(ignoredTail, "the end of the test");
  const test: LitmusTest = {
    source,
    architecture,
    name,
    info,
    memory,
    registers,
    threads,
    placement,
    functions,
    locations,
    filter,
    quantifier,
    condition,
    conditionSpan,
  };
  if (architecture !== "C") checkRegisterNames(test);
  return test;
}
