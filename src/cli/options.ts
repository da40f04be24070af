/** Every option, defined once, and the groups of them that commands share. */
import { InvalidArgumentError, Option } from "commander";
import { defaultLimits, type Limits } from "../syntax/limits.js";

export interface Options {
  readonly target?: string;
  readonly triple?: string;
  readonly mattr?: string;
  readonly mcpu?: string;
  readonly model?: string;
  readonly targetModel?: string;
  readonly conf?: string;
  readonly bell?: string;
  readonly macros?: string;
  readonly I?: string[];
  readonly variant?: string[];
  readonly threads?: string;
  readonly clang?: string;
  readonly rustc?: string;
  readonly reuseHeap?: boolean;
  readonly cflags?: string;
  readonly lowering?: string;
  readonly mix?: string;
  readonly llc?: string;
  readonly O?: string;
  readonly llcFlags?: string;
  readonly cc?: string;
  readonly opt?: string;
  readonly passes?: string;
  readonly timeout?: number;
  readonly asm?: string[];
  readonly against?: string;
  readonly eachFunction?: boolean;
  readonly op?: string;
  readonly regs?: string;
  readonly baseline?: string;
  readonly updateBaseline?: boolean;
  readonly why?: string;
  readonly format?: string;
  readonly seed?: number;
  readonly runs?: number;
  readonly time?: number;
  readonly jobs?: number;
  readonly out?: string;
  readonly exhaustive?: number;
  readonly resume?: boolean;
  readonly queue?: string;
  readonly allowRefused?: boolean;
  readonly port?: number;
  readonly json?: boolean;
  readonly graph?: string;
  readonly patch?: string;
  readonly maxFileSize?: number;
  readonly maxNesting?: number;
  readonly maxThreads?: number;
  readonly maxEvents?: number;
  readonly maxStates?: number;
  readonly unroll?: number;
  /** False after `--no-reductions`. */
  readonly reductions?: boolean;
  readonly without?: string[];
  readonly allProblems?: boolean;
  /** No flag: `run` has one file, whose search may use every job and show its progress. */
  readonly isOneFile?: boolean;
}

const option = (flags: string, description: string): Option => new Option(flags, description);

