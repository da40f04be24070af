/** What each instruction of each thread does, over all of its executions. */
import { Annotation } from "../../../semantics/program/event.js";
import type { Executable } from "../../../semantics/program/executable.js";
import { type Extent, Plan } from "../../../semantics/program/image.js";
import type { Thread } from "../../../semantics/program/thread.js";
import { exploreExecutable } from "../../../semantics/search/exploration.js";
import type { Value } from "../../../semantics/values/value.js";
import type { Span } from "../../../syntax/diagnostic.js";
import type { Limits } from "../../../syntax/limits.js";

export interface TracedAccess extends Extent {
  readonly writes: boolean;
  /** Whether it is a plain access to the stack. */
  readonly isFrame: boolean;
  /** Whether it is an update or a store-conditional. */
  readonly updates: boolean;
  /** Whether its address depends on a read. */
  readonly isDependent: boolean;
}

/** An instruction in one chain of calls. */
export interface Site {
  /** The instructions that made the calls, then this one. */
  readonly position: readonly number[];
  readonly text: string;
  readonly span: Span | undefined;
  /** How often one execution can read each register. */
  readonly reads: Map<number, number>;
  /** What it leaves in each register that it can set: a number, if always the same one and free of dependencies. */
  readonly writes: Map<number, bigint | undefined>;
  /** The registers that some execution leaves alone. */
  readonly spared: Set<number>;
  readonly accesses: Map<string, TracedAccess>;
  /** By `keyOf`. The end of the thread is the key of no site. */
  readonly successors: Set<string>;
  isBarrier: boolean;
  /** Whether it branches on something that depends on a read. */
  steers: boolean;
  executions: number;
}

export const keyOf = (position: readonly number[]): string => position.join();
export const keyAfter = ({ position }: Site): string => keyOf([...position.slice(0, -1), (position.at(-1) ?? 0) + 1]);

const numberIn = ({ bits, dependencies, pick }: Value): bigint | undefined => (dependencies | pick ? undefined : bits);

/** Runs one instruction on a thread that notes what is asked of it. */
function observe(thread: Thread, run: (thread: Thread) => void, site: Site, calls: number[]): void {
  const written = new Map<number, bigint | undefined>();
  const read: number[] = [];
  let next = thread.pc + 1;
  let isLast = false;
  const access = (address: Value, size: number, writes: boolean, annotations = 0): void => {
    const at = Number(thread.resolve(address));
    if (thread.executable.image.regionAt(at, size)?.constant && numberIn(address) !== undefined) return;
    const updates = (annotations & (writes ? Annotation.exclusive : Annotation.update)) !== 0;
    const isFrame = annotations === 0 && at >= Plan.threads;
    const isDependent = numberIn(address) === undefined;
    site.accesses.set([at, size, writes, isDependent].join(), {
      address: at,
      size,
      writes,
      updates,
      isFrame,
      isDependent,
    });
  };
  const steer = (value: Value): void => {
    site.steers ||= numberIn(value) === undefined;
  };
  const leave = (instruction: number): void => {
    next = instruction;
  };
  const hooks: {
    readonly [Name in keyof Thread]?: (
      ...values: Parameters<Extract<Thread[Name], (...values: never[]) => unknown>>
    ) => void;
  } = {
    get: (register) => {
      if (written.has(register)) return;
      read.push(register);
      site.reads.set(
        register,
        Math.max(site.reads.get(register) ?? 0, read.filter((other) => other === register).length),
      );
    },
    set: (register, value) => written.set(register, numberIn(typeof value === "function" ? value(register) : value)),
    read: (address, size, annotations) => access(address, size, false, annotations),
    write: (address, value, annotations) => access(address, value.width / 8, true, annotations),
    loadReserved: (address, size) => access(address, size, false, Annotation.exclusive),
    storeConditional: (address, value) => access(address, value.width / 8, true, Annotation.exclusive),
    fence: () => {
      site.isBarrier = true;
    },
    branch: steer,
    dependOn: steer,
    jump: leave,
    call: (instruction) => {
      calls.push(thread.pc);
      leave(instruction);
    },
    returnTo: (instruction) => {
      calls.pop();
      leave(instruction);
    },
    exit: () => site.successors.add("end"),
    finish: () => {
      site.successors.add("end");
      isLast = true;
    },
  };
  run(
    new Proxy(thread, {
      get(_, name: keyof Thread) {
        const member = thread[name];
        if (typeof member !== "function") return member;
        return (...values: unknown[]): unknown => {
          const hook = hooks[name];
          if (hook) Reflect.apply(hook, undefined, values);
          return Reflect.apply(member, thread, values);
        };
      },
    }),
  );
  if (isLast) return;
  for (const register of new Set([...written.keys(), ...site.writes.keys()])) {
    const isAlways = written.has(register) && (site.executions === 0 || site.writes.has(register));
    const isSame = site.executions === 0 || site.writes.get(register) === written.get(register);
    if (!isAlways) site.spared.add(register);
    site.writes.set(register, isAlways && isSame ? written.get(register) : undefined);
  }
  site.executions++;
  site.successors.add(keyOf([...calls, next]));
}

/** For each thread its sites by key, the first being where it starts. */
export function trace(executable: Executable, limits: Limits): Map<string, Site>[] {
  const threads = executable.threads.map(() => new Map<string, Site>());
  const callsOf = new WeakMap<Thread, number[]>();
  const code = executable.code.map((instruction) => ({
    ...instruction,
    run(thread: Thread): void {
      const calls = callsOf.get(thread) ?? [];
      callsOf.set(thread, calls);
      const position = [...calls, thread.pc];
      const sites: Map<string, Site> | undefined = threads[thread.index];
      const site = sites?.get(keyOf(position)) ?? {
        position,
        text: instruction.text(),
        span: instruction.span,
        reads: new Map(),
        writes: new Map(),
        spared: new Set(),
        accesses: new Map(),
        successors: new Set(),
        isBarrier: false,
        steers: false,
        executions: 0,
      };
      sites?.set(keyOf(position), site);
      observe(thread, instruction.run, site, calls);
    },
  }));
  exploreExecutable({ ...executable, code }, { limits });
  return threads;
}
