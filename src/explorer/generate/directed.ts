/** Draws a cycle, and then orders that only just forbid it: a spare barrier would mask a missing one. */

import type { Ordering } from "../../syntax/ir.js";
import { legalOrderings } from "../../syntax/orderings.js";
import { brokenBy, type Cycle, cycleOf, type Link, type Seat, seatsOf } from "./cycle.js";
import type { Dice } from "./random-source.js";
import type { Profile } from "./profile.js";
import { drawPlacement, narrowestScope, oneSpace, scopes, workgroupScope } from "./scoping.js";

const mostOperations = 8;
/** In a ring of two. Each may be a retry loop, so a larger ring gets fewer. */
const mostUpdates = 4;

function drawLink(dice: Dice, { role, chain }: Pick<Seat, "role" | "chain">, updates: number): Link {
  const writes = role !== "read";
  if (role !== "both" && !dice.percent(updates))
    return { kind: writes ? "store" : "load", chain, writes, order: "seq_cst" };
  if (dice.percent(30)) return { kind: "cmpxchg", chain, writes: writes || dice.percent(30), order: "seq_cst" };
  return {
    kind: "atomicrmw",
    chain,
    writes: true,
    order: "seq_cst",
    isIdempotent: dice.percent(role === "read" ? 35 : 8),
  };
}

function drawRing(dice: Dice, profile: Profile): Cycle {
  // Nearly every fault needs only two threads.
  const size = Math.min(profile.mostThreads, dice.oneOf([2, 2, 2, 2, 2, 2, 3, 3, 3, 4]));
  const ring = Array.from({ length: size }, () => dice.oneOf(["rf", "rf", "fr", "fr", "co"] as const));
  const isSingle = dice.shuffled(ring.map((_, thread) => thread >= 2 && dice.percent(size === 4 ? 85 : 65)));
  const updates = dice.oneOf([0, 20, 20, 45]);
  const seats = seatsOf(ring, isSingle);
  let room = mostUpdates;
  const links = seats.map((seat) => {
    const link = drawLink(
      dice,
      seat,
      room <= 0 ? 0 : seat.role === "write" && isSingle[seat.thread] ? 2 * updates : updates,
    );
    if (link.kind !== "load" && link.kind !== "store") room -= size - 1;
    return link;
  });
  return cycleOf(seats, links);
}

/** Adds what may stand in a program-order edge. It gives the links whose orders are to stay as they are. */
function decorate(dice: Dice, cycle: Cycle): Link[] {
  const { threads, chains } = cycle;
  const pairs = threads.filter((links) => links.length === 2);
  const room = (): number => mostOperations - threads.reduce((sum, links) => sum + links.length, 0);
  const needsFullFence = pairs.some(([first, last]) => first.writes && !last.writes);
  if (dice.percent(needsFullFence ? 14 : 3) && room() >= pairs.length) {
    // Updates of one location order each other, so they can stand in for fences.
    const order = dice.oneOf(["acq_rel", "seq_cst"] as const);
    const updates = pairs.map(
      (): Link => ({ kind: "atomicrmw", chain: chains.length, writes: true, order, isIdempotent: dice.percent(75) }),
    );
    for (const [i, links] of pairs.entries()) links.splice(1, 0, updates[i]);
    chains.push(updates);
    return updates;
  }
  const kept: Link[] = [];
  const fences = dice.oneOf([0, 35, 50, 100]);
  for (const links of pairs) {
    const [first, last] = links;
    if (room() > 0 && dice.percent(fences))
      links.splice(1, 0, { kind: "fence", chain: -1, writes: false, order: "seq_cst" });
    if (room() > 0 && first.writes && dice.percent(6)) {
      const forwarded: Link = {
        kind: "load",
        chain: first.chain,
        writes: false,
        order: dice.oneOf(["monotonic", "acquire", "seq_cst"]),
      };
      links.splice(1, 0, forwarded);
      chains[first.chain].push(forwarded);
      kept.push(forwarded);
    }
    if (room() > 0 && last.writes && dice.percent(5)) {
      const continuation = drawLink(dice, { role: "both", chain: last.chain }, 100);
      links.push(continuation);
      chains[last.chain].splice(1, 0, continuation);
    }
  }
  return kept;
}

export function ordersOf({ kind, writes }: Link): readonly Ordering[] {
  return legalOrderings[kind === "cmpxchg" && !writes ? "failure" : kind].filter((order) => order !== "unordered");
}

/** Gives a link the first of the choices under which the cycle is still forbidden. */
function weaken<Key extends "order" | "scope">(
  cycle: Cycle,
  profile: Profile,
  link: Link,
  key: Key,
  choices: readonly Link[Key][],
): void {
  const strongest = link[key];
  for (const choice of choices) {
    link[key] = choice;
    if (choice === strongest || brokenBy(cycle, profile.model)) return;
  }
  link[key] = strongest;
}

function narrowScopes(dice: Dice, cycle: Cycle, profile: Profile): void {
  const { threads, chains } = cycle;
  const placement = drawPlacement(dice, threads.length);
  const least = chains.map((chain) =>
    narrowestScope(
      placement,
      chain.map((link) => threads.findIndex((links) => links.includes(link))),
    ),
  );
  cycle.placement = placement;
  cycle.lds = least.map((scope) => profile.hasLds && scope <= workgroupScope && dice.percent(35));
  for (const link of dice.shuffled(threads.flat())) {
    weaken(
      cycle,
      profile,
      link,
      "scope",
      scopes.slice(Math.min((least[link.chain] ?? 0) + (dice.percent(20) ? 1 : 0), scopes.length - 1)),
    );
    if (dice.percent(8)) weaken(cycle, profile, link, "scope", [oneSpace(link.scope)]);
  }
}

export function drawCycle(dice: Dice, profile: Profile): Cycle {
  const cycle = drawRing(dice, profile);
  const kept = decorate(dice, cycle);
  const links = cycle.threads.flat().filter((link) => !kept.includes(link));
  // Accesses go first, so that a fence is left with work to do.
  const order = dice.shuffled(links).sort((a, b) => Number(a.kind === "fence") - Number(b.kind === "fence"));
  // One that stays stronger than it need be tests, say, a seq_cst lowering in a release-acquire shape.
  const strong = dice.percent(40) ? dice.oneOf(links) : undefined;
  const stopsEarly = dice.percent(12);
  for (const link of order) {
    const orders = ordersOf(link);
    if (link === strong || (stopsEarly && dice.percent(50)))
      weaken(cycle, profile, link, "order", orders.slice(dice.below(orders.length - 1) + 1));
    else weaken(cycle, profile, link, "order", link.kind === "fence" ? [undefined, ...orders] : orders);
  }
  for (const [thread, all] of cycle.threads.entries()) cycle.threads[thread] = all.filter((link) => link.order);
  if (profile.hasScopes) narrowScopes(dice, cycle, profile);
  return cycle;
}
