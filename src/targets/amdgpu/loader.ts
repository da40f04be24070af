/** AMDGPU assembly through the shared loader, and how functions and kernels start. */

import { stackTop } from "../../semantics/program/image.js";
import type { Platform, Runnable, Thread } from "../../semantics/program/thread.js";
import { arithmeticHelper } from "../../semantics/runtime/arithmetic.js";
import { extract, zext } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { quoted } from "../../syntax/assembly/statements.js";
import { notModelled, type SourceText } from "../../syntax/diagnostic.js";
import { alignUp } from "../../syntax/layout.js";
import type { Loaded, LoadRequest } from "../contract/target.js";
import type { Architecture } from "../loader/architecture.js";
import { type CallingConvention, range } from "../loader/convention.js";
import { loaderFor } from "../loader/loader.js";
import { isWorthKeeping, kept } from "../reloading.js";
import { privateBuffer } from "./addresses.js";
import { clearCounters } from "./counters.js";
import { decode } from "./decoder.js";
import { gpuMemory } from "./machine.js";
import { apertures } from "./operands.js";
import { chipOf, implies } from "./processors.js";
import { exec, isLaneMask, m0, scalar } from "./registers.js";

const word = (value: bigint | number): Value => constant(32, value);

function setPair(thread: Thread, register: number, value: number): void {
  thread.set(register, word(value));
  thread.set(register + 1, word(0));
}

/** Bytes for the structures that a dispatch provides, above the private memory of a thread. */
const queueDescriptor = (thread: Thread): number => stackTop(thread.index);
const argumentBlock = (thread: Thread): number => stackTop(thread.index) + 0x100;

const convention: CallingConvention = {
  wordBits: 32,
  arguments: range(0, 30),
  results: [0, 1],
  stackPointer: scalar(32),
  link: scalar(30),
  // There is none: this is a register that no instruction can name.
  threadPointer: scalar(125),
  callerSaved: [],
  prepare(thread) {
    clearCounters(thread);
    setPair(thread, exec, 1);
    for (const register of [m0, scalar(31), scalar(32), scalar(33), 31]) thread.set(register, word(0));
    thread.set(scalar(3), word(privateBuffer));
    // Before GFX9 the apertures are read from the dispatch queue, or from the implicit arguments.
    for (const register of [scalar(6), scalar(8)]) setPair(thread, register, queueDescriptor(thread));
  },
};

const architecture: Architecture = {
  syntax: {
    comment: ";",
    wordBytes: 4,
    harmless: /^\.(?:amdgcn_target|amd_amdgpu_isa|amdgpu_hsa_kernel|amdhsa_\w+|end_amdhsa_kernel|amdgpu_lds)\b/,
  },
  relocations: { got: (value, { entry }) => entry(value) },
  calls: /^s_swappc/i,
  decode,
  registerBits: () => 32,
  convention(_, callee) {
    if (callee && !arithmeticHelper(callee)) throw notModelled(`a call of ${quoted(callee)} on a GPU`);
    return convention;
  },
  libraryAccess: () => ({}),
  memorySystem: (features) => gpuMemory(chipOf(features)),
  implies,
};

/** Metadata in other languages, and the counts of resources, whose expressions only AMDGPU's assembler knows. */
const unreadable =
  /^[ \t]*\.(?:(amdgpu_metadata|amd_amdgpu_hsa_metadata|amdgpu_pal_metadata|amd_kernel_code_t)\b[\s\S]*?(?:\.end_\1|$(?![\s\S]))|set[ \t]+[^\s,]+\.(?:max_)?(?:num|private_seg|uses|has)\w*,.*)/gm;

