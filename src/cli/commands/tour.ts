/** `fenceline explore` with nothing named: every built-in lowering, and then one that is broken on purpose. */
import { join } from "node:path";
import { countOf, initialState } from "../../explorer/campaign/state.js";
import { generatorConfigFor } from "../../explorer/node/generator-config.js";
import { irModelNamed } from "../../semantics/ir/models.js";
import { defineLowering } from "../../targets/codegen/user-lowering.js";
import type { Lowering } from "../../targets/contract/lowering.js";
import { machineOfLowering } from "../../targets/hardware.js";
import { targets } from "../../targets/registry.js";
import { Exit, exitOfVerdict, worstOf } from "../exit.js";
import { limitsOf, type Options } from "../options.js";
import { findingsOf, machineOf, verdictOf } from "../print/campaign.js";
import { count, print, printJson, verdictText } from "../print/output.js";
import { type Searched, search } from "../search.js";

const defaultRunsEach = 300;
/** On a slow machine each lowering gets fewer programs, and the tour still ends within a minute. */
const defaultSeconds = 30;

const broken = (): Lowering =>
  defineLowering({
    name: "x86_64-BROKEN-on-purpose",
    description: "a seq_cst store is a plain mov",
    target: "x86_64",
    table: { store: { seq_cst: ["mov{size} {value:imm}, {place}"] } },
  });

const nextSteps = `That fault was planted. To check a real compiler, or a lowering of your own:
  npm run explore -- --target aarch64 --llc llc-16 --mattr +lse
  npm run explore -- --target riscv64 --cc "riscv64-linux-gnu-gcc -O2"
  npm run explore -- --lowering my-jit.lowering
Outside this checkout, write npx fenceline explore in place of npm run explore --.`;

export async function tour(seed: number, out: string, options: Options, signal: AbortSignal): Promise<Exit> {
  const start = Date.now();
  const say = options.json ? (): void => {} : print;
  const lowerings = targets.flatMap((target) => target.lowerings);
  const visit = (
    lowering: Lowering,
    folder: string,
    until: { runs?: number; seconds?: number },
    isPlanted = false,
  ): Promise<Searched> => {
    const config = {
      machine: machineOfLowering(lowering),
      loweringSource: { kind: "table", lowering } as const,
      model: irModelNamed(options.model),
      limits: limitsOf(options),
    };
    return search(
      { ...initialState(config, generatorConfigFor(config, seed)), until },
      folder,
      { ...options, jobs: 1, queue: undefined, graph: isPlanted ? options.graph : undefined },
      signal,
      isPlanted,
    );
  };
  const share = (total: number | undefined): number | undefined => total && total / lowerings.length;
  const until =
    options.runs || options.time
      ? { runs: options.runs && Math.ceil(options.runs / lowerings.length), seconds: share(options.time) }
      : { runs: defaultRunsEach, seconds: share(defaultSeconds) };
  say(`Searching the built-in lowerings, with seed ${seed}.`);
  const searches: Searched[] = [];
  let exit: Exit = Exit.ok;
  for (const lowering of lowerings) {
    const searched = await visit(lowering, join(out, "built-in", `${lowering.target}-${lowering.name}`), until);
    const { verdict, reason } = verdictOf(searched, options.allowRefused);
    searches.push(searched);
    exit = worstOf(exit, exitOfVerdict[verdict]);
    say(
      `  ${lowering.name.padEnd(22)} ${machineOf(searched.state).padEnd(46)} ${verdictText(verdict)} in ${count(searched.state.checked, "program")}${reason ? ` (${reason})` : ""}`,
    );
    if (signal.aborted) break;
  }
  const planted = broken();
  if (!signal.aborted)
    say(`\nNow a lowering that is BROKEN ON PURPOSE, to show a finding: on x86-64, ${planted.description}.\n`);
  const shown = signal.aborted ? undefined : await visit(planted, out, { runs: 20_000 }, true);
  if (shown) say(nextSteps);
  if (options.json) {
    const all = shown ? [...searches, shown] : searches;
    const sum = (of: (searched: Searched) => number): number =>
      all.reduce((total, searched) => total + of(searched), 0);
    printJson({
      verdict: exit === Exit.ok ? "preserved" : exit === Exit.violation ? "violated" : "inconclusive",
      checked: sum(({ state }) => state.checked),
      refused: sum(({ state }) => countOf(state, "refused")),
      seconds: (Date.now() - start) / 1000,
      findings: all.flatMap((searched) =>
        findingsOf(searched).map((finding) => ({ ...finding, planted: searched === shown })),
      ),
      seed,
      lowerings: searches.map(({ state }, i) => ({
        name: lowerings[i].name,
        target: lowerings[i].target,
        checked: state.checked,
      })),
    });
  }
  return exit;
}
