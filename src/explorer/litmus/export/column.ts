/**
 * One thread of a litmus test. Its shared accesses, barriers and branches stay, with all that they need. Whatever
 * always computes the same number, an address above all, is replaced by that number, and calls are inlined.
 */
import { intersects } from "../../../semantics/program/fragments.js";
import { splitMnemonic, splitOperands } from "../../../syntax/assembly/statements.js";
import type { HerdSyntax } from "../../../targets/contract/herd-syntax.js";
import type { RegisterFile } from "../../../targets/contract/registers.js";
import { type Locations, notInHerd } from "./locations.js";
import { keyAfter, keyOf, type Site, type TracedAccess } from "./trace.js";

export interface Dialect {
  readonly syntax: HerdSyntax;
  readonly find: RegisterFile["find"];
  readonly wordBytes: number;
  /** Whether herd7 has the bytes of a location in the other order than the machine. */
  readonly isMirrored: boolean;
}

export interface Column {
  /** Such as `0:X1=x`. */
  readonly initial: readonly string[];
  readonly cells: readonly string[];
}

function normalised(text: string, { normalise = (same) => same }: HerdSyntax): string {
  const [, prefix = "", rest] = /^(lock\b)?[\s;]*(.*)/.exec(text.toLowerCase()) ?? [];
  const [mnemonic, operands] = splitMnemonic(rest);
  const tidy = splitOperands(operands)
    .join()
    .replace(/, /g, ",")
    .replace(/\b0x[\da-f]+/g, (digits) => BigInt(digits).toString());
  return normalise([prefix, mnemonic, tidy].join(" ").trim());
}

/** herd7 reads an immediate as one of OCaml's 63-bit integers. */
const hasWideNumber = (text: string): boolean =>
  text.match(/\b\d{19,}/g)?.some((digits) => BigInt(digits) >= 1n << 62n) ?? false;

const isBranch = ({ steers, successors }: Site): boolean => steers || successors.size > 1;

/** The one address that an instruction starts at, where that needs no computing. */
function fixedAccess({ accesses }: Site): TracedAccess | undefined {
  const [first, ...others] = accesses.values();
  const isFixed =
    first && [first, ...others].every(({ address, isDependent }) => address === first.address && !isDependent);
  return isFixed ? first : undefined;
}

function byPosition({ position: a }: Site, { position: b }: Site): number {
  const at = a.findIndex((instruction, i) => instruction !== b[i]);
  return at < 0 ? a.length - b.length : a[at] - (b[at] ?? -1);
}

/** Which instructions stay, and which only supply numbers. */
export class Slice {
  readonly kept = new Set<Site>();
  /** For an instruction that is replaced, the registers whose numbers are used. */
  readonly folded = new Map<Site, number[]>();
  readonly names: ReadonlyMap<number, string>;
  private readonly liveBefore = new Map<string, Set<number>>();

  constructor(
    readonly sites: ReadonlyMap<string, Site>,
    private readonly dialect: Dialect,
  ) {
    this.names = new Map(
      dialect.syntax.registers.map((name) => [dialect.find(name.toLowerCase())?.number ?? -1, name]),
    );
    const backwards = [...sites.values()].reverse();
    for (let isGrowing = true; isGrowing; ) isGrowing = backwards.filter((site) => this.grow(site)).length > 0;
  }

  get accesses(): TracedAccess[] {
    return [...this.kept].flatMap(({ accesses }) => [...accesses.values()]);
  }

  /** Without the registers that only make an address that is replaced. */
  readsOf(site: Site): number[] {
    if (!fixedAccess(site)) return [...site.reads.keys()];
    const { syntax, find } = this.dialect;
    const text = normalised(site.text, syntax);
    const [before, after] = [text, syntax.at(text, "base")].map((found) =>
      (found.match(/\b[a-z]\w*/g) ?? []).map((word) => find(word)?.number),
    );
    const isUsed = (register: number, times: number): boolean => {
      const [was, is] = [before, after].map((found) => found.filter((other) => other === register).length);
      return was === is || (is > 0 && times > was - is);
    };
    return [...site.reads].flatMap(([register, times]) => (isUsed(register, times) ? [register] : []));
  }

  private grow(site: Site): boolean {
    const key = keyOf(site.position);
    const after = new Set([...site.successors].flatMap((next) => [...(this.liveBefore.get(next) ?? [])]));
    const needed = [...site.writes.keys()].filter((register) => after.has(register));
    const isSeen = (access: TracedAccess): boolean =>
      !access.isFrame || (access.writes && this.accesses.some((other) => !other.writes && intersects(other, access)));
    const isNumber = (register: number): boolean => this.names.has(register) && site.writes.get(register) !== undefined;
    const stays =
      site.isBarrier || isBranch(site) || [...site.accesses.values()].some(isSeen) || !needed.every(isNumber);
    const live = this.liveBefore.get(key) ?? new Set();
    const size = live.size + this.kept.size;
    if (stays) this.kept.add(site);
    if (stays || needed.length === 0) this.folded.delete(site);
    else this.folded.set(site, needed);
    for (const register of after) if (!site.writes.has(register) || site.spared.has(register)) live.add(register);
    for (const register of stays ? this.readsOf(site) : []) live.add(register);
    this.liveBefore.set(key, live);
    return live.size + this.kept.size > size;
  }
}

