/**
 * A cycle of communication and program-order edges (Alglave, Maranget, Sarkar and Sewell, "Fences in Weak Memory
 * Models", CAV 2010), and whether the IR forbids the one execution that closes it.
 */

import { Relations } from "../../semantics/axiomatic/relations.js";
import { irAxioms } from "../../semantics/ir/axioms.js";
import { irAccess } from "../../semantics/ir/memory-operations.js";
import { type IrModel, variantOf } from "../../semantics/ir/models.js";
import { scopeNamed } from "../../semantics/ir/scopes.js";
import type { Node } from "../../semantics/machines/commit-order/model.js";
import { Annotation, type Event } from "../../semantics/program/event.js";
import { Image, Plan } from "../../semantics/program/image.js";
import type { Ordering } from "../../syntax/ir.js";
import type { Placement } from "../../syntax/program.js";
import type { Profile } from "./profile.js";
import type { OperationKind } from "./spec.js";

export const edges = ["rf", "fr", "co"] as const;
export type Edge = (typeof edges)[number];

/** An operation of a cycle, before it has a type and values. */
export interface CycleEvent {
  readonly kind: OperationKind;
  /** Its location, or -1. */
  readonly chain: number;
  /** Whether it writes in the intended execution: a `cmpxchg` may fail. */
  readonly writes: boolean;
  /** For a `cmpxchg`, the order of the end that it is meant to take. Absent once a fence is dropped. */
  order: Ordering | undefined;
  scope?: string;
  /** An update that changes no value. */
  readonly isIdempotent?: boolean;
}

export interface Cycle {
  readonly threads: CycleEvent[][];
  /** For each location, its accesses in the intended order. Each reads from the latest write before it. */
  readonly chains: CycleEvent[][];
  placement?: readonly Placement[];
  perWorkgroup?: readonly boolean[];
}

/** What a thread of a ring must do, given the edges into and out of it. `both` is one access that reads and writes. */
export interface Role {
  readonly thread: number;
  readonly chain: number;
  readonly access: "read" | "write" | "both";
}

/** The accesses of a ring, in its order. A thread that is not single takes a new location between its two. */
export function rolesOf(ring: readonly Edge[], isSingle: readonly boolean[]): Role[] {
  const first = isSingle.indexOf(false);
  const roles: Role[] = [];
  const accessIn = (thread: number): Role["access"] =>
    ring[(thread + ring.length - 1) % ring.length] === "rf" ? "read" : "write";
  const accessOut = (thread: number): Role["access"] => (ring[thread] === "fr" ? "read" : "write");
  let chain = 0;
  roles.push({ thread: first, chain, access: accessOut(first) });
  for (let i = 1; i < ring.length; i++) {
    const thread = (first + i) % ring.length;
    const [entry, exit] = [accessIn(thread), accessOut(thread)];
    if (isSingle[thread]) roles.push({ thread, chain, access: entry === exit ? entry : "both" });
    else roles.push({ thread, chain, access: entry }, { thread, chain: ++chain, access: exit });
  }
  roles.push({ thread: first, chain, access: accessIn(first) });
  return roles;
}

/** `events` has one for each role. The ring's first role is the last access of its thread. */
export function cycleOf(roles: readonly Role[], events: readonly CycleEvent[]): Cycle {
  const threads: CycleEvent[][] = [];
  const chains: CycleEvent[][] = [];
  for (const [i, { thread, chain }] of roles.entries()) {
    threads[thread] ??= [];
    chains[chain] ??= [];
    if (i === roles.length - 1) threads[thread].unshift(events[i]);
    else threads[thread].push(events[i]);
    chains[chain].push(events[i]);
  }
  return { threads, chains };
}

const image = new Image(false);

