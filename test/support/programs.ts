import { irProgram } from "../../src/index.js";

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
