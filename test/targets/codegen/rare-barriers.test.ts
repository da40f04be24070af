/** Barriers that generated programs seldom need, so that `audit` may call them spare. */
import { expect, it } from "vitest";
import { findLowering } from "../../../src/targets/codegen/lowering.js";
import { weakenings } from "../../../src/targets/codegen/weakenings.js";
import { findTarget } from "../../../src/targets/registry.js";
import { byTable, hardwareFor } from "./checks.js";
import { programOf } from "./programs.js";

const access = (text, order) => `${text} ${order}, align 4`;
const keep = (name, type = "i32") => `store ${type} %${name}, ptr @${name}`;
const exchange = (type, operands, orders) =>
  `%both = cmpxchg ptr @x, ${operands} ${orders}\n%a = extractvalue { ${type}, i1 } %both, 0`;

it.each([
  [
    "loongarch64",
    "loongarch64",
    'cmpxchg failure=monotonic: without "dbar 0x700"',
    [access("store atomic i32 1, ptr @x", "monotonic")],
    [
      exchange("i32", "i32 7, i32 8", "monotonic monotonic"),
      access("%b = load atomic i32, ptr @x", "monotonic"),
      keep("a"),
      keep("b"),
    ],
  ],
  [
    "loongarch64",
    "loongarch64-v1.1",
    'cmpxchg i128: without "dbar 21"',
    ["store atomic i128 -1, ptr @x monotonic, align 16"],
    [exchange("i128", "i128 7, i128 8", "monotonic monotonic"), keep("a", "i128")],
  ],
  [
    "mipsel",
    "mips-lightweight",
    'cmpxchg seq_cst: "sync 4" for "sync 18"',
    [
      access("%b = load atomic i32, ptr @y", "monotonic"),
      exchange("i32", "i32 0, i32 1", "seq_cst monotonic"),
      keep("b"),
    ],
    [access("%a = load atomic i32, ptr @x", "acquire"), access("store atomic i32 1, ptr @y", "monotonic"), keep("a")],
  ],
])("on %s, %s is wrong with %s", (target, name, change, ...threads) => {
  const globals = ["x", "y", "a", "b"].map(
    (global) => `@${global} = global ${name.endsWith("1.1") ? "i128" : "i32"} 0`,
  );
  const functions = threads.map((lines, i) => `define void @P${i}() {\n${lines.join("\n")}\nret void\n}`);
  const program = programOf([...globals, ...functions].join("\n"));
  const table = findLowering(findTarget(target), name);
  const { lowering } = weakenings(table).find(({ description }) => description === change);
  const verdicts = [table, lowering].map((each) => byTable(program, hardwareFor(table), each).verdict);
  expect(verdicts).toEqual(["preserved", "violated"]);
});
