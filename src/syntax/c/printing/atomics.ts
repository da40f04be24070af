/** Memory operations as `__atomic_*` builtins, which GCC and clang share and which need no header. */
import { intType, type MemoryOperation, type Ordering, type Type, type UpdateOperator } from "../../ir.js";
import { alignOf, storeSizeOf } from "../../layout.js";
import { notInC, type Spelling } from "./spelling.js";

function orderOf(order: Ordering): string {
  if (order === "unordered") throw notInC("the ordering unordered");
  return `__ATOMIC_${order === "monotonic" ? "RELAXED" : order.toUpperCase()}`;
}

const builtinUpdates = new Set(["add", "sub", "and", "or", "xor", "nand"]);

/** The new value of the updates that GCC has no builtin for, from `a` and `b`. Signed ones get signed operands. */
function newValue(operator: UpdateOperator, a: string, b: string): string {
  const extreme = (relation: string, onZeros: string): string =>
    `${a} != ${a} || ${b} != ${b} ? ${a} + ${b} : ${a} ${relation} ${b} || (${a} == ${b} && ${onZeros}__builtin_signbit(${a})) ? ${a} : ${b}`;
  const values: Partial<Record<UpdateOperator, string>> = {
    max: `${a} > ${b} ? ${a} : ${b}`,
    min: `${a} < ${b} ? ${a} : ${b}`,
    uinc_wrap: `${a} >= ${b} ? 0 : ${a} + 1`,
    udec_wrap: `${a} == 0 || ${a} > ${b} ? ${b} : ${a} - 1`,
    usub_cond: `${a} >= ${b} ? ${a} - ${b} : ${a}`,
    usub_sat: `${a} >= ${b} ? ${a} - ${b} : 0`,
    fadd: `${a} + ${b}`,
    fsub: `${a} - ${b}`,
    fmax: `${a} > ${b} || ${b} != ${b} ? ${a} : ${b}`,
    fmin: `${a} < ${b} || ${b} != ${b} ? ${a} : ${b}`,
    fmaximum: extreme(">", "!"),
    fminimum: extreme("<", ""),
  };
  return values[operator] ?? `${values[operator === "umax" ? "max" : "min"]}`;
}

/** A statement. `result` is the variable for the operation's value, if it has one. */
export function printMemoryOperation(
  spelling: Spelling,
  operation: MemoryOperation,
  result: string | undefined,
): string {
  if (operation.op === "fence" && operation.scope === "singlethread")
    return `__atomic_signal_fence(${orderOf(operation.order)});`;
  if (operation.scope) throw notInC(`the scope "${operation.scope}"`);
  if (operation.op === "fence") return `__atomic_thread_fence(${orderOf(operation.order)});`;

  const type = operation.op === "load" ? operation.type : operation.value.type;
  const size = storeSizeOf(type, spelling.layout);
  const give = (text: string): string => (result ? `${result} = ${text};` : `(void)${text};`);
  const pointer = (as: Type, align: number): string =>
    `(${operation.volatile ? "volatile " : ""}${spelling.accessType(as, align)} *)(${spelling.value(operation.address)})`;
  if (operation.order === undefined) {
    const place = `*${pointer(type, operation.align ?? alignOf(type, spelling.layout))}`;
    return operation.op === "load" ? give(place) : `${place} = ${spelling.value(operation.value)};`;
  }
  if ((operation.align ?? size) < size) throw notInC("a misaligned atomic access");

  const bits = intType(8 * size);
  const address = pointer(bits, size);
  const order = orderOf(operation.order);
  const toBits = (text: string): string => spelling.reinterpret(text, type, bits);
  const fromBits = (text: string): string => spelling.reinterpret(text, bits, type);
  if (operation.op === "load") return give(fromBits(`__atomic_load_n(${address}, ${order})`));
  const value = spelling.value(operation.value);
  if (operation.op === "store") return `__atomic_store_n(${address}, ${toBits(value)}, ${order});`;

  const exchange = (desired: string, weak: boolean, failure: Ordering): string =>
    `__atomic_compare_exchange_n(${address}, &old_, ${toBits(desired)}, ${Number(weak)}, ${order}, ${orderOf(failure)})`;
  if (operation.op === "cmpxchg") {
    const call = exchange(value, operation.weak === true, operation.failureOrder);
    const rest = result ? `${result}.f1 = ${call}; ${result}.f0 = ${fromBits("old_")};` : `${call};`;
    return `{ ${spelling.type(bits)} old_ = ${toBits(spelling.value(operation.expected))}; ${rest} }`;
  }
  const { operator } = operation;
  if (operator === "xchg") return give(fromBits(`__atomic_exchange_n(${address}, ${toBits(value)}, ${order})`));
  if (builtinUpdates.has(operator)) return give(`__atomic_fetch_${operator}(${address}, ${value}, ${order})`);
  const [a, b] = ["seen_", "operand_"].map((name) =>
    operator === "max" || operator === "min" ? spelling.signed(name, type) : name,
  );
  return [
    `{ ${spelling.type(type)} seen_, operand_ = ${value};`,
    `  ${spelling.type(bits)} old_ = __atomic_load_n(${address}, __ATOMIC_RELAXED);`,
    `  do seen_ = ${fromBits("old_")};`,
    `  while (!${exchange(`(${newValue(operator, a, b)})`, true, "monotonic")});`,
    `  ${give("seen_")} }`,
  ].join("\n  ");
}
