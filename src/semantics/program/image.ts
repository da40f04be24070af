/** A program's memory before it runs: where things are, and what they hold. */

import { InputError } from "../../syntax/diagnostic.js";
import { alignUp } from "../../syntax/layout.js";
import { type OpenBits, openBits, union } from "../values/undefined.js";

/**
 * The address plan of every machine. All of it lies below 2^31, so an address survives any truncation to 32 bits
 * and any extension. The globals start at a number that no program is likely to compute by chance.
 */
export const Plan = {
  code: 0x0040_0000,
  /** Instructions are this far apart, whatever their real size. */
  instructionSize: 4,
  /** The return address of a thread's function. */
  exit: 0x003f_fff0,
  /** Words in which the thread library keeps what it knows of an address. */
  library: 0x1000_0000,
  globals: 0x2ea5_0000,
  /** A GPU's workgroups have `workgroupSize` bytes each. */
  workgroups: 0x4000_0000,
  workgroupSize: 0x1_0000,
  /** From here up each thread has `threadSize` bytes: its heap, its thread-locals and its stack. */
  threads: 0x5000_0000,
  threadSize: 0x40_0000,
} as const;

export const isAnnexed = (address: number): boolean => address >= Plan.library && address < Plan.globals;
export const isWorkgroupMemory = (address: number): boolean => address >= Plan.workgroups && address < Plan.threads;
export const workgroupBase = (workgroup: number): number => Plan.workgroups + workgroup * Plan.workgroupSize;

export const threadBase = (thread: number): number => Plan.threads + thread * Plan.threadSize;
/** The thread pointer. The 256 KiB on either side of it are the thread's own. */
export const threadPointer = (thread: number): number => threadBase(thread) + 0x14_0000;
/** The first stack pointer, with room above it for a caller's frame. */
export const stackTop = (thread: number): number => threadBase(thread + 1) - 0x1000;
export const heapSize = 0x10_0000;
const threadLibrarySize = 0x1000;

export const codeAddress = (instruction: number): number => Plan.code + instruction * Plan.instructionSize;
export const instructionAt = (address: number): number => (address - Plan.code) / Plan.instructionSize;

export interface Region {
  readonly start: number;
  readonly bytes: Uint8Array;
  /** Reads of a constant region fold, and a write to it traps. */
  readonly constant: boolean;
  /** In the IR, the variable that it holds. The rest is padding. */
  object?: Extent;
}

export interface InitialByte {
  readonly bits: bigint;
  readonly open: OpenBits | undefined;
}

export interface Extent {
  readonly address: number;
  readonly size: number;
}

export interface Names {
  nameOf(address: number): string | undefined;
  pointeeAt(address: number): string | undefined;
}

const mostDataBytes = 64 * 1024 * 1024;

export class Image {
  readonly regions: Region[] = [];
  /** Data and functions by name. A function has size 0. */
  readonly symbols = new Map<string, Extent>();
  /** Bytes that one thread is expected to have to itself, such as result cells. A wrong guess costs only time. */
  readonly resultCells: Extent[] = [];
  /** What each thread's thread-locals start as, placed at `offset` from its thread pointer. */
  threadLocals: { readonly offset: number; readonly bytes: Uint8Array } | undefined;
  /** What a long set-up has left in memory, by address, and the image that it started from. */
  setUp: ReadonlyMap<number, InitialByte> | undefined;
  beforeSetUp: Image | undefined;
  /** The addresses that the thread library has a word for. */
  readonly annexed: number[] = [];
  names: Names | undefined;
  private next: number;

  constructor(
    readonly bigEndian: boolean,
    /** `open`: every address below this is memory, zero at first, as on wasm32. */
    readonly options: { readonly base?: number; readonly open?: number } = {},
  ) {
    this.next = options.base ?? Plan.globals;
  }

  /** Adds zeroed memory, padded so that a word that holds its last byte is memory too. */
  allocate(size: number, align = 16, constant = false): Region {
    const start = alignUp(this.next, Math.max(align, 16));
    if (start + size - (this.options.base ?? Plan.globals) > mostDataBytes) {
      throw new InputError(undefined, `the program has more than ${mostDataBytes >> 20} MiB of data`);
    }
    const region = { start, bytes: new Uint8Array(alignUp(size, 16)), constant };
    this.next = start + region.bytes.length + 16;
    this.regions.push(region);
    return region;
  }

