/** One-thread programs that between them use every operation, with values at the edges. */
import { readIr } from "../../../src/syntax/llvm/read.js";

const read = new Map();

/** Each text is read once, since many targets lower it. */
export function programOf(text) {
  if (!read.has(text)) read.set(text, readIr({ file: "test.ll", text }));
  return read.get(text);
}

/**
 * Each body computes `%r` from operands that it loads, so that the lowering folds nothing.
 * `whole` is one module with them all, on one pair. In `parts`, each body that touches memory is alone, to keep its paths few.
 */
function program(type, pairs, bodies, rest = "") {
  const touchesMemory = ([, body]) => body.includes("@cell");
  const pure = bodies.filter((body) => !touchesMemory(body));
  const alone = bodies
    .filter(touchesMemory)
    .flatMap((body, j) => pairs.map((pair, i) => moduleOf(type, [pair], [body], rest, i + j)));
  return {
    whole: moduleOf(type, [pairs.at(-2) ?? pairs[0]], bodies, rest),
    parts: pure.length > 0 ? [moduleOf(type, pairs, pure, rest), ...alone] : alone,
  };
}

function moduleOf(type, pairs, bodies, rest, element = 0) {
  const globals = [];
  const functions = [];
  for (const [i, [a, b]] of pairs.entries()) {
    globals.push(`@a${i} = constant ${type} ${a}`, `@b${i} = constant ${type} ${b}`);
    for (const [j, [resultType, body]] of bodies.entries()) {
      const name = `${i}_${j}`;
      globals.push(`@r${name} = global ${resultType} zeroinitializer`);
      if (body.includes("@cell"))
        globals.push(`@cell${name} = global [4 x ${type}] [${Array(4).fill(`${type} ${a}`)}], align 16`);
      functions.push(`define void @f${name}() {
entry:
  %a = load ${type}, ptr @a${i}
  %b = load ${type}, ptr @b${i}
  ${body.replaceAll("@cell", `getelementptr (${type}, ptr @cell${name}, i32 ${(element + i + j) % 4})`).replaceAll("$b", b)}
  store ${resultType} %r, ptr @r${name}
  ret void
}`);
    }
  }
  const calls = functions.map((text) => `  call void ${/@\w+/.exec(text)[0]}()`);
  return [...globals, ...functions, "define void @P0() {", ...calls, "  ret void", "}", rest].join("\n");
}

function edges(bits) {
  const top = 1n << BigInt(bits - 1);
  const mixed = BigInt.asIntN(bits, 0x7654_3210_fedc_ba98_8765_4321_ffff_fff9n);
  return [
    [-3n, 5n],
    [top - 1n, -top],
    [mixed, 7n],
    [6n, 6n],
  ];
}

const words = (text) => text.split(" ");
const orders = words("monotonic acquire release acq_rel seq_cst");

function arithmetic(bits, operators = "add sub mul and or xor udiv sdiv urem srem") {
  const t = `i${bits}`;
  return program(t, edges(bits), [
    ...words(operators).map((operator) => [t, `%r = ${operator} ${t} %a, %b`]),
    ...words("shl lshr ashr").map((operator) => [t, `%r = ${operator} ${t} %a, ${bits - 3}`]),
    ...(operators.includes("mul") ? words("shl lshr ashr") : []).map((operator) => [
      t,
      `%n = and ${t} %b, 7\n%r = ${operator} ${t} %a, %n`,
    ]),
    ...words("eq ne ult ule ugt uge slt sle sgt sge").flatMap((predicate) => [
      [t, `%c = icmp ${predicate} ${t} %a, %b\n%r = select i1 %c, ${t} %a, ${t} 9`],
      [
        "i8",
        `%c = icmp ${predicate} ${t} %a, $b\nbr i1 %c, label %yes, label %end\nyes:\nbr label %end\nend:\n%r = phi i8 [0, %entry], [1, %yes]`,
      ],
    ]),
    ...[8, 16, 32, 64, 128].flatMap((to) =>
      (to > bits ? ["zext", "sext"] : to < bits ? ["trunc"] : []).map((cast) => [
        `i${to}`,
        `%s = add ${t} %a, %b\n%r = ${cast} ${t} %s to i${to}`,
      ]),
    ),
  ]);
}

