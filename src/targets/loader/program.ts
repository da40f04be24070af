/** Makes linked files into code that runs: instructions that decode themselves, and calls that leave the files. */

import { codeAddress, instructionAt, threadPointer } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import type { Routine } from "../../semantics/runtime/routine.js";
import { findRoutine } from "../../semantics/runtime/routines.js";
import { add } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import { firstSymbol } from "../../syntax/assembly/expression.js";
import { type CodeLine, type ObjectFile, outerName, type Section } from "../../syntax/assembly/object-file.js";
import { quoted } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { formOfStatement, knownForms } from "../../syntax/listing/other-forms.js";
import type { Architecture } from "./architecture.js";
import { callRoutine } from "./convention.js";
import type { Processor, Run } from "./decoder.js";
import type { Link } from "./link.js";
import { loopHeads } from "./loop-heads.js";
import { type Scope, type ScopedInstruction, spanned } from "./symbols.js";

/** There is one module, so an entry of the offset table needs to hold only a thread-local's offset. */
const threadLocalAddress: Routine = {
  parameters: ["word"],
  result: "word",
  run: (thread, [entry]) =>
    add(thread.read(entry, entry.width / 8), constant(entry.width, threadPointer(thread.index))),
};

const routineNamed = (name: string): Routine | undefined =>
  /^___?tls_get_addr$/.test(name) ? threadLocalAddress : findRoutine(name);

/** Functions that no file defines have addresses below the code. */
export class OutsideFunctions {
  private static readonly first = 0x0010_0000;
  private readonly names: string[] = [];
  private readonly addresses = new Map<string, number>();

  addressOf(name: string): number {
    const address = this.addresses.get(name) ?? OutsideFunctions.first + 4 * (this.names.push(name) - 1);
    this.addresses.set(name, address);
    return address;
  }

  /** Only a modelled or a declared function can have its address taken: any other name may be a variable's. */
  symbol(name: string, declared: readonly string[] = []): bigint | undefined {
    return routineNamed(name) || declared.includes(name) ? BigInt(this.addressOf(name)) : undefined;
  }

  nameAt(address: number): string | undefined {
    return address < codeAddress(0) ? this.names[(address - OutsideFunctions.first) / 4] : undefined;
  }
}

export interface Program {
  readonly code: readonly ScopedInstruction[];
  readonly labels: ReadonlyMap<string, number>;
  readonly entryAt: Scope["entryAt"];
}

export interface Machine {
  readonly architecture: Architecture;
  readonly processor: Processor;
  readonly decoder: (mode: string) => (text: string) => Run;
}

/** In POWER's ELFv1 a function's symbol names a descriptor in `.opd`, whose first word is the address of its code. */
function descriptorsOf(link: Link): Map<number, number> {
  const descriptors = new Map<number, number>();
  for (const file of link.files) {
    if (!file.sections.some(({ name }) => name === ".opd")) continue;
    for (const [name, { definition }] of file.symbols) {
      if (definition?.kind !== "data" || definition.section.name !== ".opd") continue;
      const address = Number(link.lookUp(file, name));
      descriptors.set(address, Number(link.image.load(address, 8)));
    }
  }
  return descriptors;
}

function instructionOf(line: CodeLine, scope: Scope, loopHead: boolean, machine: Machine): ScopedInstruction {
  const { kind, span, debug } = line;
  let decoded: Run | undefined;
  const run = (thread: Thread): void => {
    if (!decoded) {
      if (line.refusal) throw line.refusal.at(span);
      if (kind === "end") thread.trap("control runs off the end of a function");
      if (kind === "data") {
        throw new InputError(span, "control goes on from here into something that is no instruction", {
          help: "end the function with a return, and write instructions as mnemonics, not as bytes",
        });
      }
      try {
        decoded = machine.decoder(line.mode)(line.text);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        const form = formOfStatement(line.written);
        throw form
          ? new InputError(span, `this looks like ${form}, not an instruction`, { help: knownForms })
          : error.at(span);
      }
    }
    decoded(thread);
  };
  return { run, text: () => line.written.replace(/\s+/g, " "), span, debug, loopHead, scope };
}

export function programOf(link: Link, outside: OutsideFunctions, machine: Machine): Program {
  const { architecture, processor } = machine;
  const descriptors = descriptorsOf(link);
  const entryAt = (address: number): number => descriptors.get(address) ?? address;
  const callOutside: Scope["callOutside"] = (thread, address, isTailCall) => {
    const name = outside.nameAt(address);
    if (name === undefined) return false;
    const routine = routineNamed(name);
    if (!routine) throw spanned(thread, notModelled(`${quoted(name)}, which the assembly does not define,`));
    const convention = architecture.convention(processor, name);
    const isSoft = processor.floatBits === 0 && !convention.floats?.isDetected;
    callRoutine(thread, isSoft ? { ...convention, floats: undefined } : convention, routine, isTailCall);
    return true;
  };
  const scopeOf = (file: ObjectFile, section: Section): Scope => {
    const destination = (name: string): number =>
      Number(link.destination(file, name) ?? outside.addressOf(outerName(file, name)));
    return {
      evaluate: (thread, expression) =>
        link.evaluate(file, expression, codeAddress(thread.pc), thread.executable.image),
      destination,
      entryAt,
      callOutside,
      inlineTable: (instruction, entry) => {
        const next = instruction + 1 - (link.firstInstruction.get(section) ?? 0);
        const first = section.code[next]?.firstDatum ?? section.code[next + 1]?.firstDatum;
        const datum = first === undefined ? undefined : section.data[first + entry];
        const name = datum && firstSymbol(datum.value);
        return name === undefined ? undefined : destination(name);
      },
    };
  };

  const code: ScopedInstruction[] = [];
  for (const file of link.files) {
    const heads = loopHeads(link, file, architecture.calls);
    for (const section of file.sections) {
      if (section.code.length === 0) continue;
      const scope = scopeOf(file, section);
      for (const line of section.code) code.push(instructionOf(line, scope, heads.has(code.length), machine));
    }
  }
  const labels = new Map<string, number>();
  for (const [name, { address }] of link.image.symbols) {
    const index = instructionAt(entryAt(address));
    if (code[index]) labels.set(name, index);
  }
  return { code, labels, entryAt };
}