/** Before LLVM 17 a section's flags are words. Its name says the same. */
const sunFlags = /(?:,#(?:alloc|write|execinstr))+/g;

/** Without HSA, such counts go into the words of a section of their own. */
const resourceWords = /^[ \t]*\.long[ \t].*\.(?:num_[vsa]gpr|numbered_sgpr|private_seg_size|uses_\w+|has_\w+).*/gm;

const blank = (block: string): string => block.replace(/.+/g, "");

const withoutMetadata = (source: SourceText): SourceText => ({
  ...source,
  text: source.text.replace(unreadable, blank).replace(resourceWords, "").replace(sunFlags, ""),
});

/** The user SGPRs before the address of the arguments, and their sizes. */
const earlierRegisters = { private_segment_buffer: 4, dispatch_ptr: 2, queue_ptr: 2 };

/** For a kernel, the register with the address of its arguments. A function that ends the wavefront is a kernel. */
function argumentRegister({ code, labels }: Loaded, sources: readonly SourceText[], entry: number): number | undefined {
  let firstBase: number | undefined;
  /** For a pair that has been written, the pair whose first value it holds, if any. */
  const origins = new Map<string, string | undefined>();
  const originOf = (pair: string): string | undefined => (origins.has(pair) ? origins.get(pair) : pair);
  let isKernel = false;
  for (let index = entry; code[index]?.text() && !isKernel; index++) {
    const text = code[index].text();
    if (/^s_setpc_b64/i.test(text)) return undefined;
    const base = /^s_load_\w+ [^,]+, s\[(\d+):/i.exec(text)?.[1];
    if (base && originOf(base)) firstBase ??= Number(originOf(base));
    const [, to, from] = /^s_(?:mov|getpc)_b64 s\[(\d+):\d+\](?:, s\[(\d+):)?/i.exec(text) ?? [];
    if (to) origins.set(to, from && originOf(from));
    isKernel = /^s_endpgm/i.test(text);
  }
  if (!isKernel) return undefined;
  const heads = [...labels].filter(([, index]) => index === entry).map(([name]) => `.amdhsa_kernel ${name}\n`);
  for (const { text } of sources) {
    const start = Math.max(...heads.map((head) => text.indexOf(head)));
    if (start < 0) continue;
    const descriptor = text.slice(start, text.indexOf(".end_amdhsa_kernel", start));
    return Object.entries(earlierRegisters).reduce(
      (sum, [name, size]) => sum + (descriptor.includes(`_user_sgpr_${name} 1`) ? size : 0),
      0,
    );
  }
  // Without a descriptor the assembly does not say, but a kernel loads its arguments before anything else.
  return firstBase ?? 0;
}

/**
 * llc often enters a retry loop with its opening load still outstanding. Each turn passes the waits at the loop's top,
 * so the turns are compared just after those, where the first looks like the rest.
 */
function withHeadsAfterWaits(original: readonly Runnable[]): readonly Runnable[] {
  const code = [...original];
  for (const [head, { loopHead }] of original.entries()) {
    let after = head;
    for (let index = head; loopHead && /^(v_|s_(?!c?branch|\w+pc|endpgm))/i.test(code[index].text()); index++) {
      if (/^s_wait(?!_alu)/i.test(code[index].text())) after = index + 1;
    }
    if (after === head) continue;
    code[head] = { ...code[head], loopHead: false };
    code[after] = { ...code[after], loopHead: true };
  }
  return code;
}

export function amdgpuLoader(): (request: LoadRequest) => Loaded {
  const [load, readable, rotated] = [loaderFor(architecture), kept(withoutMetadata), kept(withHeadsAfterWaits)];
  return (given) => {
    const sources = given.sources.map((source) => readable(source, isWorthKeeping([source])));
    const request = { ...given, sources };
    const loaded = load(request);
    return withEntries({ ...loaded, code: rotated(loaded.code, isWorthKeeping(sources)) }, request);
  };
}

function withEntries(loaded: Loaded, request: LoadRequest): Loaded {
  const { sources } = request;
  const { generation } = chipOf(request.hardware.features);
  const kernels = new Map<number, number | undefined>();

  /** Each value has the width of its parameter. */
  const enter: Platform["enter"] = (thread, entry, values) => {
    if (!kernels.has(entry)) kernels.set(entry, argumentRegister(loaded, sources, entry));
    const register = kernels.get(entry);
    const wordsOf = (value: Value): Value[] =>
      range(0, Math.ceil(value.width / 32) - 1).map((index) =>
        extract(zext(value, alignUp(value.width, 32)), 32 * index, 32),
      );
    loaded.platform.enter(thread, entry, register === undefined ? values.flatMap(wordsOf) : []);
    if (generation < 9) writeApertures(thread, queueDescriptor(thread), [...inQueue, ...inImplicitArguments]);
    if (register === undefined) return;
    setPair(thread, scalar(register), argumentBlock(thread));
    // The identifiers of the work-item.
    for (const identifier of [0, 1, 2]) thread.set(identifier, word(0));
    const { triple } = request.hardware;
    if (triple.includes("amdpal") && register !== 0) provideInformationTable(thread);
    // With no operating system, the sizes of the grid come first.
    let offset = /amdhsa|amdpal|mesa3d/.test(triple) ? 0 : 36;
    const start = offset;
    for (const value of values) {
      const size = Math.ceil(value.width / 8);
      offset = start + alignUp(offset - start, size);
      thread.write(constant(64, argumentBlock(thread) + offset), zext(value, 8 * size));
      offset += size;
    }
    const implicit = start + alignUp(offset - start, triple.includes("amdhsa") ? 8 : 4);
    if (generation < 9) writeApertures(thread, argumentBlock(thread) + implicit, inImplicitArguments);
  };
  return {
    ...loaded,
    threads: loaded.threads.map(({ name }) => ({
      name,
      start: (thread) => enter(thread, loaded.labels.get(name) ?? -1, []),
    })),
    platform: { ...loaded.platform, enter },
    initialRegister: (register) => (isLaneMask(register) ? constant(64, 0) : loaded.initialRegister(register)),
  };
}

/** The offset of an aperture in a structure, and its high half. */
type Field = readonly [offset: number, high: bigint];

/** In `amd_queue_t`. */
const inQueue: readonly Field[] = [
  [0x40, apertures.shared],
  [0x44, apertures.private],
];
/** As code object 5 has them. */
const inImplicitArguments: readonly Field[] = [
  [0xc0, apertures.private],
  [0xc4, apertures.shared],
];

function writeApertures(thread: Thread, structure: number, fields: readonly Field[]): void {
  for (const [offset, high] of fields) thread.write(constant(64, structure + offset), word(high));
}

/** Under PAL, `s0` points to a table that starts with the descriptor of private memory. */
function provideInformationTable(thread: Thread): void {
  thread.set(scalar(0), word(queueDescriptor(thread)));
  for (const [index, value] of [0n, privateBuffer << 32n].entries())
    thread.write(constant(64, queueDescriptor(thread) + 8 * index), constant(64, value));
}