  /** Adds zeroed memory at a given address, and keeps later allocations clear of it. */
  place(start: number, size: number, constant = false): Region {
    const region = { start, bytes: new Uint8Array(size), constant };
    this.next = Math.max(this.next, start + size + 16);
    this.regions.push(region);
    return region;
  }

  /** Whoever loads a program may change its image, so each load has its own. */
  copy(): Image {
    const image = new Image(this.bigEndian, this.options);
    for (const { start, bytes, constant } of this.regions) image.place(start, bytes.length, constant).bytes.set(bytes);
    for (const [name, extent] of this.symbols) image.symbols.set(name, extent);
    image.threadLocals = this.threadLocals;
    return image;
  }

  /** The same memory, ready to be told what a set-up leaves. */
  forSetUp(): Image {
    return Object.assign(new Image(this.bigEndian, this.options), this, { beforeSetUp: this });
  }

  /** The same memory, under names that a report has worked out. */
  renamed(names: Names): Image {
    return Object.assign(new Image(this.bigEndian, this.options), this, { names });
  }

  /** The address of eight bytes that belong to another address, and are no part of the program's memory. */
  annexOf(address: number): number {
    const known = this.annexed.indexOf(address);
    return Plan.library + 8 * (known < 0 ? this.annexed.push(address) - 1 : known);
  }

  /** The address that some such bytes belong to. */
  annexedAt(address: number): number | undefined {
    return address >= Plan.library ? this.annexed[(address - Plan.library) >> 3] : undefined;
  }

  regionAt(address: number, size: number): Region | undefined {
    for (let i = 0; i < this.regions.length; i++) {
      const region = this.regions[i];
      if (address >= region.start && address + size <= region.start + region.bytes.length) return region;
    }
    return undefined;
  }

  /** Whether an access is to memory, where the program has this many threads and workgroups. */
  holds({ address, size }: Extent, threads: number, workgroups: number): boolean {
    if (this.annexed.length > 0 && this.annexedAt(address) !== undefined) return true;
    if (this.options.open !== undefined) return address + size <= this.options.open;
    if (address >= Plan.threads) return address + size <= threadBase(threads);
    if (address >= Plan.workgroups) return address + size <= workgroupBase(workgroups);
    return this.regionAt(address, size) !== undefined;
  }

  isConstant({ address, size }: Extent): boolean {
    return address < Plan.workgroups && (this.regionAt(address, size)?.constant ?? false);
  }

  /** Sets initial memory. */
  store(address: number, size: number, bits: bigint): void {
    const region = this.regionAt(address, size);
    if (!region) throw new Error(`no memory at ${address}`);
    storeBytes(region.bytes, address - region.start, size, bits, this.bigEndian);
  }

  /** Initial memory, which is zero outside the regions and the thread-locals. */
  load(address: number, size: number): bigint {
    let bytes: Uint8Array | undefined;
    let offset = 0;
    if (address >= Plan.threads) {
      bytes = this.threadLocals?.bytes;
      offset = address - threadPointer(threadAt(address)) - (this.threadLocals?.offset ?? 0);
    } else {
      const region = this.regionAt(address, 1);
      bytes = region?.bytes;
      offset = address - (region?.start ?? 0);
    }
    let bits = 0n;
    for (let i = 0; (bytes || this.setUp) && i < size; i++) {
      const at = this.bigEndian ? i : size - 1 - i;
      const byte = this.setUp?.get(address + at)?.bits ?? bytes?.[offset + at] ?? 0;
      if (byte !== 0 || bits !== 0n) bits = (bits << 8n) | BigInt(byte);
    }
    return bits;
  }

