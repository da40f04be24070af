/** What Intel's Advanced Performance Extensions add to the integer instructions. */
import { and, not, or, select, zext } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import { compute, expected, type Family, family, type Run, type Sink } from "../loader/decoder.js";
import { conditionNamed, flaggedLogic, flaggedSubtract } from "./flags.js";
import { type Modify, X86Line } from "./line.js";
import { Flag, type Register } from "./registers.js";

/** How many operands each instruction that can have a new data destination has without one. */
const legacyCounts: readonly (readonly [RegExp, number])[] = [
  [/^(?:inc|dec|neg|not)$/, 1],
  [/^(?:ad[dc]|s[ub]b|and|x?or|s[ah][lr]|ro[lr])$/, 2],
  [/^sh[lr]d$/, 3],
];

/** Unlike a legacy one, a new destination of 8 or 16 bits is zero-extended. */
function zeroingUpper(line: X86Line, register: Register): Sink {
  const whole = line.fixedRegister(register.number, 64);
  return (thread, value) => whole.set(thread, zext(value, 64));
}

/** The operands after a new destination. What the legacy form would change is only read. */
class NonDestructiveLine extends X86Line {
  constructor(private readonly whole: X86Line) {
    super(whole.mnemonic, whole.from(1), whole.processor, whole.prefix, whole.suffixWidth ?? whole.register(0).width);
  }

  override sink(_: number, width: number): Sink {
    return zeroingUpper(this.whole, this.whole.register(0, width));
  }

  override modify(index: number, width: number): Modify {
    const [source, result] = [this.source(index, width), this.sink(index, width)];
    return (thread, change) => {
      const old = source(thread);
      result(thread, change(old));
      return old;
    };
  }
}

/** The prefix `{nf}`. */
export const keepingFlags =
  (run: Run): Run =>
  (thread) => {
    const flags = Object.values(Flag).map((flag) => [flag, thread.get(flag)] as const);
    run(thread);
    for (const [flag, value] of flags) thread.set(flag, value);
  };

/** Where the condition fails, the flags become those that `{dfv=...}` names. Parity goes with the carry. */
function conditionalTest(line: X86Line, kind: string, name: string): Run | undefined {
  const constants = { t: () => constant(1, 1), f: () => constant(1, 0) };
  const condition = name === "t" || name === "f" ? constants[name] : conditionNamed(name);
  if (!condition || line.defaultFlags === undefined) return undefined;
  const names = { carry: "cf", parity: "cf", zero: "zf", sign: "sf", overflow: "of" } as const;
  const defaults = Object.entries(Flag).map(
    ([flag, number]) =>
      [number, constant(1, +!!line.defaultFlags?.includes(names[flag as keyof typeof Flag]))] as const,
  );
  const width = line.width(0, 1);
  const [a, b] = [line.source(0, width), line.source(1, width)];
  return (thread) => {
    const holds = condition(thread);
    if (kind === "cmp") flaggedSubtract(thread, a(thread), b(thread));
    else flaggedLogic(thread, and(a(thread), b(thread)));
    for (const [flag, bit] of defaults) thread.set(flag, or(and(holds, thread.get(flag)), and(not(holds), bit)));
  };
}

const families = (legacy: readonly Family<X86Line>[]): Family<X86Line>[] => [
  (line) => {
    const count = legacyCounts.find(([pattern]) => pattern.test(line.mnemonic))?.[1];
    // Only cl holds a count, so any other register is the source of a shift by one.
    const isByOne =
      /^(?:s[ah]|ro)[lr]$/.test(line.mnemonic) &&
      line.count === 2 &&
      line.at(1).kind !== "immediate" &&
      !/^%?cl$/i.test(line.peek(1));
    return count === line.count - 1 || isByOne ? new NonDestructiveLine(line).decode(legacy) : undefined;
  },
  family(/^cmov(\w+)$/, (line: X86Line, name) => {
    const condition = line.count === 3 && conditionNamed(name);
    if (!condition) return undefined;
    const result = line.register(0);
    const [otherwise, moved] = [1, 2].map((index) => line.source(index, result.width));
    return compute(zeroingUpper(line, result), select, condition, moved, otherwise);
  }),
  family(/^setzu(\w+)$/, (line: X86Line, name) => {
    const condition = conditionNamed(name);
    return condition && compute(zeroingUpper(line, line.register(0, 8)), (bit) => bit, condition);
  }),
  family(/^c(cmp|test)(\w+)$/, conditionalTest),
  family(/^(push|pop)(2?)(p?)$/, (line: X86Line, name, pair, hint) => {
    if (!pair && !hint) return undefined;
    const runs = (pair ? [0, 1] : [0]).map((index) => {
      line.register(index, 64);
      const run = new X86Line(name, [line.operand(index)], line.processor, undefined).decode(legacy);
      return run ?? expected("a register", line.operand(index));
    });
    return (thread) => {
      for (const run of runs) run(thread);
    };
  }),
];

/** `legacy` are the families whose instructions gain a form, which they have in 64-bit mode alone. */
export const apx = (legacy: readonly Family<X86Line>[]): Family<X86Line>[] =>
  families(legacy).map((decode) => (line) => (line.processor.bits === 64 ? decode(line) : undefined));
