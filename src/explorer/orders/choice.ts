/**
 * Chooses an order for each site by trying programs. A stronger order only takes behaviours away, so a site that has
 * been settled need not be tried again when others are weakened.
 */
import { type Order, ordersFor, type Site } from "./sites.js";

export type Orders = ReadonlyMap<Site, Order>;

export interface Trial {
  /** Nothing where its search was cut short, or it does not compile. */
  readonly isSound: boolean | undefined;
  /** Equal for two trials that make the same accesses with the same orders. */
  readonly accesses: string;
}

type Try = (orders: Orders) => Trial;

const strengths: Readonly<Record<Order, number>> = {
  none: 0,
  relaxed: 0,
  acquire: 1,
  release: 2,
  acq_rel: 3,
  seq_cst: 7,
};
const isAtMost = (a: Order, b: Order): boolean => (strengths[a] & ~strengths[b]) === 0;
const withOrder = (orders: Orders, site: Site, order: Order): Orders => new Map(orders).set(site, order);

/** Lowers each site in turn as far as the program stays sound. With `unused`, a site that no run reaches is left alone. */
function lowered(start: Orders, floorOf: (site: Site) => Order, attempt: Try, unused?: string): Orders {
  let [orders, accesses] = [start, unused];
  // A fence that can go saves more than an access that can be relaxed.
  for (const [site, order] of [...start].sort(([a], [b]) => Number(b.kind === "fence") - Number(a.kind === "fence"))) {
    for (const weaker of ordersFor[site.kind]) {
      if (weaker === order || !isAtMost(weaker, order) || !isAtMost(floorOf(site), weaker)) continue;
      const trial = attempt(withOrder(orders, site, weaker));
      if (!trial.isSound) continue;
      if (unused === undefined || trial.accesses !== accesses)
        [orders, accesses] = [withOrder(orders, site, weaker), trial.accesses];
      break;
    }
  }
  return orders;
}

/** For a sound program: orders of which none can be weakened further. */
export const weakest = (sites: readonly Site[], first: Trial, attempt: Try): Orders =>
  lowered(new Map(sites.map((site) => [site, site.order])), () => "relaxed", attempt, first.accesses);

/** For a broken one: one site's change if that mends it, or else changes of which none can be spared. Nothing if none do. */
export function mending(sites: readonly Site[], attempt: Try): Orders | undefined {
  const strongest: Orders = new Map(sites.map((site) => [site, "seq_cst"]));
  if (!attempt(strongest).isSound) return undefined;
  const spared = lowered(strongest, ({ order }) => order, attempt);
  if ([...spared].filter(([site, order]) => order !== site.order).length <= 1) return spared;
  for (const order of ordersFor.update) {
    for (const site of sites) {
      if (order === site.order || !isAtMost(site.order, order) || !ordersFor[site.kind].includes(order)) continue;
      const single = new Map([[site, order]]);
      if (attempt(single).isSound) return single;
    }
  }
  return spared;
}
