/** The events of the primitives that a `.def` file is written in, as herd7 7.58 makes them. */
import type { Marks } from "../cat/vocabulary.js";
import { Annotation, Pair } from "../program/event.js";
import type { Thread } from "../program/thread.js";
import { add, eq, ne, zext } from "../values/integer.js";
import { constant, dependingOn, type Value } from "../values/value.js";

export const wordBytes = 4;
export const word = (bits: bigint | number): Value => constant(8 * wordBytes, bits);

/** Makes the events of one statement. */
export class Events {
  /** `control` has the reads that decide the conditions round it. With `keepsTags`, the model says what `mb` means. */
  constructor(
    readonly thread: Thread,
    private readonly control: bigint,
    private readonly keepsTags: boolean,
  ) {}

  private marks(tags: readonly string[], sets: readonly string[] = []): Marks {
    return { tags, sets, control: this.control };
  }

  load(address: Value, tags: readonly string[]): Value {
    return this.thread.read(
      address,
      wordBytes,
      tags.length > 0 ? Annotation.atomic : Annotation.plain,
      this.marks(tags),
    );
  }

  store(address: Value, value: Value, tags: readonly string[]): undefined {
    this.thread.write(address, value, tags.length > 0 ? Annotation.atomic : Annotation.plain, this.marks(tags));
  }

  fence(tags: readonly string[]): undefined {
    this.thread.fence({ name: tags.join(), orders: Pair.none }, Annotation.plain, this.marks(tags));
  }

  /** An event that has a location, but neither reads nor writes: the model says how such events meet. */
  at(address: Value, set: string, tags: readonly string[] = []): undefined {
    const lock = { address: Number(this.thread.resolve(address)), dependencies: address.dependencies };
    this.thread.fence({ name: tags.join() || set, orders: Pair.none }, Annotation.plain, {
      ...this.marks(tags, [set]),
      lock,
    });
  }

  /** Gives the old value. With `isWanted`, it may fail, and then orders nothing. */
  update(
    address: Value,
    given: readonly string[],
    change: (old: Value) => Value,
    isWanted?: (old: Value) => Value,
  ): Value {
    const { thread, keepsTags } = this;
    const succeeds = !isWanted || thread.choose(2) === 0;
    const tagsOf = (kept: readonly string[]): readonly string[] =>
      keepsTags ? given : succeeds && kept.includes(given[0]) ? given : ["once"];
    const isFenced = succeeds && !keepsTags && given[0] === "mb";
    const annotations = Annotation.atomic | (succeeds ? Annotation.update : 0);
    if (isFenced) this.fence(given);
    const old = thread.read(address, wordBytes, annotations, this.marks(tagsOf(["acquire", "noreturn"]), ["RMW"]));
    if (isWanted) thread.assume(eq(isWanted(old), constant(1, +succeeds)));
    if (succeeds) thread.writeBack(address, change(old), annotations, this.marks(tagsOf(["release"]), ["RMW"]));
    if (isFenced) this.fence(given);
    return old;
  }

  /** An answer that the model will hold to the lock's state. What follows depends on the event that gave it. */
  ask(address: Value, ifYes: readonly string[], ifNo: string): Value {
    const isYes = this.thread.choose(2) === 0;
    const [first, ...rest] = isYes ? ifYes : [ifNo];
    this.at(address, first);
    const answer = dependingOn(word(+isYes), this.thread.latestAccess());
    for (const set of rest) this.at(address, set);
    return answer;
  }
}

export interface Primitive {
  /** A letter for each: a value, a location such as `*p`, or an operator. */
  readonly operands: string;
  readonly isVoid?: boolean;
  /** It gets the address of a location, and the operator apart from the values. */
  readonly run: (
    events: Events,
    values: readonly Value[],
    tags: readonly string[],
    operator: (a: Value, b: Value) => Value,
  ) => Value | undefined;
}

const addUnless = (events: Events, [address, amount, limit]: readonly Value[], tags: readonly string[]): Value =>
  events.update(
    address,
    tags.length > 0 ? tags : ["mb"],
    (old) => add(old, amount),
    (old) => ne(old, limit),
  );

export const primitives: Readonly<Record<string, Primitive>> = {
  __load: { operands: "l", run: (events, [address], tags) => events.load(address, tags) },
  __store: {
    operands: "lv",
    isVoid: true,
    run: (events, [address, value], tags) => events.store(address, value, tags),
  },
  __fence: { operands: "", isVoid: true, run: (events, _, tags) => events.fence(tags) },
  __xchg: { operands: "vv", run: (events, [address, value], tags) => events.update(address, tags, () => value) },
  __cmpxchg: {
    operands: "vvv",
    run: (events, [address, expected, value], tags) =>
      events.update(
        address,
        tags,
        () => value,
        (old) => eq(old, expected),
      ),
  },
  __atomic_op: {
    operands: "vov",
    isVoid: true,
    run: (events, [address, value], tags, operator) =>
      events.update(address, tags.length > 0 ? tags : ["noreturn"], (old) => operator(old, value)),
  },
  __atomic_fetch_op: {
    operands: "vov",
    run: (events, [address, value], tags, operator) => events.update(address, tags, (old) => operator(old, value)),
  },
  __atomic_op_return: {
    operands: "vov",
    run: (events, [address, value], tags, operator) =>
      operator(
        events.update(address, tags, (old) => operator(old, value)),
        value,
      ),
  },
  __atomic_add_unless: { operands: "vvv", run: addUnless },
  atomic_add_unless: {
    operands: "vvv",
    run: (events, values, tags) => zext(ne(addUnless(events, values, tags), values[2]), 8 * wordBytes),
  },
  __lock: {
    operands: "v",
    isVoid: true,
    run(events, [address]) {
      events.at(address, "LKR");
      events.at(address, "LKW");
    },
  },
  __unlock: { operands: "v", isVoid: true, run: (events, [address]) => events.at(address, "UL") },
  __trylock: { operands: "v", run: (events, [address]) => events.ask(address, ["LKR", "LKW"], "LF") },
  __islocked: { operands: "v", run: (events, [address]) => events.ask(address, ["RL"], "RU") },
  __srcu: { operands: "v", isVoid: true, run: (events, [address], tags) => events.at(address, "SRCU", tags) },
};
