/** What a model gives the commit-order machine: axioms over a history. */

import type { Relation, Relations } from "../../axiomatic/relations.js";
import type { Event } from "../../program/event.js";
import type { GraphRules } from "../../program/graph.js";
import type { Extent } from "../../program/image.js";
import type { Fault, KeptOrder, Rule } from "../../program/machine.js";
import type { Path } from "../../program/path.js";
import type { Setting } from "../../program/setting.js";

/** An event, numbered across threads. */
export interface Node {
  readonly id: number;
  readonly thread: number;
  readonly event: Event;
}

export type Located = Pick<Node, "thread" | "event">;

/** The communication so far. It only grows, so an axiom that a prefix breaks stays broken. */
export interface History {
  readonly rf: Relation;
  readonly co: Relation;
  readonly fr: Relation;
}

export interface Races {
  readonly faults: readonly Fault[];
  /** Every race, whether or not it is a fault by itself. */
  readonly between: readonly Fault[];
  /** By node, the writes of other threads that make some bytes of a read `undef`, or of what a write leaves behind. */
  readonly racy: ReadonlyMap<number, readonly Extent[]>;
}

export interface Axioms {
  /** The first axiom that the history breaks. The machine itself keeps per-location coherence and atomicity. */
  readonly broken: (history: History) => Rule | undefined;
  /** Given only where these paths could race or touch freed memory. */
  readonly races?: (history: History) => Races;
  readonly keptOrders?: (history: History) => KeptOrder[];
}

export interface AxiomContext {
  readonly relations: Relations;
  readonly nodes: readonly Node[];
  readonly paths: readonly Pick<Path, "events" | "blocks" | "locals">[];
  readonly executable: Pick<Setting, "image" | "placement" | "racesGiveUndef">;
}

export interface CommitOrderModel {
  readonly name: string;
  readonly axioms: (context: AxiomContext) => Axioms;
  /** Whether the halves of an update are one event in the axioms: the read's node. */
  readonly mergesUpdates?: boolean;
  /** No load buffering: every access waits for those before it. */
  readonly commitsInProgramOrder?: boolean;
  readonly hasSemanticDependencies?: boolean;
  readonly graphRules?: GraphRules;
  /** Whether a witness shows a write reaching each thread that reads it. */
  readonly showsPropagation?: boolean;
  /** Lifts the rule against thin air: a read may take one of these values before its source commits. */
  readonly guesses?: (address: number, size: number) => readonly bigint[];
  /**
   * Where coherence is partial: whether two accesses keep it between them. The machine then keeps coherence and
   * atomicity only for an access that is coherent with each write of its location, and leaves the rest to the axioms.
   */
  readonly areCoherent?: (a: Located, b: Located, placement: Setting["placement"]) => boolean;
  /** Lifts per-location coherence and atomicity too, to find the history that an outcome would need. */
  readonly isUnconstrained?: boolean;
}
