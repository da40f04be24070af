/**
 * The IR's axioms, for a graph that grows one event at a time. Happens-before is kept as vector clocks, which never
 * change once an event is added. An event with a narrower scope than the system is taken to order nothing.
 */
import { closesCycle } from "../machines/global-order/graph-rules.js";
import { Annotation, overlap } from "../program/event.js";
import {
  type Graph,
  type GraphEvent,
  type GraphRules,
  happensBefore,
  including,
  isSystemAtomic,
  joined,
  noEvents,
} from "../program/graph.js";
import type { Variant } from "./axioms.js";

const orders = ({ action: { event } }: GraphEvent, annotation: number): boolean =>
  (event.annotations & (annotation | Annotation.unordered)) === annotation && isSystemAtomic(event);

function synchronise(event: GraphEvent, previous: GraphEvent | undefined, variant: Variant): void {
  const { thread, index, source, location } = event;
  if (previous) {
    event.hb = previous.hb;
    event.fenced = previous.fenced;
    event.acquirable = previous.acquirable;
  }
  if (!orders(event, Annotation.atomic)) return;
  const [acquires, releases] = [event.annotations & Annotation.acquire, event.annotations & Annotation.release];
  if (!location) {
    if (acquires) event.hb = joined(event.hb, event.acquirable);
    if (releases) event.fenced = including(event.hb, thread, index + 1);
  } else if (event.writes) {
    event.released = releases ? including(event.hb, thread, index + 1) : event.fenced;
    // An update prolongs the release sequence of what it read.
    event.released = joined(event.released, source?.source?.released ?? noEvents);
    if (!variant.extendsReleaseSequences) return;
    const head = location.accesses.findLast(
      (own) => own.thread === thread && own.writes && orders(own, Annotation.release),
    );
    if (head) event.released = joined(event.released, including(head.hb, thread, head.index + 1));
  } else if (acquires) event.hb = joined(event.hb, source?.released ?? noEvents);
  else event.acquirable = joined(event.acquirable, source?.released ?? noEvents);
}

/** Twice a write's position, and one more for its readers: the order of the extended coherence relation. */
const placeOf = (access: GraphEvent): number => 2 * access.rank + (access.writes ? 0 : 1);
const isCoherent = (access: GraphEvent): boolean =>
  access.location !== undefined && (access.annotations & Annotation.unordered) === 0;
const isOverwrittenBy = (a: GraphEvent, b: GraphEvent): boolean =>
  b.writes && a.location === b.location && isCoherent(a) && a.rank < b.position;

/** The seq_cst relation of Lahav and others, or most of it. */
class SeqCstRelation {
  private readonly all: GraphEvent[] = [];

  constructor(private readonly graph: Graph) {
    for (const own of graph.threads)
      for (const event of own) if (orders(event, Annotation.sequential)) this.all.push(event);
  }

  /** A new cycle goes through the latest event, or through a fence that happens before it. */
  hasCycle(latest: GraphEvent): boolean {
    const { all } = this;
    const isStart = (event: GraphEvent): boolean =>
      event === latest || (!event.location && happensBefore(event, latest));
    return all.length > 1 && all.some((event) => isStart(event) && this.returnsTo(event));
  }

  private returnsTo(start: GraphEvent): boolean {
    const walk = this.graph.newWalk();
    const agenda = [start];
    for (let from = agenda.pop(); from; from = agenda.pop()) {
      for (const to of this.all) {
        if (to.metIn === walk || (to === from && to.location) || !this.relates(from, to)) continue;
        if (to === start) return true;
        to.metIn = walk;
        agenda.push(to);
      }
    }
    return false;
  }

  private relates(a: GraphEvent, b: GraphEvent): boolean {
    if (a.thread === b.thread && a.index < b.index) return true;
    if (a.location && b.location) {
      if (a.location === b.location) return isOverwrittenBy(a, b) || happensBefore(a, b);
      return happensBefore(a, b) && this.happensBeforeApart(a, b);
    }
    if (a.location)
      return a.location.writes.some(
        (write) => write.index >= 0 && isOverwrittenBy(a, write) && happensBefore(write, b),
      );
    if (b.location)
      return b.location.accesses.some(
        (access) => access.index >= 0 && isOverwrittenBy(access, b) && happensBefore(a, access),
      );
    return happensBefore(a, b) || this.graph.threads.some((own) => own.some((access) => this.links(a, access, b)));
  }

  /** Whether an access after one fence is, in coherence order, before an access before another. */
  private links(first: GraphEvent, access: GraphEvent, second: GraphEvent): boolean {
    if (!access.location || !isCoherent(access) || !happensBefore(first, access)) return false;
    const place = placeOf(access);
    return access.location.accesses.some(
      (other) => other.index >= 0 && placeOf(other) > place && isCoherent(other) && happensBefore(other, second),
    );
  }

  /** Whether the happens-before between them starts and ends with a step in program order to another location. */
  private happensBeforeApart(a: GraphEvent, b: GraphEvent): boolean {
    const [first, second] = [this.graph.threads[a.thread], this.graph.threads[b.thread]];
    let [after, before] = [a.index + 1, b.index - 1];
    while (after < first.length && overlap(first[after].action.event, a.action.event)) after++;
    while (before >= 0 && overlap(second[before].action.event, b.action.event)) before--;
    return after < first.length && before >= 0 && happensBefore(first[after], second[before]);
  }
}

export function irGraphRules(variant: Variant, allowsLoadBuffering: boolean): GraphRules {
  return {
    synchronise: (event, previous) => synchronise(event, previous, variant),
    admits: variant.isSequentiallyConsistent
      ? (graph, latest) => !closesCycle(graph, latest)
      : (graph, latest) =>
          !graph.hasSequentialEvents || !closesCycle(graph, latest) || !new SeqCstRelation(graph).hasCycle(latest),
    // A non-atomic read of a write that does not happen before it is a race. The search sees to the dependencies.
    keepsOrder: (read) => !allowsLoadBuffering || (read.event.annotations & Annotation.atomic) === 0,
  };
}