export function columnOf(slice: Slice, thread: number, dialect: Dialect, locations: Locations): Column {
  const { syntax, wordBytes, isMirrored } = dialect;
  const { largestImmediate = 255n, finish = (same: string): string => same } = syntax;
  const { sites, kept, folded, names } = slice;
  const shown = [...kept, ...folded.keys()].sort(byPosition);
  const writers = shown.flatMap((site) => folded.get(site) ?? [...site.writes.keys()]);
  const busy = new Set([...writers, ...[...kept].flatMap((site) => slice.readsOf(site))]);
  const free = [...names].filter(([number]) => !busy.has(number)).map(([, name]) => name);
  const initial: string[] = [];
  const prelude: string[] = [];

  let skips = 0;
  const spell = (text: string, site?: Site): string[] => {
    const [pattern, ...replacements] = syntax.forms.find(([found]) => found.test(text)) ?? [];
    if (!pattern || hasWideNumber(text)) throw notInHerd(`instruction for "${site?.text ?? text}"`, site?.span);
    const skip = `S${thread}_${skips++}`;
    return (replacements.length > 0 ? replacements : ["$&"]).map((replacement) =>
      finish(text.replace(pattern, replacement.replace("{skip}", skip))),
    );
  };
  const initialise = (name: string, bits: bigint): string => {
    const location = locations.at(bits);
    const offset = location ? Number(bits) - location.address : 0;
    const type = location || bits < 1n << 31n ? "" : `int${8 * wordBytes}_t `;
    initial.push(`${type}${thread}:${name}=${location?.name ?? BigInt.asIntN(8 * wordBytes, bits)}`);
    if (offset > 0) prelude.push(...spell(syntax.add(name.toLowerCase(), offset)));
    return name.toLowerCase();
  };
  const held = new Map<bigint, string>();
  const holderOf = (bits: bigint): string => {
    const name = held.get(bits) ?? free.shift();
    if (name === undefined) throw notInHerd(`register left for the addresses and constants of P${thread}`);
    if (!held.has(bits)) held.set(bits, initialise(name, bits));
    return name.toLowerCase();
  };
  const supply = (register: number, bits: bigint): string[] => {
    const name = names.get(register) ?? "";
    if (bits <= largestImmediate && !locations.at(bits)) return spell(syntax.constant(name.toLowerCase(), bits));
    if (writers.filter((other) => other === register).length > 1)
      return spell(syntax.copy(name.toLowerCase(), holderOf(bits)));
    initialise(name, bits);
    return [];
  };
  const baseOf = ({ address, size }: TracedAccess): string => {
    const location = locations.at(address);
    const start = location?.address ?? address;
    const offset = isMirrored ? (location?.size ?? size) - size - (address - start) : address - start;
    return syntax.namesLocations && location && offset === 0 ? location.name : holderOf(BigInt(start + offset));
  };

  /** The first instruction that is shown from here on, or nothing at the end of the thread. */
  const landing = (key: string | undefined): Site | undefined => {
    const passed = new Set<Site>();
    let site = sites.get(key ?? "");
    for (; site && !kept.has(site) && !folded.has(site); site = sites.get([...site.successors][0])) {
      if (passed.has(site)) throw notInHerd("loop that does nothing for ever", site.span);
      passed.add(site);
    }
    return site;
  };
  const labels = new Map<Site | undefined, string>();
  const labelOf = (site: Site | undefined): string => {
    const label = labels.get(site) ?? `L${thread}_${labels.size}`;
    labels.set(site, label);
    return label;
  };
  const goOn = (to: Site | undefined, next: Site | undefined): string[] =>
    to === next ? [] : spell(syntax.jump(labelOf(to)));
  const linesOf = (site: Site, next: Site | undefined): string[] => {
    const [only] = site.successors;
    const numbers = folded.get(site)?.flatMap((register) => supply(register, site.writes.get(register) ?? 0n));
    if (numbers) return [...numbers, ...goOn(landing(only), next)];
    const text = normalised(site.text, syntax);
    const access = fixedAccess(site);
    for (const { address } of site.accesses.values()) locations.at(address);
    if (!isBranch(site))
      return [...spell(access ? syntax.at(text, baseOf(access)) : text, site), ...goOn(landing(only), next)];
    const taken = [...site.successors].find((key) => key !== keyAfter(site)) ?? only;
    const branch = text.replace(/[^ ,]+$/, labelOf(landing(taken)));
    return [
      ...spell(branch, site),
      ...goOn(landing(site.successors.has(keyAfter(site)) ? keyAfter(site) : taken), next),
    ];
  };

  const [entry] = sites.keys();
  const start = goOn(landing(entry), shown[0]);
  const bodies = shown.map((site, i) => linesOf(site, shown[i + 1]));
  const labelAt = (site: Site | undefined): string[] => (labels.has(site) ? [`${labels.get(site)}:`] : []);
  return {
    initial,
    cells: [
      ...prelude,
      ...start,
      ...shown.flatMap((site, i) => [...labelAt(site), ...bodies[i]]),
      ...labelAt(undefined),
    ],
  };
}
