/** The command line. Each command is loaded only when it runs, which keeps a small test quick. */
import { Command, CommanderError, type Option } from "commander";
import { formatDiagnostic, InputError } from "../syntax/diagnostic.js";
import { Exit } from "./exit.js";
import * as are from "./options.js";
import { warn, write } from "./print/output.js";

declare const FENCELINE_VERSION: string;

interface Definition {
  readonly usage: string;
  readonly summary: string;
  readonly options: () => Option[];
  readonly examples: readonly string[];
  /** Whether it checks many programs. */
  readonly searches?: boolean;
  readonly load: () => Promise<(operands: string[], options: are.Options) => Promise<Exit>>;
}

const commands: readonly Definition[] = [
  {
    usage: "run <paths...>",
    summary: "list the outcomes of programs and litmus tests; a path may be a folder or an @ list",
    options: () => [
      are.whyOption(),
      are.jobsOption(),
      ...are.machineOptions(),
      ...are.inputOptions(),
      ...are.modelOptions(),
      are.compiledOption(),
      are.reuseHeapOption(),
      are.allProblemsOption(),
      ...are.reductionOptions(),
      are.jsonOption(),
      are.graphOption(),
    ],
    examples: [
      "run tests/",
      "run MP.litmus --conf linux-kernel.cfg",
      "run queue.c --clang clang-22",
      'run sb.ll --why "P0_r0=0 /\\ P1_r0=0"',
    ],
    load: async () => (await import("./commands/run.js")).run,
  },
  {
    usage: "lower [file]",
    summary: "print a lowered program, or one operation's sequence and why it has each barrier",
    options: () => [
      are.formatOption(),
      are.operationOption(),
      ...are.machineOptions(),
      ...are.inputOptions(),
      ...are.loweringOptions(),
      ...are.checkOptions().filter(({ long }) => long === "--asm"),
    ],
    examples: [
      "lower mp.ll --target riscv64",
      'lower --op "store seq_cst i32" --target armv7',
      "lower mp.ll --target aarch64 --llc llc-22 --format litmus",
    ],
    load: async () => (await import("./commands/lower.js")).lower,
  },
  {
    usage: "check [paths...]",
    summary: "compare a program's outcomes with its lowering's",
    options: () => [
      ...are.machineOptions(),
      ...are.inputOptions(),
      ...are.loweringOptions(),
      ...are.checkOptions(),
      ...are.targetModelOptions(),
      ...are.reductionOptions(),
      are.jsonOption(),
      are.graphOption(),
      ...are.baselineOptions(),
    ],
    examples: [
      "check mp.ll --target aarch64 --llc llc-22 --mattr +lse",
      "check before.ll --against after.ll",
      "check atomics.ll tests/ --each-function --llc llc-22",
    ],
    load: async () => (await import("./commands/check.js")).check,
  },
  {
    usage: "explore",
    summary: "generate programs and check each; with no target, a tour of the built-in lowerings",
    options: () => [
      ...are.machineOptions(),
      ...are.loweringOptions(),
      ...are.searchOptions(),
      ...are.targetModelOptions(),
      ...are.campaignOptions(),
      are.jsonOption(),
      are.graphOption(),
      ...are.baselineOptions(),
    ],
    examples: [
      "explore",
      "explore --target aarch64 --llc llc-16 --mattr +lse --time 120",
      "explore --target riscv64 --mix riscv-a6,riscv-a7",
    ],
    searches: true,
    load: async () => (await import("./commands/explore.js")).exploreCommand,
  },
  {
    usage: "qualify",
    summary: "check every atomic operation of a compiler in every configuration, and list each root cause once",
    options: () => [...are.qualifyOptions(), ...are.targetModelOptions(), are.jsonOption(), ...are.baselineOptions()],
    examples: [
      "qualify --llc llc-22 --target aarch64",
      "qualify --llc build/bin/llc --baseline known.json",
      'qualify --cc "riscv64-linux-gnu-gcc"',
    ],
    searches: true,
    load: async () => (await import("./commands/qualify.js")).qualifyCommand,
  },
  {
    usage: "audit [file]",
    summary:
      "find the weakest orders of a program or the least that mend it; with no file, the program that needs each barrier of a lowering",
    options: () => [
      ...are.machineOptions(),
      ...are.inputOptions(),
      are.loweringOption(),
      ...are.searchOptions(),
      are.reuseHeapOption(),
      are.jsonOption(),
      are.patchOption(),
    ],
    examples: [
      "audit lock.c --patch lock.patch",
      "audit --target riscv64",
      "audit --lowering my-jit.lowering --runs 20000",
    ],
    searches: true,
    load: async () => (await import("./commands/audit.js")).auditCommand,
  },
  {
    usage: "view [path]",
    summary:
      "open a program, a finding or a campaign's folder in a browser, or with no path a gallery; only this machine can reach it",
    options: () => [
      are.portOption(),
      ...are.machineOptions(),
      ...are.inputOptions(),
      ...are.loweringOptions(),
      ...are.checkOptions().filter(({ long }) => long === "--asm" || long === "--against"),
    ],
    examples: ["view", "view sb.litmus", "view mp.ll --target aarch64 --llc llc-22", "view fenceline-findings"],
    load: async () => (await import("./commands/view.js")).view,
  },
  {
    usage: "worker",
    summary: "do the work of `fenceline explore --queue` on this machine",
    options: () => [are.queueOption().makeOptionMandatory(), are.jobsOption(), ...are.compilerOptions()],
    examples: ["worker --queue redis://build-server:6379 --jobs 8 --llc llc-22"],
    searches: true,
    load: async () => (await import("./commands/worker.js")).worker,
  },
];

function commandLine(): Command {
  const program = new Command("fenceline")
    .description("Does this lowering of atomics keep the meaning of the IR?")
    .version(FENCELINE_VERSION)
    .exitOverride()
    .configureOutput({ writeOut: write })
    .addHelpText(
      "after",
      "\nExit codes: 0 no violation, 1 a violation, 2 bad input or not modelled, 3 inconclusive, 70 a fault of the tool.",
    );
  for (const { usage, summary, options, examples, searches, load } of commands) {
    const command = program.command(usage).description(summary);
    command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  fenceline ${example}`).join("\n")}`);
    if (process.argv.includes(command.name()))
      for (const option of [...options(), ...are.limitOptions()]) command.addOption(option);
    command.action(async () => {
      const given: are.Options = command.opts();
      // A search can take hours, so a graph that could not be written is refused before it.
      if (given.graph !== undefined) (await import("../../viz/formats.js")).formatOfFile(given.graph);
      if (searches) (await import("../explorer/node/tuning.js")).tuneFor("search");
      process.exitCode = await (await load())(command.args, given);
    });
  }
  return program;
}

function exitCodeOf(error: unknown): Exit {
  if (error instanceof CommanderError) return error.exitCode === 0 ? Exit.ok : Exit.badInput;
  if (error instanceof InputError) {
    warn(formatDiagnostic(error));
    return Exit.badInput;
  }
  const detail = process.env.FENCELINE_DEBUG && error instanceof Error ? error.stack : String(error);
  warn(
    `fenceline: internal error: ${detail}\nThis is a fault of the tool and no verdict. Set FENCELINE_DEBUG=1 for the stack.`,
  );
  return Exit.fault;
}

process.on("uncaughtException", (error) => process.exit(exitCodeOf(error)));
commandLine()
  .parseAsync()
  .catch((error) => {
    process.exitCode = exitCodeOf(error);
  });
