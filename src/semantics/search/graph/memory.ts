/** Memory as the graph has it: locations, cut so that no access covers part of one, and a number for each value. */
import { type Action, GraphEvent, Location } from "../../program/graph.js";
import { type Extent, type Image, isOnHeap } from "../../program/image.js";
import { ByteMap } from "../../symbolic/byte-map.js";
import { restart } from "../../symbolic/restart.js";
import type { OpenBits } from "../../values/undefined.js";
import type { GraphFacts } from "./facts.js";

export interface Datum {
  readonly bits: bigint;
  readonly open: OpenBits | undefined;
}

/** An initial value is written by no instruction. */
const noAction = { events: [], waits: [] } as unknown as Action;

export class Memory {
  readonly locations: Location[] = [];
  readonly data: Datum[] = [];
  private readonly numbers = new Map<bigint | string, number>();
  private readonly byByte = new ByteMap<Location>();
  /** The greatest size of a block at each address. */
  private readonly blockSizes = new Map<number, number>();
  /** The blocks that `free` has overwritten, as far as they were known. */
  private readonly overwritten = new Set<number>();

  constructor(
    private readonly image: Image,
    private readonly facts: GraphFacts,
    private readonly isIr: boolean,
  ) {}

  numberOf(bits: bigint, open?: OpenBits): number {
    const key = open ? `${bits} ${open.mask} ${open.kind}` : bits;
    let number = this.numbers.get(key);
    if (number === undefined) {
      number = this.data.push({ bits, open }) - 1;
      this.numbers.set(key, number);
    }
    return number;
  }

  /** The locations that an access covers. One that cuts a known location in two restarts the search. */
  locationsOf({ address, size }: Extent): Location[] {
    const first = this.byByte.get(address);
    if (first?.address === address && first.size === size) return [first];
    const { edges } = this.facts;
    const end = address + size;
    edges.add(address).add(end);
    const last = this.byByte.get(end - 1);
    if ((first && first.address !== address) || (last && last.address + last.size !== end)) throw restart;
    const covered: Location[] = [];
    for (let at = address; at < end; at += covered[covered.length - 1].size)
      covered.push(this.byByte.get(at) ?? this.add(at));
    return covered;
  }

  private add(address: number): Location {
    let size = 1;
    while (!this.facts.edges.has(address + size)) size++;
    const location = new Location(address, size, this.locations.length);
    const value = this.numberOf(this.image.load(address, size), this.isIr ? this.image.openAt(location) : undefined);
    location.writes.push(new GraphEvent(-1, -1, noAction, location, true, value, -1));
    this.locations.push(location);
    this.byByte.fill(address, size, location);
    if (!isOnHeap(address)) return location;
    const isNew = this.facts.onHeap.get(address) !== size;
    this.facts.onHeap.set(address, size);
    if (isNew && [...this.overwritten].some((block) => this.isInBlock(address, block))) throw restart;
    return location;
  }

  /** The locations that are known in an object. */
  within({ address, size }: Extent): Location[] {
    const found: Location[] = [];
    for (let at = address; at < address + size; at++) {
      const location = this.byByte.get(at);
      if (location?.address === at) found.push(location);
    }
    return found;
  }

  private isInBlock(address: number, block: number): boolean {
    return address >= block && address < block + (this.blockSizes.get(block) ?? 0);
  }

  noteBlock({ address, size }: Extent): void {
    if (size > (this.blockSizes.get(address) ?? 0)) this.blockSizes.set(address, size);
  }

  /** What `free` overwrites of a block: only what some access can tell. */
  accessedIn(block: number): Extent[] {
    this.overwritten.add(block);
    const accessed = [...this.facts.onHeap].filter(([address]) => this.isInBlock(address, block));
    const locations = new Set(accessed.flatMap(([address, size]) => this.locationsOf({ address, size })));
    return [...locations].sort((a, b) => a.address - b.address);
  }
}
