/** The sets and relations that a model starts from. Their names are herd7's. */
import { Annotation, type Event, has, isAccess, Pair } from "../program/event.js";
import type { Specification, Vocabulary } from "../program/specification.js";
import type { Sort } from "./terms.js";

export const specified = <System>(specification: Specification, system: System): System => ({
  ...system,
  specification,
});

/** What a test in the kernel's C says of an event, beyond what its path does. It is the event's `detail`. */
export interface Marks {
  readonly tags: readonly string[];
  /** The sets that it is in, such as `LKR`. */
  readonly sets: readonly string[];
  /** The reads that decide the conditions round it. */
  readonly control: bigint;
  /** For a fence that stands for an operation on a lock: its address, and the reads that decide it. */
  readonly lock?: { readonly address: number; readonly dependencies: bigint };
}

export const marksOf = ({ detail }: Event): Marks | undefined =>
  typeof detail === "object" && detail !== null && "tags" in detail ? (detail as Marks) : undefined;

export const isFence = (event: Event): boolean => event.kind === "fence" && !marksOf(event)?.lock;

const orders =
  (pair: number) =>
  ({ barrier }: Event): boolean =>
    ((barrier?.orders ?? 0) & pair) !== 0;

/** The fences by the pairs of accesses that they order. These names are Fenceline's. */
export const fenceSets: Vocabulary["sets"] = {
  "F.rr": orders(Pair.readRead),
  "F.rw": orders(Pair.readWrite),
  "F.wr": orders(Pair.writeRead),
  "F.ww": orders(Pair.writeWrite),
};

/** For each set, the name of the barrier that it holds. */
export const barrierSets = (names: Readonly<Record<string, string>>): Vocabulary["sets"] =>
  Object.fromEntries(Object.entries(names).map(([set, name]) => [set, ({ barrier }: Event) => barrier?.name === name]));

export const annotated =
  (annotations: number) =>
  (event: Event): boolean =>
    has(event, annotations);

export const isOfAtomicPair = ({ annotations }: Event): boolean =>
  (annotations & (Annotation.update | Annotation.exclusive)) !== 0;

const orderMarks = Annotation.acquire | Annotation.release | Annotation.sequential;
const hasOrder = (marks: number) => (event: Event) =>
  has(event, Annotation.atomic) && (event.annotations & orderMarks) === marks;
const isMarked = (set: string) => (event: Event) => marksOf(event)?.sets.includes(set) ?? false;
const isAtomicAccess = (event: Event): boolean => isAccess(event) && has(event, Annotation.atomic);

/** C's, which the IR has too. The write of an update bears the annotations of both halves. */
export const cVocabulary: Vocabulary = {
  mergesUpdates: true,
  initialSets: ["NA"],
  sets: {
    A: isAtomicAccess,
    NA: (event) => !isAtomicAccess(event),
    RMW: (event) => has(event, Annotation.update),
    RLX: hasOrder(0),
    ACQ: hasOrder(Annotation.acquire),
    REL: hasOrder(Annotation.release),
    ACQ_REL: hasOrder(Annotation.acquire | Annotation.release),
    SC: (event) => has(event, Annotation.sequential),
    CON: () => false,
    UNORDERED: (event) => has(event, Annotation.unordered),
    ...Object.fromEntries(["LK", "LKR", "LKW", "LS", "LF", "UL", "RL", "RU"].map((set) => [set, isMarked(set)])),
  },
};

/** That of a test with a `.def` or `.bell` file, in which an update is two events. */
export const kernelVocabulary: Vocabulary = {
  ...cVocabulary,
  mergesUpdates: false,
  sets: { ...cVocabulary.sets, RMW: isMarked("RMW") },
};

export const commonSets = ["R", "W", "M", "F", "IW", "AMO", "Exp", "EXEC"] as const;

export const commonRelations = [
  ...[
    "id",
    "po",
    "loc",
    "int",
    "ext",
    "rmw",
    "amo",
    "sm",
    "si",
    "same-instance",
    "same-instr",
    "same-static",
    "iico_order",
  ],
  ...[
    "addr",
    "data",
    "ctrl",
    "direct-addr",
    "direct-data",
    "direct-ctrl",
    "pick-addr",
    "pick-data",
    "pick-ctrl",
    "amo-data",
  ],
] as const;

/** Those of virtual memory, tags, caches, exceptions and speculation. */
const emptyNames =
  `NExp SPEC SPURIOUS T PA PTE PTEV PTEINV AF DB TLBI TLBIIS TLBInXS FAULT FAULT-RD FAULT-WR EXC-ENTRY EXC-RET MMU
  Translation AccessFlag Permission TagCheck Instr DC.CVAU DC.CVAC DC.CIVAC DC.IVAC DC.ZVA IC.IVAU IC.IALLU IC.IALLUIS CutOff NT
  inv-domain alias same-low-order-bits`.split(/\s+/);

export const registerNames: readonly (readonly [string, Sort])[] = [
  ...["B", "BCC", "PRED", "Rreg", "Wreg", "DATA", "NDATA"].map((name) => [name, "set"] as const),
  ...["iico_data", "iico_ctrl", "rf-reg", "control", "depend", "success", "tst"].map(
    (name) => [name, "relation"] as const,
  ),
];

/** Each name with its sort, or with none if it is always empty. */
export const inputsOf = ({ sets }: Vocabulary): (readonly [string, Sort | undefined])[] => [
  ...emptyNames.map((name) => [name, undefined] as const),
  ...[...commonSets, ...Object.keys(sets)].map((name) => [name, "set"] as const),
  ...commonRelations.map((name) => [name, "relation"] as const),
];
