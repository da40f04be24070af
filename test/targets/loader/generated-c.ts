/** One-thread C functions that use every kind of arithmetic, cast, comparison and atomic, with no undefined behaviour. */
import fc from "fast-check";

const edges = (bits) => {
  const top = 1n << BigInt(bits - 1);
  return [0n, 1n, 2n, 7n, top - 1n, top, top + 1n, 2n * top - 1n, 2n * top - 7n];
};
const bitsValue = (bits) =>
  fc.oneof(fc.constantFrom(...edges(bits)), fc.bigInt(0n, (1n << BigInt(bits)) - 1n), fc.bigInt(0n, 127n));
const literal = (value) =>
  value >> 64n ? `((u128)${value >> 64n}ull << 64 | ${BigInt.asUintN(64, value)}ull)` : `${value}ull`;
const orders = ["RELAXED", "ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST"].map((order) => `__ATOMIC_${order}`);

/** Each takes operands of the unsigned type `u`, whose signed twin is `s`. `w` is `u`, but no narrower than an int. */
const integerForms = [
  ...["+", "-", "*", "&", "|", "^", "& ~", "| ~", "^ ~"].map(
    (op) =>
      ({ a, b, w }) =>
        `(${w})${a} ${op}(${w})${b}`,
  ),
  ...["==", "!=", "<", "<=", ">", ">="].flatMap((op) => [
    ({ a, b }) => `${a} ${op} ${b}`,
    ({ a, b, s }) => `(${s})${a} ${op} (${s})${b}`,
    ({ a, b, c, s }) => `(${s})${a} ${op} (${s})${b} ? ${c} : ${b}`,
    ({ a, b, c }) => `${a} ${op} ${b} && ${c} > ${a} ? ${a} : ~${c}`,
  ]),
  ({ a, b, w, bits }) => `(${w})${a} << (${b} & ${bits - 1})`,
  ({ a, b, bits }) => `${a} >> (${b} & ${bits - 1})`,
  ({ a, b, s, bits }) => `(${s})${a} >> (${b} & ${bits - 1})`,
  ({ a, b, w, bits }) => `(${w})${a} << (${b} & ${bits - 1}) | ${a} >> (-(${w})${b} & ${bits - 1})`,
  ({ a, b, c, w, bits }) =>
    `(${a} & ~((${w})15 << (${c} & ${bits / 2 - 1}))) | ((${w})(${b} & 15) << (${c} & ${bits / 2 - 1}))`,
  ({ a, w }) => `-(${w})${a}`,
  ({ a, s, w }) => `(${s})${a} < 0 ? -(${w})${a} : ${a}`,
  ...[8, 16, 32].flatMap((narrow) => [({ a }) => `(s${narrow})${a}`, ({ a, b, w }) => `(${w})(u${narrow})${a} + ${b}`]),
  ({ a }) => `__builtin_popcountll((u64)${a})`,
  ({ a }) => `(u32)${a} ? __builtin_clz((u32)${a}) : 32`,
  ({ a }) => `(u64)${a} ? __builtin_ctzll((u64)${a}) : 64`,
  ...[16, 32, 64].map(
    (size) =>
      ({ a }) =>
        `__builtin_bswap${size}((u${size})${a})`,
  ),
  ({ a, b }) => `(u64)(u32)${a} * (u32)${b} >> 7`,
  ({ a, b }) => `(s64)(s32)${a} * (s32)${b} >> 32`,
  ...["add", "sub"].flatMap((op) => [
    ({ a, b, u }) => `__builtin_${op}_overflow(${a}, ${b}, &(${u}){0})`,
    ({ a, b, s }) => `__builtin_${op}_overflow((${s})${a}, (${s})${b}, &(${s}){0})`,
  ]),
  ({ a, b, c }) =>
    `({ u32 r; switch (${a} & 7) { case 0: r = ${b}; break; case 1: r = ${c} ^ 9; break; case 2: r = ~${b}; break; case 3: r = ${b} & ${c}; break; case 4: r = ${b} >> 3; break; case 5: r = ${c} >> 1; break; default: r = 5; } r; })`,
];

const divisionForms = ["/", "%"].flatMap((op) => [
  ({ a, b }) => `${b} ? ${a} ${op} ${b} : 3`,
  ({ a, b, s }) => `(${s})${b} > 0 || (${s})${b} < -1 ? (${s})${a} ${op} (${s})${b} : 3`,
]);

const floatForms = ["float", "double"].flatMap((type) => {
  const of = (operand) => `((${type})(s32)${operand} / 8)`;
  return [
    ...["+", "-", "*"].map(
      (op) =>
        ({ a, b }) =>
          `bitsOf_${type}(${of(a)} ${op} (${type})(u32)${b})`,
    ),
    ...["==", "<", ">=", "!="].map(
      (op) =>
        ({ a, b }) =>
          `${of(a)} ${op} ${of(b)}`,
    ),
    ({ a, b }) => `bitsOf_${type}(${of(a)} > ${of(b)} ? -${of(a)} : ${of(b)})`,
    ({ a }) => `(s32)${of(a)}`,
    ({ a }) => `bitsOf_float((float)${of(a)}) + bitsOf_double(${of(a)})`,
  ];
});

