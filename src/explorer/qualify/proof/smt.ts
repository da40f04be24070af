/** Values as SMT-LIB terms over bit-vectors. A condition is a vector of one bit. */
import { constant, type Value } from "../../../semantics/values/value.js";

/** `width` is that of the first operand. */
type Form = (operands: readonly string[], width: number, value: Value) => string;

const sortOf = (width: number): string => `(_ BitVec ${width})`;
const literal = (bits: bigint | number, width: number): string => `(_ bv${bits} ${width})`;
const slice = (term: string, low: number, width: number): string => `((_ extract ${low + width - 1} ${low}) ${term})`;
const resized = (term: string, from: number, to: number, how = "zero"): string =>
  to > from ? `((_ ${how}_extend ${to - from}) ${term})` : to < from ? slice(term, 0, to) : term;
const joined = (parts: readonly string[]): string => (parts.length > 1 ? `(concat ${parts.join(" ")})` : parts[0]);
const lanes = (term: string, width: number, bits: number): string[] =>
  Array.from({ length: width / bits }, (_, i) => slice(term, i * bits, bits));

const plain =
  (name: string): Form =>
  (operands) =>
    `(${name} ${operands.join(" ")})`;

const comparison =
  (name: string): Form =>
  ([a, b]) =>
    `(ite (${name} ${a} ${b}) #b1 #b0)`;

/** The count may be wider than what it shifts. */
const shift =
  (name: string, how = "zero"): Form =>
  ([a, b], width, { operands }) => {
    const common = Math.max(width, operands[1].width);
    return resized(
      `(${name} ${resized(a, width, common, how)} ${resized(b, operands[1].width, common)})`,
      common,
      width,
    );
  };

/**
 * The carry out and the sum of two operands and a carry in. Sums, differences and their flags are all written with this
 * one adder. Two of them that are equal then have the same gates, and the solver has nothing to search for.
 */
const adder = (a: string, b: string, carry: string, width: number): string =>
  slice(`(bvadd (concat #b0 ${a} ${carry}) (concat #b0 ${b} ${carry}))`, 1, width + 1);
const difference = (a: string, b: string, width: number): string =>
  slice(adder(a, `(bvnot ${b})`, "#b1", width), 0, width);

/** How many of these bits, from the first on, are zero. */
const zerosBefore = (bits: readonly string[], width: number): string =>
  bits.reduceRight((rest, next, i) => `(ite (= ${next} #b1) ${literal(i, width)} ${rest})`, literal(width, width));

const first: Form = ([a]) => a;

const forms: Readonly<Record<string, Form>> = {
  add: ([a, b, carry = "#b0"], width) => slice(adder(a, b, carry, width), 0, width),
  sub: ([a, b], width) => difference(a, b, width),
  mul: plain("bvmul"),
  and: plain("bvand"),
  or: plain("bvor"),
  xor: plain("bvxor"),
  not: plain("bvnot"),
  udiv: plain("bvudiv"),
  urem: plain("bvurem"),
  srem: plain("bvsrem"),
  sdiv: ([a, b], width) => `(ite (= ${b} ${literal(0, width)}) (bvnot ${b}) (bvsdiv ${a} ${b}))`,
  shl: shift("bvshl"),
  lshr: shift("bvlshr"),
  ashr: shift("bvashr", "sign"),
  rotl: ([a, b], width, { operands }) => {
    const common = Math.max(width, operands[1].width);
    const count = resized(`(bvurem ${resized(b, operands[1].width, common)} ${literal(width, common)})`, common, width);
    return `(bvor (bvshl ${a} ${count}) (bvlshr ${a} (bvsub ${literal(width, width)} ${count})))`;
  },
  eq: comparison("="),
  ult: comparison("bvult"),
  slt: comparison("bvslt"),
  select: ([condition, a, b], width) => `(ite (= ${condition} ${literal(0, width)}) ${b} ${a})`,
  // What the IR leaves open may have any value, and so this one.
  "poison-if": first,
  "undef-bits": first,
  "unspecified-bits": first,
  zext: ([a], from, { width }) => resized(a, from, width),
  sext: ([a], from, { width }) => resized(a, from, width, "sign"),
  extract: ([a], _, { width, operands }) => slice(a, Number(operands[1].bits), width),
  concat: ([low, high]) => `(concat ${high} ${low})`,
  carry: ([a, b, carry], width) => slice(adder(a, b, carry, width), width, 1),
  overflow: ([a, b, carry], width) =>
    `(bvxor ${slice(adder(a, b, carry, width), width, 1)} ${[a, b, adder(a, b, carry, width)].map((term) => slice(term, width - 1, 1)).join(" ")})`,
  "sub-overflow": ([a, b], width) =>
    slice(`(bvand (bvxor ${a} ${b}) (bvxor ${a} ${difference(a, b, width)}))`, width - 1, 1),
  bswap: ([a], width) => joined(lanes(a, width, 8)),
  rbit: ([a], width) => joined(lanes(a, width, 1)),
  ctz: ([a], width) => zerosBefore(lanes(a, width, 1), width),
  clz: ([a], width) => zerosBefore(lanes(a, width, 1).reverse(), width),
  popcount: ([a], width) =>
    `(bvadd ${literal(0, width)} ${lanes(a, width, 1)
      .map((lane) => resized(lane, 1, width))
      .join(" ")})`,
};

