/** Draws a cycle, and then orders that only just forbid it: a spare barrier would mask a missing one. */

import type { Ordering } from "../../syntax/ir.js";
import { legalOrderings } from "../../syntax/orderings.js";
import { type Cycle, type CycleEvent, cycleOf, type JudgingProfile, type Role, rolesOf } from "./cycle.js";
import type { RandomSource } from "./random-source.js";
import { drawPlacement, narrowestScope, oneSpace, scopesOf, workgroupScope } from "./scoping.js";

const mostOperations = 8;
/** In a ring of two. Each may be a retry loop, so a larger ring gets fewer. */
const mostUpdates = 4;

function drawEvent(
  random: RandomSource,
  { access, chain }: Pick<Role, "access" | "chain">,
  updates: number,
): CycleEvent {
  const writes = access !== "read";
  if (access !== "both" && !random.percent(updates))
    return { kind: writes ? "store" : "load", chain, writes, order: "seq_cst" };
  if (random.percent(30)) return { kind: "cmpxchg", chain, writes: writes || random.percent(30), order: "seq_cst" };
  return {
    kind: "atomicrmw",
    chain,
    writes: true,
    order: "seq_cst",
    isIdempotent: random.percent(access === "read" ? 35 : 8),
  };
}

function drawRing(random: RandomSource, profile: JudgingProfile): Cycle {
  // Nearly every fault needs only two threads.
  const size = Math.min(profile.mostThreads, random.oneOf([2, 2, 2, 2, 2, 2, 3, 3, 3, 4]));
  const ring = Array.from({ length: size }, () => random.oneOf(["rf", "rf", "fr", "fr", "co"] as const));
  const isSingle = random.shuffled(ring.map((_, thread) => thread >= 2 && random.percent(size === 4 ? 85 : 65)));
  const updates = random.oneOf([0, 20, 20, 45]);
  const roles = rolesOf(ring, isSingle);
  let room = mostUpdates;
  const events = roles.map((role) => {
    const event = drawEvent(
      random,
      role,
      room <= 0 ? 0 : role.access === "write" && isSingle[role.thread] ? 2 * updates : updates,
    );
    if (event.kind !== "load" && event.kind !== "store") room -= size - 1;
    return event;
  });
  return cycleOf(roles, events);
}

/** Adds what may stand in a program-order edge. It gives the events whose orders are to stay as they are. */
function decorate(random: RandomSource, cycle: Cycle): CycleEvent[] {
  const { threads, chains } = cycle;
  const pairs = threads.filter((events) => events.length === 2);
  const room = (): number => mostOperations - threads.reduce((sum, events) => sum + events.length, 0);
  const needsFullFence = pairs.some(([first, last]) => first.writes && !last.writes);
  if (random.percent(needsFullFence ? 14 : 3) && room() >= pairs.length) {
    // Updates of one location order each other, so they can stand in for fences.
    const order = random.oneOf(["acq_rel", "seq_cst"] as const);
    const updates = pairs.map(
      (): CycleEvent => ({
        kind: "atomicrmw",
        chain: chains.length,
        writes: true,
        order,
        isIdempotent: random.percent(75),
      }),
    );
    for (const [i, events] of pairs.entries()) events.splice(1, 0, updates[i]);
    chains.push(updates);
    return updates;
  }
  const kept: CycleEvent[] = [];
  const fences = random.oneOf([0, 35, 50, 100]);
  for (const events of pairs) {
    const [first, last] = events;
    if (room() > 0 && random.percent(fences))
      events.splice(1, 0, { kind: "fence", chain: -1, writes: false, order: "seq_cst" });
    if (room() > 0 && first.writes && random.percent(6)) {
      const forwarded: CycleEvent = {
        kind: "load",
        chain: first.chain,
        writes: false,
        order: random.oneOf(["monotonic", "acquire", "seq_cst"]),
      };
      events.splice(1, 0, forwarded);
      chains[first.chain].push(forwarded);
      kept.push(forwarded);
    }
    if (room() > 0 && last.writes && random.percent(5)) {
      const continuation = drawEvent(random, { access: "both", chain: last.chain }, 100);
      events.push(continuation);
      chains[last.chain].splice(1, 0, continuation);
    }
  }
  return kept;
}

export function ordersOf({ kind, writes }: CycleEvent): readonly Ordering[] {
  return legalOrderings[kind === "cmpxchg" && !writes ? "failure" : kind].filter((order) => order !== "unordered");
}

/** Gives a event the first of the choices under which the cycle is still forbidden. */
function weaken<Key extends "order" | "scope">(
  cycle: Cycle,
  profile: JudgingProfile,
  event: CycleEvent,
  key: Key,
  choices: readonly CycleEvent[Key][],
): void {
  const strongest = event[key];
  for (const choice of choices) {
    event[key] = choice;
    if (choice === strongest || profile.brokenBy(cycle)) return;
  }
  event[key] = strongest;
}

function narrowScopes(random: RandomSource, cycle: Cycle, profile: JudgingProfile): void {
  const { threads, chains } = cycle;
  const scopes = scopesOf(profile);
  const placement = drawPlacement(random, threads.length, scopes);
  const least = chains.map((chain) =>
    narrowestScope(
      placement,
      chain.map((event) => threads.findIndex((events) => events.includes(event))),
      scopes,
    ),
  );
  cycle.placement = placement;
  cycle.perWorkgroup = least.map(
    (scope) => profile.hasWorkgroupMemory && scope <= workgroupScope(scopes) && random.percent(35),
  );
  for (const event of random.shuffled(threads.flat())) {
    weaken(
      cycle,
      profile,
      event,
      "scope",
      scopes.slice(Math.min((least[event.chain] ?? 0) + (random.percent(20) ? 1 : 0), scopes.length - 1)),
    );
    if (random.percent(8)) weaken(cycle, profile, event, "scope", oneSpace(event.scope, scopes));
  }
}

export function drawCycle(random: RandomSource, profile: JudgingProfile): Cycle {
  const cycle = drawRing(random, profile);
  const kept = decorate(random, cycle);
  const events = cycle.threads.flat().filter((event) => !kept.includes(event));
  // Accesses go first, so that a fence is left with work to do.
  const order = random.shuffled(events).sort((a, b) => Number(a.kind === "fence") - Number(b.kind === "fence"));
  // One that stays stronger than it need be tests, say, a seq_cst lowering in a release-acquire shape.
  const strong = random.percent(40) ? random.oneOf(events) : undefined;
  const stopsEarly = random.percent(12);
  for (const event of order) {
    const orders = ordersOf(event);
    if (event === strong || (stopsEarly && random.percent(50)))
      weaken(cycle, profile, event, "order", orders.slice(random.below(orders.length - 1) + 1));
    else weaken(cycle, profile, event, "order", event.kind === "fence" ? [undefined, ...orders] : orders);
  }
  for (const [thread, all] of cycle.threads.entries()) cycle.threads[thread] = all.filter((event) => event.order);
  if (profile.hasScopes) narrowScopes(random, cycle, profile);
  return cycle;
}