function atomics(bits) {
  const t = `i${bits}`;
  const align = `align ${bits / 8}`;
  return program(t, edges(bits), [
    ...words("xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat").map(
      (operator, i) => [t, `%r = atomicrmw ${operator} ptr @cell, ${t} ${i % 2 ? "%b" : "$b"} ${orders[i % 5]}`],
    ),
    [
      t,
      `%u = atomicrmw sub ptr @cell, ${t} %b release\nfence seq_cst\n%r = load atomic ${t}, ptr @cell acquire, ${align}`,
    ],
    [t, `store atomic ${t} %b, ptr @cell seq_cst, ${align}\n%r = load atomic ${t}, ptr @cell seq_cst, ${align}`],
    [t, `%v = load atomic ${t}, ptr @cell seq_cst, ${align}\n%r = sub ${t} %b, %v`],
    ["i8", `%v = load atomic ${t}, ptr @cell seq_cst, ${align}\n%c = icmp slt ${t} %b, %v\n%r = zext i1 %c to i8`],
    [t, `%p = cmpxchg ptr @cell, ${t} %b, ${t} 1 monotonic acquire\n%r = extractvalue { ${t}, i1 } %p, 0`],
    [
      "i8",
      `%p = cmpxchg ptr @cell, ${t} %a, ${t} %b seq_cst seq_cst\n%c = extractvalue { ${t}, i1 } %p, 1\n%r = sext i1 %c to i8`,
    ],
  ]);
}

function floats(t) {
  const other = t === "float" ? "double" : "float";
  return program(
    t,
    [
      ["1.5", "-2.25"],
      ["3.0", "3.0"],
    ],
    [
      ...words("fadd fsub fmul fdiv").map((operator) => [t, `%r = ${operator} ${t} %a, %b`]),
      ...words("fadd fsub fmax fmin xchg").map((operator) => [
        t,
        `%r = atomicrmw ${operator} ptr @cell, ${t} %b seq_cst`,
      ]),
      ...words("oeq ogt ole one ord ueq ult une").map((predicate) => [
        "i8",
        `%c = fcmp ${predicate} ${t} %a, %b\n%r = zext i1 %c to i8`,
      ]),
      [t, `%r = fneg ${t} %a`],
      [other, `%r = ${t === "double" ? "fptrunc" : "fpext"} ${t} %b to ${other}`],
      [t, `%i = fptosi ${t} %b to i32\n%r = sitofp i32 %i to ${t}`],
      [t, `%i = fptoui ${t} %a to i64\n%r = uitofp i64 %i to ${t}`],
    ],
  );
}

function intrinsics(bits) {
  const t = `i${bits}`;
  const calls = [
    ...words("smax umin usub.sat uadd.sat").map((name) => [name, `${t} %a, ${t} %b`]),
    ...words("ctpop bswap").map((name) => [name, `${t} %a`]),
    ...words("ctlz cttz abs").map((name) => [name, `${t} %a, i1 false`]),
    ...words("fshl fshr").map((name) => [name, `${t} %a, ${t} 77, ${t} %b`]),
  ];
  const declarations = calls.map(
    ([name, list]) => `declare ${t} @llvm.${name}.${t}(${list.replace(/ (%\w|false|77)/g, "")})`,
  );
  const bodies = calls.map(([name, list]) => [t, `%r = call ${t} @llvm.${name}.${t}(${list})`]);
  return program(t, edges(bits), bodies, declarations.join("\n"));
}

const many = Array.from({ length: 36 }, (_, i) => i);