/** Of `(a + b) + carry`, those three. */
function addendsOf({ operands }: Value): readonly Value[] {
  const [sum, last] = operands;
  const carry = last.bits === 1n ? constant(1, 1) : last.operator?.name === "zext" ? last.operands[0] : undefined;
  return sum.operator?.name === "add" && carry?.width === 1 ? [...sum.operands, carry] : operands;
}

/** A script that defines terms. Equal expressions get one name, so equal questions are equal text. */
export class Script {
  readonly lines: string[] = [];
  /** The name of each unknown, in the order of their first use. */
  readonly unknowns = new Map<number, string>();
  /** Whether it has an operator with no form here, such as a float's. That stands for any function of its operands. */
  isAbstract = false;
  private readonly terms = new Map<Value, string>();
  private readonly names = new Map<string, string>();

  /** Unknowns are named by their first use, but for those that `keepsName`. */
  constructor(private readonly keepsName: (unknown: number) => boolean = () => false) {}

  term(value: Value): string {
    if (value.bits !== undefined) return literal(value.bits, value.width);
    const term = this.terms.get(value) ?? this.define(value);
    this.terms.set(value, term);
    return term;
  }

  private define(value: Value): string {
    const { operator, operands, width, read } = value;
    if (!operator) {
      const known = this.unknowns.get(read);
      if (known) return known;
      const name = this.keepsName(read) ? `k${read}` : `u${this.unknowns.size}`;
      this.unknowns.set(read, name);
      this.lines.push(`(declare-const ${name} ${sortOf(width)})`);
      return name;
    }
    if (forms[operator.name] === first) return this.term(operands[0]);
    const terms = (operator.name === "add" ? addendsOf(value) : operands).map((operand) => this.term(operand));
    const body = Object.hasOwn(forms, operator.name)
      ? forms[operator.name](terms, operands[0].width, value)
      : `(${this.functionFor(value)} ${terms.join(" ")})`;
    return this.named(body, (name) => `(define-fun ${name} () ${sortOf(width)} ${body})`);
  }

  private functionFor({ operator, operands, width }: Value): string {
    this.isAbstract = true;
    const signature = `(${operands.map((operand) => sortOf(operand.width)).join(" ")}) ${sortOf(width)}`;
    return this.named(
      `${operator?.name} ${signature}`,
      (name) => `(declare-fun ${name} ${signature}) ; ${operator?.name}`,
    );
  }

  private named(key: string, lineFor: (name: string) => string): string {
    const known = this.names.get(key);
    if (known) return known;
    const name = `t${this.names.size}`;
    this.names.set(key, name);
    this.lines.push(lineFor(name));
    return name;
  }
}
