/** The one loader of every CPU target: from assembly text to something that runs. */

import { codeAddress, Image, instructionAt } from "../../semantics/program/image.js";
import type { Platform } from "../../semantics/program/thread.js";
import { garbage, type Value } from "../../semantics/values/value.js";
import type { ObjectFile } from "../../syntax/assembly/object-file.js";
import { InputError, type SourceText } from "../../syntax/diagnostic.js";
import type { Hardware, Loaded, LoadRequest, Target } from "../contract/target.js";
import { isWorthKeeping } from "../reloading.js";
import { threadStarts } from "../thread-starts.js";
import type { Architecture } from "./architecture.js";
import { enterFunction } from "./convention.js";
import { cachedDecoder, processorOf, type Run } from "./decoder.js";
import { readFile } from "./files.js";
import { Link } from "./link.js";
import { type Machine, OutsideFunctions, type Program, programOf } from "./program.js";
import { keptRegisters, withSequence } from "./sequence.js";

/** Variables of the C library that compiled code reads. Their contents do not matter. */
const libraryVariables = ["__stack_chk_guard", "stdout", "stderr"];

interface Linked extends Program {
  readonly files: readonly ObjectFile[];
  readonly machine: Machine;
  /** The external variables that were given memory. */
  readonly externals: string;
  readonly link: Link;
  readonly valueless: readonly string[];
}

function memoised<K, V>(make: (key: K) => V): (key: K) => V {
  const made = new Map<K, V>();
  return (key) => {
    const value = made.get(key) ?? make(key);
    made.set(key, value);
    return value;
  };
}

class Loader {
  private readonly machines = new Map<string, Machine>();
  private readonly latest = new WeakMap<SourceText, { readonly request: LoadRequest; readonly linked: Linked }>();
  private readonly assembled = new WeakMap<SourceText, { readonly triple: string; readonly file: ObjectFile }>();
  private readonly garbage = memoised(garbage);

  constructor(private readonly architecture: Architecture) {}

  load(request: LoadRequest): Loaded & Pick<ObjectFile, "valueless"> {
    const { architecture } = this;
    const { code, labels, entryAt, link, machine, valueless } = this.linked(request);
    const { processor } = machine;
    const convention = architecture.convention(processor, "");
    const enter: Platform["enter"] = (thread, entry, values) => {
      enterFunction(thread, convention, values);
      convention.prepare?.(thread, codeAddress(entry), link.table.address);
      thread.jump(entry);
    };
    return {
      code,
      labels,
      // Whoever loads a program may change its image, so each load has its own.
      image: link.image.copy(),
      threads: threadStarts(
        request,
        labels,
        enter,
        undefined,
        link.constructors().map((address) => instructionAt(entryAt(address))),
      ),
      platform: {
        pointerBits: processor.bits,
        access: architecture.libraryAccess,
        enter,
        entryAt: (pointer) => instructionAt(entryAt(pointer)),
      },
      memorySystem: architecture.memorySystem(processor.features),
      initialRegister: (register): Value => this.garbage(architecture.registerBits(register, processor)),
      placement: request.placement,
      valueless,
    };
  }

  private machine(hardware: Hardware, extra: readonly string[] = []): Machine {
    const key = extra.length === 0 ? hardware.key : [hardware.key, ...new Set(extra)].join();
    const known = this.machines.get(key);
    if (known) return known;
    const { architecture } = this;
    const named = new Set(extra);
    for (const feature of named) for (const implied of architecture.implies(feature)) named.add(implied);
    const features = new Set([...hardware.features, ...named]);
    const processor = { ...processorOf(hardware), features };
    const machine = {
      architecture,
      processor,
      decoder: memoised((mode: string): ((text: string) => Run) =>
        cachedDecoder(architecture.decode, { ...processor, mode }),
      ),
    };
    this.machines.set(key, machine);
    return machine;
  }