const atomicForms = [
  ...["add", "sub", "and", "or", "xor", "nand"].flatMap((op) => [
    ({ cell, b, order }) => `__atomic_fetch_${op}(&${cell}, ${b}, ${order})`,
    ({ cell, b, order }) => `__atomic_${op}_fetch(&${cell}, ${b}, ${order})`,
    ({ cell, b, order }) => `(__atomic_fetch_${op}(&${cell}, ${b}, ${order}), 1)`,
  ]),
  ({ cell, b, order }) => `__atomic_exchange_n(&${cell}, ${b}, ${order})`,
  ({ cell }) => `__atomic_load_n(&${cell}, __ATOMIC_SEQ_CST)`,
  ({ cell, b }) => `(__atomic_store_n(&${cell}, ${b}, __ATOMIC_SEQ_CST), 1)`,
  ...[({ a }) => a, ({ cell }) => cell].map((expected) => (operands) => {
    const { cell, b, u, order } = operands;
    return `({ ${u} e = ${expected(operands)}; ${u} ok = __atomic_compare_exchange_n(&${cell}, &e, ${b}, 0, ${order}, __ATOMIC_RELAXED); e ^ ok; })`;
  }),
];

/** GCC has no such builtins. */
const minMaxForms = ["min", "max"].flatMap((op) => [
  ({ cell, b, order }) => `__atomic_fetch_${op}(&${cell}, ${b}, ${order})`,
  ({ cell, b, s, order }) => `__atomic_fetch_${op}((${s} *)&${cell}, (${s})${b}, ${order})`,
]);

function operation({ wordBits, atomicBits, hasMinMax }) {
  const widths = (most) => fc.constantFrom(...[8, 16, 32, 64, 128].filter((bits) => bits <= most));
  const kinds = [
    [integerForms, 2 * wordBits, 6],
    [divisionForms, wordBits, 1],
    [floatForms, 32, 1],
    [[...atomicForms, ...(hasMinMax ? minMaxForms : [])], atomicBits, 4],
  ];
  return fc.oneof(
    ...kinds
      .filter(([, most]) => most > 0)
      .map(([forms, most, weight]) => ({
        weight,
        arbitrary: widths(most).chain((bits) =>
          fc.record({
            bits: fc.constant(bits),
            form: fc.constantFrom(...forms),
            values: fc.array(bitsValue(bits), { minLength: 4, maxLength: 4 }),
            constants: fc.constantFrom("", "", "b", "c", "bc"),
            order: fc.constantFrom(...orders),
            offset: fc.nat(16 / (bits / 8) - 1),
          }),
        ),
      })),
  );
}

/** The bytes of one function's part of `out`: its result, then the cell that its atomic changes, with its neighbours. */
export const bytesPerFunction = 32;

/** Functions `f0`, `f1` and so on, and `all`, which calls each. */
export function generateC(machine, count, seed) {
  const operations = fc.sample(fc.noBias(operation(machine)), { numRuns: count, seed });
  const sizes = [8, 16, 32, 64, 128].filter((bits) => bits <= 2 * machine.wordBits);
  const types = { 8: "char", 16: "short", 32: "int", 64: "long long", 128: "__int128" };
  const functions = operations.map(({ bits, form, values, constants, order, offset }, i) => {
    const [u, s] = [`u${bits}`, `s${bits}`];
    const [a, b, c] = ["a", "b", "c"].map((name, k) =>
      constants.includes(name) ? `((${u})${literal(values[k])})` : name,
    );
    const cell = `out[${i}].cells.of${bits}[${offset}]`;
    const expression = form({ a, b, c, u, s, w: `u${Math.max(bits, 32)}`, bits, cell, order });
    return [
      `volatile ${u} in${i}[4] = { ${values.map(literal).join(", ")} };`,
      `__attribute__((noinline)) void f${i}(void) {`,
      `  ${u} a = in${i}[0], b = in${i}[1], c = in${i}[2];`,
      `  out[${i}].cells.of64[0] = 0x8192a3b4c5d6e7f8ull; out[${i}].cells.of64[1] = 0xf1e2d3c4b5a69788ull; ${cell} = in${i}[3];`,
      `  out[${i}].result.of${Math.max(bits, 64)}[0] = ${expression};`,
      "}",
    ].join("\n");
  });
  const text = [
    ...sizes.map((bits) => `typedef unsigned ${types[bits]} u${bits}; typedef signed ${types[bits]} s${bits};`),
    `union __attribute__((aligned(16))) block { ${sizes.map((bits) => `u${bits} of${bits}[${128 / bits}];`).join(" ")} };`,
    `struct { union block result, cells; } out[${count}];`,
    "static u64 bitsOf_float(float f) { return (union { float f; u32 u; }){f}.u; }",
    "static u64 bitsOf_double(double f) { return (union { double f; u64 u; }){f}.u; }",
    ...functions,
    `void all(void) { ${functions.map((_, i) => `f${i}();`).join(" ")} }`,
  ].join("\n");
  return { text, functions };
}
