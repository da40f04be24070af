import { exploreExecutable } from "../../../src/semantics/search/exploration.js";
import { formatDiagnostic, InputError } from "../../../src/syntax/diagnostic.js";
import { hardwareOf } from "../../../src/targets/hardware.js";

/** `machine` is a target's name, or a choice of target, triple, processor and features. */
export function load(machine, texts, { threads, externals = [] } = {}) {
  const hardware = hardwareOf(typeof machine === "string" ? { target: machine } : machine);
  const sources = [texts].flat().map((text, i) => ({ file: `${"abc"[i]}.s`, text }));
  const named = threads ?? [
    ...new Set(
      [texts]
        .flat()
        .join("\n")
        .match(/\bP\d(?=:)/g),
    ),
  ];
  return hardware.target.load({ sources, hardware, threads: named, placement: [], externals });
}

/** Explores assembly. An outcome is the final values of the `observed` symbols, unsigned, between blanks. */
export function run(machine, texts, observed, options) {
  const loaded = load(machine, texts, options);
  const exploration = exploreExecutable({
    ...loaded,
    observed: observed.map((name) => loaded.image.symbols.get(name)),
  });
  return {
    outcomes: [...exploration.outcomes.values()].map(({ values }) => values.join(" ")).sort(),
    problems: exploration.problems.map(({ kind, cause }) => `${kind}: ${cause}`),
    cut: exploration.cut,
  };
}

/** The first line of the diagnostic with which assembly is refused. */
export function refusal(machine, texts, options) {
  try {
    run(machine, texts, [], options);
  } catch (error) {
    if (error instanceof InputError) return formatDiagnostic(error).split("\n")[0];
    throw error;
  }
  return "accepted";
}
