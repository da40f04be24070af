/**
 * The `__aarch64_*` helpers of libgcc and compiler-rt. Each tests at run time for LSE, and has a body with an LSE
 * instruction and a body with an exclusive loop. Both are checked.
 */
import { jumpTo, label } from "../loader/control.js";
import { type Family, family, type Processor } from "../loader/decoder.js";

const helperName =
  /\b__aarch64_(cas(?=16)|(?:cas|swp|ldadd|ldclr|ldeor|ldset)(?!16))(1|2|4|8|16)_(relax|acq_rel|acq|rel|sync)\b/g;
const arithmetic: Readonly<Record<string, string>> = { ldadd: "add", ldclr: "bic", ldeor: "eor", ldset: "orr" };

function bodies(operation: string, size: string, order: string): [lse: string[], exclusive: string[]] {
  const isSync = order === "sync";
  const acquire = order.startsWith("acq") ? "a" : "";
  const release = order.endsWith("rel") ? "l" : "";
  // A `__sync` swap only acquires. The others are full barriers.
  const lseOrder = isSync ? (operation === "swp" ? "a" : "al") : acquire + release;
  const storeOrder = isSync && operation !== "swp" ? "l" : release;
  const barrier = isSync ? ["dmb ish"] : [];
  const suffix = size === "1" ? "b" : size === "2" ? "h" : "";
  const r = size === "8" ? "x" : "w";
  const [loadExclusive, storeExclusive] = [`ld${acquire}xr${suffix}`, `st${storeOrder}xr${suffix}`];
  if (size === "16") {
    return [
      [`casp${lseOrder} x0, x1, x2, x3, [x4]`],
      [
        "mov x16, x0",
        "mov x17, x1",
        `0: ld${acquire}xp x0, x1, [x4]`,
        "cmp x0, x16",
        "ccmp x1, x17, #0, eq",
        "csel x15, x2, x0, eq",
        "csel x14, x3, x1, eq",
        `st${storeOrder}xp w13, x15, x14, [x4]`,
        "cbnz w13, 0b",
        ...barrier,
      ],
    ];
  }
  if (operation === "cas") {
    return [
      [`cas${lseOrder}${suffix} ${r}0, ${r}1, [x2]`],
      [
        `${suffix ? `uxt${suffix}` : "mov"} ${r}16, ${r}0`,
        `0: ${loadExclusive} ${r}0, [x2]`,
        `cmp ${r}0, ${r}16`,
        "b.ne 1f",
        `${storeExclusive} w17, ${r}1, [x2]`,
        "cbnz w17, 0b",
        "1:",
        ...barrier,
      ],
    ];
  }
  return [
    [`${operation}${lseOrder}${suffix} ${r}0, ${r}0, [x1]`],
    [
      `mov ${r}16, ${r}0`,
      `0: ${loadExclusive} ${r}0, [x1]`,
      operation === "swp" ? `mov ${r}17, ${r}16` : `${arithmetic[operation]} ${r}17, ${r}0, ${r}16`,
      `${storeExclusive} w15, ${r}17, [x1]`,
      "cbnz w15, 0b",
      ...barrier,
    ],
  ];
}

/** Assembly for the helpers that a text names. They are weak, so a file's own definition wins. */
export function outlineAtomics(text: string, { features }: Processor): string {
  if (!text.includes("__aarch64_")) return "";
  const used = new Map([...text.matchAll(helperName)].map((match) => [match[0], match]));
  return [...used.values()]
    .flatMap(([name, operation, size, order]) => {
      const [lse, exclusive] = bodies(operation, size, order);
      const lines = features.has("lse") ? lse : ["b.nolse 8f", ...lse, "ret", "8:", ...exclusive];
      return [`.weak ${name}`, `.type ${name}, %function`, `${name}:`, ...lines, "ret"];
    })
    .join("\n");
}

/** Stands for a helper's test of `__aarch64_have_lse_atomics`. */
export const outlineTest: Family = family(/^b\.nolse$/, (line) => {
  const exclusiveBody = label(line.operand(0));
  return (thread) => {
    if (!thread.hasOptionalFeature()) jumpTo(thread, exclusiveBody(thread));
  };
});
