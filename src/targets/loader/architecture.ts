/** What a CPU architecture tells the shared loader. */

import type { MemorySystem } from "../../semantics/program/machine.js";
import type { Platform } from "../../semantics/program/thread.js";
import type { AssemblySyntax } from "../../syntax/assembly/assembler.js";
import type { Statement } from "../../syntax/assembly/statements.js";
import type { RegisterFile } from "../contract/registers.js";
import type { CallingConvention } from "./convention.js";
import type { Processor, Run } from "./decoder.js";
import type { DumpSyntax } from "./dump-syntax.js";
import type { Relocations } from "./link.js";

export interface Architecture {
  readonly syntax: AssemblySyntax;
  /** The mode of a file before any directive chooses one. */
  readonly initialMode?: (text: string, triple: string) => string;
  /** What its assembler does to a file's statements before the common one reads them. */
  readonly rewrite?: (statements: readonly Statement[], isDump: boolean) => readonly Statement[];
  readonly relocations: Relocations;
  /** Absent where only assembly is read. */
  readonly dump?: DumpSyntax;
  /** Matches the instructions that call, and so start no loop. */
  readonly calls: RegExp;
  readonly decode: (text: string, processor: Processor) => Run;
  readonly registerBits: (register: number, processor: Processor) => number;
  /** For sequences whose operands are in named registers. */
  readonly registers?: (processor: Processor) => RegisterFile;
  readonly convention: (processor: Processor, callee: string) => CallingConvention;
  /** Assembly for the run-time library's functions that a file uses, where their instructions matter. */
  readonly helpers?: (text: string, processor: Processor) => string;
  readonly libraryAccess: Platform["access"];
  readonly memorySystem: (features: ReadonlySet<string>) => MemorySystem;
  readonly implies: (cpuOrFeature: string) => readonly string[];
  /** The features that a directive such as `.arch` names. */
  readonly featuresOf?: (directive: string) => readonly string[];
}