function whole(flags: string, description: string, least: number, most = Number.MAX_SAFE_INTEGER): Option {
  return option(flags, description).argParser((text) => {
    const value = /^-?\d[\d_]*(e\d+)?$/.test(text) ? Number(text.replaceAll("_", "")) : Number.NaN;
    if (value >= least && value <= most) return value;
    throw new InvalidArgumentError(
      `It must be a whole number ${most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`}.`,
    );
  });
}

const seconds = (flags: string, description: string): Option =>
  option(flags, description).argParser((text) => {
    if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
    throw new InvalidArgumentError("It must be a positive number of seconds.");
  });

const namesParser = (names: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...names.split(",").map((name) => name.trim()),
];

const group = (heading: string, options: Option[]): Option[] =>
  options.map((member) => member.helpGroup(`${heading}:`));

export const machineOptions = (): Option[] =>
  group("Machine", [
    option("--target <name>", "an architecture, such as x86_64, aarch64 or amdgcn"),
    option("--triple <triple>", "the target triple, such as aarch64_be-linux-gnu"),
    option("--mattr <features>", "features to add to the target's own, such as +lse,+rcpc"),
    option("--mcpu <cpu>", "the processor"),
    option(
      "--model <name>",
      "for IR: llvm (default), rc11, c11 or sc; for an assembly test, a variant such as ztso; for run, also a .cat file",
    ),
  ]);

const catOptions = (): Option[] => [
  option("-I <dir>", "a folder to search for a model's files; it may be repeated").argParser(
    (folder, earlier: string[] = []) => [...earlier, folder],
  ),
  option("--variant <names>", "the variants that a .cat model sees as set").argParser(namesParser),
];

export const modelOptions = (): Option[] =>
  group("Model", [
    option("--conf <file>", "herd7's configuration, such as linux-kernel.cfg"),
    option("--bell <file>", "a .bell file, which is read before the model"),
    option("--macros <file>", "a .def file, with the macros of tests in C"),
    ...catOptions(),
  ]);

export const targetModelOptions = (): Option[] =>
  group("Model", [
    option("--target-model <file>", "a .cat file in place of the target's memory model"),
    ...catOptions(),
  ]);

export const inputOptions = (): Option[] =>
  group("Input", [
    option("--threads <functions>", "the functions to run as threads, such as f,g,g (default: P0, P1, ... or main)"),
    option("--clang <path>", "read C or C++ through clang, not the built-in front end"),
    option("--rustc <path>", "read a .rs file through rustc"),
    option("--cflags <flags>", "flags for reading C, C++ or Rust, such as -DNDEBUG"),
  ]);

export const loweringOption = (): Option =>
  option("--lowering <name|file>", "a built-in lowering, or a file of your own (default: the target's standard one)");

/** What a worker may run. */
export const compilerOptions = (): Option[] =>
  group(
    "Lowering",
    loweringOptions().filter(({ long }) => long !== "--lowering"),
  );

export const loweringOptions = (): Option[] =>
  group("Lowering", [
    loweringOption(),
    option("--mix <a,b>", "lower each operation by either of two lowerings or compilers").conflicts([
      "lowering",
      "llc",
      "cc",
      "opt",
    ]),
    option("--llc <path>", "LLVM's code generator, or a script that wraps it").conflicts(["cc", "opt"]),
    option("-O <level>", "llc's optimisation level (default: 2)").choices(["0", "1", "2", "3"]),
    option("--llc-flags <flags>", "more flags for llc"),
    option("--cc <command>", 'a C compiler with its flags, such as "aarch64-linux-gnu-gcc -O2"').conflicts("opt"),
    option("--opt <path>", "LLVM's optimiser: compare IR with IR"),
    option("--passes <passes>", "the passes for --opt (default: default<O2>)"),
    seconds("--timeout <seconds>", "after this long a compiler counts as hung (default: 30)"),
  ]);

export const checkOptions = (): Option[] =>
  group("Lowering", [
    option(
      "--asm <file>",
      "lowered code: assembly, an object file, a listing or hexadecimal bytes; repeat it to link several",
    )
      .argParser((file, earlier: string[] = []) => [...earlier, file])
      .conflicts(["llc", "cc", "opt", "mix"]),
    option("--against <file>", "IR that claims to mean the same, such as an optimiser's output").conflicts([
      "asm",
      "llc",
      "cc",
      "opt",
      "mix",
      "lowering",
    ]),
    option("--each-function", "check each one-operation function of a file with no threads"),
    option("--op <operation>", 'check one sequence given by --asm, such as "atomicrmw xchg acquire i32"'),
    option(
      "--regs <roles>",
      "the registers of --op, such as address=x17,value=w2,result=w0,scratch=w16; an address may be rcx+rbx",
    ),
  ]);

export const searchOptions = (): Option[] =>
  group("Search", [
    whole("--seed <n>", "the seed of the generator (default: random)", -(2 ** 31), 2 ** 53 - 2),
    whole("--runs <n>", "stop after this many distinct programs", 1),
    seconds("--time <seconds>", "stop after this long"),
  ]);

export const jobsOption = (): Option => whole("--jobs <n>", "worker threads (default: 1)", 1, 256);
export const queueOption = (): Option =>
  option("--queue <url>", "a Redis server that carries work to `fenceline worker`, such as redis://localhost:6379");

export const campaignOptions = (): Option[] =>
  group("Search", [
    whole("--exhaustive <n>", "check every cycle shape of up to n memory events, in place of random programs", 4, 8),
    jobsOption(),
    queueOption(),
    option("--out <dir>", "where findings and the campaign's state go (default: fenceline-findings)"),
    option("--resume", "go on with the campaign in --out"),
    option("--allow-refused", "exit with 0 although programs were refused or a compiler crashed"),
  ]);

export const qualifyOptions = (): Option[] => [
  ...group("Machine", [
    option(
      "--target <names>",
      "the targets, parted by commas; it may be repeated (default: all that the compiler has)",
    ).argParser((names, earlier: string | undefined) => (earlier ? `${earlier},${names}` : names)),
  ]),
  ...machineOptions().slice(1),
  ...loweringOptions().filter(({ long }) => !["--mix", "--opt", "--passes"].includes(long ?? "")),
  ...group("Search", [
    seconds("--time <seconds>", "for all of it (default: the whole matrix, and 15 s of random search for each target)"),
    whole("--seed <n>", "the seed of the random search (default: 1)", -(2 ** 31), 2 ** 53 - 2),
    whole("--jobs <n>", "worker processes (default: one for each core)", 1, 256),
    queueOption(),
    option("--out <dir>", "where findings and the state go (default: fenceline-findings)"),
    option("--resume", "go on with the qualification in --out; give the other options again"),
    option("--allow-refused", "exit with 0 although some cells were refused"),
  ]),
];

export const baselineOptions = (): Option[] =>
  group("Output", [
    option("--baseline <file>", "known findings, which do not fail; a file that does not exist yet records this run's"),
    option("--update-baseline", "add this run's findings to the baseline"),
  ]);

export const jsonOption = (): Option =>
  option("--json", "one JSON object a line, and nothing else, on standard output").helpGroup("Output:");
export const graphOption = (): Option =>
  option("--graph <file>", "export a graph as .html, .svg, .dot or .json").helpGroup("Output:");
export const patchOption = (): Option =>
  option("--patch <file>", "write the changes to a program there, as a unified diff").helpGroup("Output:");
export const whyOption = (): Option =>
  option("--why <outcome>", 'show a run that ends so, or the rule that forbids it: "P0_r0=0 /\\ P1_r0=0"');
export const formatOption = (): Option =>
  option("--format <format>", "asm (default), or litmus for a test that herd7 accepts").choices(["asm", "litmus"]);
export const operationOption = (): Option =>
  option("--op <operation>", 'one operation in place of a file, such as "store seq_cst i32"').conflicts([
    "asm",
    "format",
  ]);
export const portOption = (): Option => whole("--port <n>", "the loopback port (default: any free one)", 0, 65535);

export const reuseHeapOption = (): Option =>
  option("--reuse-heap", "let malloc return a block that has been freed, which shows ABA").helpGroup("Search:");
export const compiledOption = (): Option =>
  option("--cc <command>", "run what this compiler makes of the file, on the target's machine alone")
    .conflicts(["clang", "rustc", "model", "reuseHeap"])
    .helpGroup("Input:");
export const allProblemsOption = (): Option =>
  option("--all-problems", "go on to the end, however early a problem is found").helpGroup("Search:");

export const reductionOptions = (): Option[] =>
  group("Search", [
    option("--no-reductions", "use the reference explorer, which takes no shortcut and is slow"),
    option("--without <reductions>", "turn off single shortcuts, such as spins,retries")
      .argParser(namesParser)
      .conflicts("reductions"),
  ]);

export const limitOptions = (): Option[] =>
  group("Limits", [
    whole("--max-file-size <bytes>", `bytes in an input (default: ${defaultLimits.fileSize})`, 1),
    whole("--max-nesting <n>", `depth of brackets and blocks (default: ${defaultLimits.nesting})`, 1, 1000),
    whole("--max-threads <n>", `threads (default: ${defaultLimits.threads})`, 1, 128),
    whole("--max-events <n>", `shared accesses of one thread (default: ${defaultLimits.events})`, 1, 2000),
    whole(
      "--unroll <n>",
      `turns of a loop that is no spin or retry (default: ${defaultLimits.unroll}; in a litmus test, 2)`,
      0,
    ),
    whole("--max-states <n>", `states of one program's search (default: ${defaultLimits.states})`, 1),
  ]);

export function limitsOf(options: Options): Limits {
  return {
    fileSize: options.maxFileSize ?? defaultLimits.fileSize,
    nesting: options.maxNesting ?? defaultLimits.nesting,
    threads: options.maxThreads ?? defaultLimits.threads,
    events: options.maxEvents ?? defaultLimits.events,
    unroll: options.unroll ?? defaultLimits.unroll,
    states: options.maxStates ?? defaultLimits.states,
    ...(options.reductions === false && { noReductions: true }),
    ...(options.without && { without: options.without }),
  };
}
