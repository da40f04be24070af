import { cProgram, irProgram, outcomes } from "../../src/index.js";

/** A program of `i32` globals: every `@name` that the threads mention. Each thread is the body of a function. */
export function threads(...bodies) {
  const names = new Set(bodies.join("\n").match(/(?<=ptr @)\w+/g));
  const globals = [...names].map((name) => `@${name} = dso_local global i32 0, align 4`);
  const functions = bodies.map(
    (body, i) => `define void @P${i}() {\nentry:\n${body.replaceAll("; ", "\n")}\nret void\n}`,
  );
  return irProgram([...globals, ...functions].join("\n"));
}

export const store = (name, value, order) => `store atomic i32 ${value}, ptr @${name} ${order}, align 4`;
export const load = (result, name, order) => `%${result} = load atomic i32, ptr @${name} ${order}, align 4`;
/** Makes each value an outcome, under its own name. */
export const report = (...results) => results.map((result) => `store i32 %${result}, ptr @${result}`).join("; ");

/** Spins until a location is not zero. */
export const awaitFlag = (name, order) =>
  `br label %spin; spin:; ${load("seen", name, order)}; %unset = icmp eq i32 %seen, 0; br i1 %unset, label %spin, label %done; done:`;

/** A C program with the usual headers. Each thread is the body of a function. */
export const c = (globals, ...bodies) =>
  cProgram(
    [
      ...["assert", "pthread", "sched", "stdatomic", "stdlib"].map((name) => `#include <${name}.h>`),
      globals,
      ...bodies.map((body, i) => `void P${i}(void) { ${body} }`),
    ].join("\n"),
  );

/** The same with a `main` that does `before`, starts a thread for each body, joins them all, and does `after`. */
export const spawning = (globals, bodies, { before = "", after = "" } = {}) =>
  c(
    [
      globals,
      ...bodies.map((body, i) => `void *f${i}(void *_) { ${body} return 0; }`),
      `int main(void) { pthread_t t[${bodies.length}]; ${before}`,
      ...bodies.map((body, i) => `pthread_create(&t[${i}], 0, f${bodies.indexOf(body)}, 0);`),
      `for (int i = 0; i < ${bodies.length}; i++) pthread_join(t[i], 0); ${after} }`,
    ].join("\n"),
  );

/** "Ok", the causes of a program's problems, or why its search was cut. */
export function verdictOf(program, options = {}) {
  const { problems, cut } = outcomes(program, options);
  return problems.map(({ cause }) => cause).join("; ") || (cut ?? "Ok");
}