  /** In the IR, the bits of initial memory that are left open. */
  openAt({ address, size }: Extent): OpenBits | undefined {
    const fresh: OpenBits | undefined = isUninitialised(address) ? { mask: 0xffn, kind: "undef" } : undefined;
    let open: OpenBits | undefined;
    for (let i = 0; (fresh || this.setUp) && i < size; i++) {
      const byte = this.setUp?.has(address + i) ? this.setUp.get(address + i)?.open : fresh;
      open = union(open, byte && openBits(byte.mask << BigInt(8 * (this.bigEndian ? size - 1 - i : i)), byte));
    }
    return open;
  }

  /** `x` or `x+8`, by the smallest symbol that holds the address, or else one that ends just before it. */
  nameOf(address: number): string | undefined {
    let best: { name: string; offset: number; rank: number } | undefined;
    for (const [name, { address: start, size }] of this.symbols) {
      const offset = address - start;
      const rank = offset < size ? size : Number.MAX_VALUE;
      if (offset >= 0 && offset <= size && rank < (best?.rank ?? Number.POSITIVE_INFINITY))
        best = { name, offset, rank };
    }
    return best && (best.offset === 0 ? best.name : `${best.name}+${best.offset}`);
  }
}

/** The thread whose heap, thread-locals or stack hold an address. */
export const threadAt = (address: number): number => Math.floor((address - Plan.threads) / Plan.threadSize);

/** Whether an address lies in some thread's heap, past the cells that the thread library keeps at its start. */
export function isOnHeap(address: number): boolean {
  const offset = (address - Plan.threads) % Plan.threadSize;
  return address >= Plan.threads && offset >= threadLibrarySize && offset < heapSize;
}

/** A thread's `pthread_t`. It is opaque, so it is a number that no program is likely to compute by chance. */
export const threadId = (thread: number): number => threadBase(thread) + 0xb58;

export const isOnStack = (address: number): boolean =>
  address >= Plan.threads && (address - Plan.threads) % Plan.threadSize >= 2 * heapSize;

/** Blocks that start with zeros come from the upper half of a thread's heap, so an address tells what it starts with. */
export const heapOf = (thread: number, isZeroed: boolean): Extent => ({
  address: threadBase(thread) + (isZeroed ? heapSize / 2 : 0) + threadLibrarySize,
  size: heapSize / 2 - threadLibrarySize,
});

export const isUninitialised = (address: number): boolean =>
  isOnStack(address) || (isOnHeap(address) && (address - Plan.threads) % Plan.threadSize < heapSize / 2);

/** Where the next block of a heap starts. The gap after each block makes an overrun show. */
export const nextBlock = (heap: Extent, last: Extent | undefined): number =>
  last ? alignUp(last.address + last.size + 16, 64) : heap.address;

/** The start of each thread's heap holds its cells. A thread is claimed by being joined or detached. */
export const threadCells = { started: 0, exited: 16, result: 32, claimed: 48 } as const;

/** The cell at an address, if there is one. */
export function threadCellAt(address: number): { thread: number; name: string } | undefined {
  const thread = threadAt(address);
  const offset = address - threadBase(thread);
  const name = thread >= 0 && offset < 64 && Object.entries(threadCells).find(([, at]) => at === offset)?.[0];
  return name ? { thread, name } : undefined;
}

/** A name for memory that no symbol covers. */
export function anonymousPlace(address: number): string {
  if (address < Plan.threads) return `[0x${address.toString(16)}]`;
  const cell = threadCellAt(address);
  if (cell) return `P${cell.thread}.${cell.name}`;
  const thread = threadAt(address);
  const offset = address - threadBase(thread);
  if (offset < heapSize) return `heap${thread}+${offset}`;
  if (offset < 2 * heapSize)
    return `thread${thread}${address < threadPointer(thread) ? "" : "+"}${address - threadPointer(thread)}`;
  return `stack${thread}${address < stackTop(thread) ? "" : "+"}${address - stackTop(thread)}`;
}

export function storeBytes(bytes: Uint8Array, offset: number, size: number, bits: bigint, bigEndian: boolean): void {
  let rest = bits;
  for (let i = 0; i < size; i++, rest >>= 8n) bytes[offset + (bigEndian ? size - 1 - i : i)] = Number(rest & 0xffn);
}
