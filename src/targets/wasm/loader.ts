/** From llc's WebAssembly assembly to something that runs. A function is decoded when it is first entered. */
import { Annotation } from "../../semantics/program/event.js";
import { Image, instructionAt, stackTop, threadPointer } from "../../semantics/program/image.js";
import type { Platform, Runnable } from "../../semantics/program/thread.js";
import { resize } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import { type AssemblySyntax, assemble } from "../../syntax/assembly/assembler.js";
import { parseExpression } from "../../syntax/assembly/expression.js";
import type { CodeLine, ObjectFile } from "../../syntax/assembly/object-file.js";
import { quoted, readStatements, unquoted } from "../../syntax/assembly/statements.js";
import { InputError, type SourceText } from "../../syntax/diagnostic.js";
import type { Loaded, LoadRequest } from "../contract/target.js";
import type { Run } from "../loader/decoder.js";
import { Link } from "../loader/link.js";
import { reloaded } from "../reloading.js";
import { threadStarts } from "../thread-starts.js";
import { decodeFunction, type Receiver, type Surroundings } from "./decoder.js";
import { type FunctionType, functionTypeOf, globalRegisters, setParameters } from "./frames.js";
import { wasmMemory } from "./machine.js";

const syntax: AssemblySyntax = {
  comment: "#",
  wordBytes: 4,
  instructions: /^\.(?:functype|local)\s/,
  harmless: /^\.(?:functype|globaltype|tabletype|import_module|import_name|export_name)\s/,
};

const zero = constant(32, 0);
const startsFunction = (line: CodeLine | undefined): line is CodeLine => line?.text.startsWith(".functype") ?? false;

class Module {
  readonly link: Link;
  readonly code: Runnable[] = [];
  readonly labels = new Map<string, number>();
  private readonly lines: CodeLine[] = [];
  private readonly runs: Run[] = [];
  private readonly receivers = new Map<number, Receiver>();

  constructor(request: LoadRequest) {
    const { sources, hardware } = request;
    const files = sources.map((source) => assemble(readStatements(source, syntax), syntax));
    this.link = new Link(files, new Image(false, hardware.target.memory), {
      pointerBytes: 4,
      relocations: { tlsrel: (offset) => offset },
      externals: request.externals.filter(({ name }) => !files.some((file) => file.symbols.get(name)?.definition)),
      hasOffsetTable: false,
      undefinedSymbol: () => undefined,
    });
    for (const [index, file] of files.entries()) {
      const surroundings = this.surroundingsOf(file, sources[index]);
      for (const line of file.sections.flatMap((section) => section.code)) this.add(line, surroundings);
    }
    for (const [name, { address }] of this.link.image.symbols) {
      if (startsFunction(this.lines[instructionAt(address)])) this.labels.set(name, instructionAt(address));
    }
  }

  typeAt(entry: number): FunctionType | undefined {
    const line = this.lines[entry];
    try {
      return startsFunction(line) ? functionTypeOf(line.text) : undefined;
    } catch (error) {
      throw error instanceof InputError ? error.at(line.span) : error;
    }
  }

  private add(line: CodeLine, surroundings: Surroundings): void {
    const index = this.lines.push(line) - 1;
    this.code.push({
      run: (thread) => (this.runs[index] ?? this.decode(index, surroundings))(thread),
      text: () => line.written.replace(/\s+/g, " "),
      span: line.span,
      debug: line.debug,
      loopHead: /^loop\b/i.test(line.text),
    });
  }

  private decode(entry: number, surroundings: Surroundings): Run {
    const { lines } = this;
    let end = entry + 1;
    for (; !/^end_function$/i.test(lines[end].text); end++) {
      if (lines[end].kind !== "instruction" || startsFunction(lines[end])) {
        throw new InputError(lines[entry].span, "this function has no end_function");
      }
    }
    for (const [i, run] of decodeFunction(lines.slice(entry, end + 1), entry, surroundings).entries())
      this.runs[entry + i] = run;
    return this.runs[entry];
  }

  private surroundingsOf(file: ObjectFile, { text }: SourceText): Surroundings {
    const { link } = this;
    let declared: Map<string, string> | undefined;
    return {
      evaluate: (expression) => link.evaluate(file, parseExpression(expression), 0, link.image),
      entryOf(name) {
        const address = link.lookUp(file, name);
        return address === undefined ? undefined : instructionAt(Number(address));
      },
      declaredType: (name) => {
        declared ??= new Map(
          [...text.matchAll(/\.functype[ \t]+("[^"\n]*"|[^\s(]+)(.*)/g)].map(([, key, type]) => [unquoted(key), type]),
        );
        const type = declared.get(name);
        if (type === undefined) throw new InputError(undefined, `no .functype declares ${quoted(name)}`);
        return functionTypeOf(type);
      },
      typeAt: (entry) => this.typeAt(entry),
      receivers: this.receivers,
    };
  }
}

export function wasmLoader(): (request: LoadRequest) => Loaded {
  const moduleFor = reloaded((request) => new Module(request));
  return (request) => instantiate(moduleFor(request), request);
}

function instantiate(module: Module, request: LoadRequest): Loaded {
  const { code, labels, link } = module;
  const enter: Platform["enter"] = (thread, entry, values) => {
    const type = module.typeAt(entry) ?? thread.trap("it starts in something that is no function");
    thread.set(globalRegisters.__stack_pointer, constant(32, stackTop(thread.index)));
    thread.set(globalRegisters.__tls_base, constant(32, threadPointer(thread.index)));
    setParameters(
      thread,
      type.parameters.map((bits, i) => resize(values[i] ?? zero, bits)),
    );
    thread.jump(entry);
  };
  return {
    code,
    labels,
    image: link.image.copy(),
    threads: threadStarts(request, labels, enter, "a function starts with its label and a .functype"),
    platform: { pointerBits: 32, access: () => ({ read: Annotation.atomic, write: Annotation.atomic }), enter },
    memorySystem: wasmMemory,
    initialRegister: () => zero,
    placement: request.placement,
  };
}