  private files(request: LoadRequest): ObjectFile[] {
    const { sources, hardware } = request;
    const read = (source: SourceText): ObjectFile => readFile(source, request, this.architecture);
    const files = sources.map((source) => {
      const known = this.assembled.get(source);
      const file = known?.triple === hardware.triple ? known.file : read(source);
      if (isWorthKeeping([source])) this.assembled.set(source, { triple: hardware.triple, file });
      return file;
    });
    const text = this.architecture.helpers?.(
      sources.map((source) => source.text).join("\n"),
      this.machine(hardware).processor,
    );
    return text ? [...files, read({ file: "<run-time library>", text })] : files;
  }

  private linked(request: LoadRequest): Linked {
    const { architecture } = this;
    const { sources, hardware } = request;
    const latest = this.latest.get(sources[0]);
    const isSame =
      latest?.request.sources.length === sources.length &&
      latest.request.sources.every((source, i) => source === sources[i]) &&
      this.machine(latest.request.hardware) === this.machine(hardware);
    const files = isSame ? latest.linked.files : this.files(request);
    const isUndefined = ({ name }: { name: string }): boolean =>
      !files.some((file) => file.symbols.get((file.prefix ?? "") + name)?.definition);
    const unshown = files.some(({ leavesOut }) => leavesOut)
      ? (request.variables?.() ?? []).filter(
          (found) => isUndefined(found) && files.some(({ leavesOut }) => leavesOut?.(found.name)),
        )
      : [];
    const externals = [...request.externals.filter(isUndefined), ...unshown];
    const key = externals.length === 0 ? "" : JSON.stringify(externals);
    if (isSame && latest.linked.externals === key) return latest.linked;

    const machine = this.machine(
      hardware,
      files.flatMap((file) => file.machineDirectives.flatMap((text) => architecture.featuresOf?.(text) ?? [])),
    );
    const variables = libraryVariables.filter((name) => sources.some(({ text }) => text.includes(name)));
    const outside = new OutsideFunctions();
    const link = new Link(files, new Image(hardware.layout.bigEndian), {
      pointerBytes: hardware.layout.pointerBytes,
      relocations: architecture.relocations,
      externals: [...variables.map((name) => ({ name, size: 8 })).filter(isUndefined), ...externals],
      hasOffsetTable: sources.some(({ text }) => /got|tls|toc|_offset_table_|_gp|\.cpload/i.test(text)),
      undefinedSymbol: (name) => outside.symbol(name, request.declaredFunctions?.()),
    });
    const valueless = [...files.flatMap((file) => file.valueless ?? []), ...unshown.map(({ name }) => name)];
    const linked = { files, machine, externals: key, link, valueless, ...programOf(link, outside, machine) };
    if (isWorthKeeping(sources)) this.latest.set(sources[0], { request, linked });
    return linked;
  }
}

function hasInstruction({ decode, initialMode }: Architecture, text: string, hardware: Hardware): boolean {
  try {
    decode(text, { ...processorOf(hardware), mode: initialMode?.(text, hardware.triple) ?? "" });
    return true;
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

/** What a CPU target gets from its architecture. */
export function cpuTarget(
  architecture: Architecture,
): Pick<Target, "implies" | "load" | "sequences" | "machineCode" | "hasInstruction"> {
  const { implies, registers } = architecture;
  return {
    implies,
    load: loaderFor(architecture),
    machineCode: architecture.dump?.machineCode,
    hasInstruction: (text, hardware) => hasInstruction(architecture, text, hardware),
    sequences: registers && {
      registers: (hardware) => registers(processorOf(hardware)),
      kept: (hardware) =>
        keptRegisters(registers(processorOf(hardware)), architecture.convention(processorOf(hardware), "")),
      run: (executable, name, roles, hardware) => withSequence(executable, name, roles, hardware, architecture),
    },
  };
}

export function loaderFor(architecture: Architecture): (request: LoadRequest) => Loaded {
  const loader = new Loader(architecture);
  return (request) => loader.load(request);
}