const control = program(
  "i32",
  [
    [5, -2],
    [1, 9],
  ],
  [
    // Two phis that swap, and a value that is used after the loop has assigned them again.
    [
      "i32",
      `br label %loop
loop:
  %x = phi i32 [%a, %entry], [%y, %loop]
  %y = phi i32 [%b, %entry], [%x, %loop]
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %a
  br i1 %more, label %loop, label %end
end:
  %d = sub i32 %x, %y
  %r = add i32 %d, %i`,
    ],
    [
      "i32",
      `switch i32 %a, label %end [i32 1, label %one i32 5, label %five]
five:
  br label %end
one:
  br label %end
end:
  %r = phi i32 [0, %entry], [%b, %one], [50, %five]`,
    ],
    [
      "i32",
      `${many.map((i) => `%v${i} = mul i32 %a, ${i + 2}`).join("\n")}
%s0 = call i32 @twice(i32 %b)
${many.map((i) => `%s${i + 1} = xor i32 %s${i}, %v${i}`).join("\n")}
%r = add i32 %s36, 0`,
    ],
    [
      "i64",
      `%n = trunc i32 %b to i8
%w = sext i32 %a to i64
%r = call i64 @sum(i8 signext %n, i64 %w, float 2.0, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i64 -9, i16 10)`,
    ],
    [
      "i64",
      `%both = call { i32, i32 } @pair(i32 %a)
%x = extractvalue { i32, i32 } %both, 1
%r = zext i32 %x to i64`,
    ],
    [
      "i16",
      `%at = getelementptr { i8, [3 x i16] }, ptr @table, i32 0, i32 1, i32 1
%k = and i32 %b, 1
%element = getelementptr i16, ptr %at, i32 %k
%r = load i16, ptr %element`,
    ],
    ["i24", "%t = trunc i32 %b to i24\nstore i24 %t, ptr @cell\n%r = load i24, ptr @cell"],
  ],
  `@table = constant { i8, [3 x i16] } { i8 1, [3 x i16] [i16 2, i16 -3, i16 4] }
define i32 @twice(i32 %x) {
  %r = add i32 %x, %x
  ret i32 %r
}
define { i32, i32 } @pair(i32 %x) {
  %first = insertvalue { i32, i32 } undef, i32 1, 0
  %both = insertvalue { i32, i32 } %first, i32 %x, 1
  ret { i32, i32 } %both
}
define i64 @sum(i8 signext %a, i64 %b, float %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h, i32 %i, i64 %j, i16 %k) {
  %a64 = sext i8 %a to i64
  %c32 = bitcast float %c to i32
  %ci = add i32 %c32, %i
  %ci64 = zext i32 %ci to i64
  %k64 = zext i16 %k to i64
  %s1 = add i64 %a64, %b
  %s2 = add i64 %s1, %ci64
  %s3 = add i64 %s2, %j
  %s4 = add i64 %s3, %k64
  ret i64 %s4
}`,
);

const memory = program(
  "i32",
  [[5, -2]],
  [
    [
      "i32",
      `%slots = alloca [4 x i32]
%third = getelementptr [4 x i32], ptr %slots, i32 0, i32 2
store i32 %b, ptr %third
%f = load ptr, ptr @pointer
%r = call i32 %f(ptr %slots)`,
    ],
    ["i32", "%old = load i32, ptr @own\nstore i32 %a, ptr @own\n%new = load i32, ptr @own\n%r = add i32 %old, %new"],
    ["i32", "call void @llvm.memset.p0.i32(ptr @cell, i8 3, i32 4, i1 false)\n%r = load i32, ptr @cell"],
  ],
  `@pointer = internal constant ptr @third
@own = thread_local global i32 7
declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)
define i32 @third(ptr %p) {
  %at = getelementptr inbounds i32, ptr %p, i32 2
  %r = load i32, ptr %at
  ret i32 %r
}`,
);

/** The programs that a target's lowerings can take, by name. */
export function programsFor({ name, layout, triple }) {
  const isWide = layout(triple).pointerBytes === 8 || name === "wasm32";
  const isGpu = name === "amdgcn" || name === "nvptx64";
  const cheap = "add sub and or xor";
  return {
    ...Object.fromEntries(
      [8, 16, 32, 64].map((bits) => [`i${bits} arithmetic`, arithmetic(bits, isGpu ? cheap : undefined)]),
    ),
    "i128 arithmetic": arithmetic(128, isWide && !isGpu && name !== "wasm32" ? undefined : cheap),
    ...Object.fromEntries([8, 16, 32, 64].map((bits) => [`i${bits} atomics`, atomics(bits)])),
    ...(isWide && !isGpu && name !== "wasm32" && { "i128 atomics": atomics(128) }),
    ...(!isGpu && {
      float: floats("float"),
      double: floats("double"),
      "i16 intrinsics": intrinsics(16),
      "i64 intrinsics": intrinsics(64),
      control,
      memory,
    }),
  };
}