/** The axioms look only at these parts of an event. */
function memoryEventOf(
  event: CycleEvent,
  kind: Event["kind"],
  index: number,
  pair: number,
  perWorkgroup: boolean,
): Event {
  const { read = 0, write = 0 } = irAccess(kind === "fence" ? "fence" : "update", event.order ?? "monotonic");
  const annotations = (kind === "write" ? write : read) | (pair < 0 ? 0 : Annotation.update);
  const address = kind === "fence" ? 0 : (perWorkgroup ? Plan.workgroups : Plan.globals) + 16 * event.chain;
  return {
    index,
    kind,
    address,
    size: kind === "fence" ? 0 : 4,
    annotations,
    pair,
    detail: event.scope && scopeNamed(event.scope),
  } as Event;
}

/** The name of the axiom that the cycle's execution breaks, or "" where the IR allows it. */
export function judge({ threads, chains, placement, perWorkgroup }: Cycle, model: IrModel): string {
  const nodes: Node[] = [];
  const ids = new Map<CycleEvent, number>();
  for (const [thread, events] of threads.entries()) {
    const base = nodes.length;
    const add = (event: CycleEvent, kind: Event["kind"], partner: number): void => {
      const index = nodes.length - base;
      nodes.push({
        id: nodes.length,
        thread,
        event: memoryEventOf(
          event,
          kind,
          index,
          partner === 0 ? -1 : index + partner,
          perWorkgroup?.[event.chain] ?? false,
        ),
      });
    };
    for (const event of events) {
      if (event.order === undefined) continue;
      ids.set(event, nodes.length);
      const isUpdate = event.writes && event.kind !== "store";
      add(event, event.kind === "fence" ? "fence" : event.kind === "store" ? "write" : "read", isUpdate ? 1 : 0);
      if (isUpdate) add(event, "write", -1);
    }
  }
  const relations = new Relations(nodes.length);
  const [rf, co, fr] = [relations.empty(), relations.empty(), relations.empty()];
  for (const chain of chains) {
    let latest: number | undefined;
    for (const [i, event] of chain.entries()) {
      const id = ids.get(event) ?? 0;
      if (event.kind !== "store" && latest !== undefined) relations.add(rf, latest, id);
      for (const later of chain.slice(i + 1))
        if (later.writes) relations.add(event.writes ? co : fr, id, ids.get(later) ?? 0);
      if (event.writes) latest = id;
    }
  }
  const axioms = irAxioms({ relations, nodes, paths: [], executable: { image, placement } }, variantOf(model, "ir"));
  return axioms.broken({ rf, co, fr })?.name ?? "";
}

const mostRemembered = 50_000;
const orderCodes: Readonly<Record<Ordering, number>> = {
  unordered: 0,
  monotonic: 1,
  acquire: 2,
  release: 3,
  acq_rel: 4,
  seq_cst: 5,
};

export interface JudgingProfile extends Profile {
  /** The name of the axiom that the cycle's execution breaks, or "" where the IR allows it. */
  readonly brokenBy: (cycle: Cycle) => string;
}

/** The same few cycles come up again and again, so each generator remembers its answers. */
export function withJudge(profile: Profile): JudgingProfile {
  const remembered = new Map<string, string>();
  return { brokenBy: (cycle) => brokenBy(cycle, profile.model, remembered), ...profile };
}

function brokenBy(cycle: Cycle, model: IrModel, remembered: Map<string, string>): string {
  if (cycle.placement) return judge(cycle, model);
  const codes: number[] = [];
  for (let thread = 0; thread < cycle.threads.length; thread++) {
    const events = cycle.threads[thread];
    for (let i = 0; i < events.length; i++) {
      const event = events[i];
      if (event.order === undefined) continue;
      const place = event.chain < 0 ? 0 : 1 + 8 * event.chain + cycle.chains[event.chain].indexOf(event);
      codes.push(
        1 + place,
        1 + 4 * orderCodes[event.order] + (event.writes ? 2 : 0) + (event.kind === "store" ? 1 : 0),
      );
    }
    codes.push(0);
  }
  const key = String.fromCharCode(...codes);
  let axiom = remembered.get(key);
  if (axiom === undefined) {
    if (remembered.size === mostRemembered) remembered.clear();
    axiom = judge(cycle, model);
    remembered.set(key, axiom);
  }
  return axiom;
}
