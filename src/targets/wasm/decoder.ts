/**
 * Decodes one function. The height of the stack is known at each instruction, so every operand is a register.
 * In the form of LLVM's tests, an operand `$pop3` is on the stack and `$3` is a local; `$push3=`, `$3=` and `$drop=`
 * say where a result goes.
 */
import { instructionAt } from "../../semantics/program/image.js";
import type { Thread } from "../../semantics/program/thread.js";
import { findRoutine } from "../../semantics/runtime/routines.js";
import { eq, isZero, not } from "../../semantics/values/integer.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { parseIntegerIn } from "../../syntax/assembly/expression.js";
import type { CodeLine } from "../../syntax/assembly/object-file.js";
import { quoted, splitMnemonic, splitOperands, unquoted } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { entryOf, nothing, type Run } from "../loader/decoder.js";
import {
  callFunction,
  callRoutine,
  type FunctionType,
  functionTypeOf,
  getSlot,
  globalRegisters,
  localSlot,
  returnFromFunction,
  setSlot,
  stackSlot,
  widthsOf,
} from "./frames.js";
import { type Evaluate, type Operation, operationOf } from "./operations.js";

export type Receiver = (thread: Thread, results: readonly Value[]) => void;

/** What a function needs from the loaded program. */
export interface Surroundings {
  readonly evaluate: Evaluate;
  readonly entryOf: (name: string) => number | undefined;
  readonly declaredType: (name: string) => FunctionType;
  /** The type of the function that starts at an instruction. */
  readonly typeAt: (entry: number) => FunctionType | undefined;
  /** For each call, where its results go. */
  readonly receivers: Map<number, Receiver>;
}

/** A block, a loop, or the body of the function. */
interface Construct {
  readonly kind: string;
  readonly height: number;
  readonly results: number;
  /** Where a branch to it goes. For a block that is known only at its end. */
  target: number;
}

interface Parsed {
  readonly mnemonic: string;
  readonly immediates: readonly string[];
  readonly sources: readonly string[];
  readonly sinks: readonly string[];
}

function parse(text: string): Parsed {
  const [mnemonic, rest] = splitMnemonic(text);
  const operands = splitOperands(rest).flatMap((operand) => {
    const [, offset, base, alignment] = /^([^()]*)\((\$\w+)\)(.*)$/.exec(operand) ?? [];
    return base ? [offset + alignment, base] : [operand];
  });
  const registers = operands.filter((operand) => operand.startsWith("$"));
  return {
    mnemonic,
    immediates: operands.filter((operand) => !operand.startsWith("$")),
    sources: registers.filter((operand) => !operand.endsWith("=")),
    sinks: registers.filter((operand) => operand.endsWith("=")),
  };
}

const numberOf = (text = ""): number => parseIntegerIn(text.replace(/^\$|=$/g, ""), 0, 1 << 20);

/** Gives a closure for each line from the function's `.functype`, which is instruction `entry`, to its end. */
export function decodeFunction(lines: readonly CodeLine[], entry: number, surroundings: Surroundings): Run[] {
  const decoder = new Decoder(surroundings);
  return lines.map(({ text, span }, index) => {
    try {
      return decoder.decode(text, entry + index);
    } catch (error) {
      throw error instanceof InputError ? error.at(span) : error;
    }
  });
}

class Decoder {
  private readonly open: Construct[] = [];
  private height = 0;
  private locals = 0;
  /** After a jump the stack has whatever the rest of the block takes from it. */
  private isUnreachable = false;
  private line: Parsed = parse("");

  constructor(private readonly surroundings: Surroundings) {}

  decode(text: string, index: number): Run {
    this.line = parse(text);
    const { mnemonic, immediates, sources } = this.line;
    const [immediate = ""] = immediates;
    switch (mnemonic) {
      case ".functype": {
        const { parameters, results } = functionTypeOf(text);
        this.locals = parameters.length;
        this.open.push({ kind: "function", height: 0, results: results.length, target: -1 });
        return nothing;
      }
      case ".local": {
        const zeros = widthsOf(immediates.join()).map((bits) => ({
          slot: localSlot(this.locals++),
          zero: constant(bits, 0),
        }));
        return (thread) => {
          for (const { slot, zero } of zeros) setSlot(thread, slot, zero);
        };
      }
      case "block":
      case "loop":
        this.open.push({
          kind: mnemonic,
          height: this.height,
          results: widthsOf(immediates.join()).length,
          target: index,
        });
        return nothing;
      case "end_block":
      case "end_loop":
      case "end_function":
        return this.close(mnemonic.slice("end_".length), index);
      case "br":
      case "return":
        return this.ending(this.branchTo(mnemonic === "br" ? numberOf(immediate) : this.open.length - 1, sources));
      case "br_if": {
        const condition = this.take([32]);
        const branch = this.branchTo(numberOf(immediate));
        return (thread) => {
          if (thread.branch(not(isZero(condition(thread)[0])))) branch(thread);
        };
      }
      case "br_table": {
        const selector = this.take([32]);
        const branches = splitOperands(immediates.join().replace(/[{}]/g, "")).map((depth) =>
          this.branchTo(numberOf(depth)),
        );
        if (branches.length === 0) throw new InputError(undefined, "br_table needs a list of depths");
        return this.ending((thread) => {
          const [value] = selector(thread);
          branches.find((_, i) => i === branches.length - 1 || thread.branch(eq(value, constant(32, i))))?.(thread);
        });
      }
      case "call":
      case "call_indirect":
        return this.call(index);
      default: {
        const { takes, gives, run } =
          this.variable() ?? operationOf(mnemonic, immediates.join(), this.surroundings.evaluate);
        const operands = this.take(takes);
        const receive = this.give(gives);
        this.isUnreachable ||= mnemonic === "unreachable";
        return (thread) => receive(thread, run(thread, operands(thread)));
      }
    }
  }

  private ending(run: Run): Run {
    this.isUnreachable = true;
    return run;
  }

  private pop(): number {
    const floor = this.open.at(-1)?.height ?? 0;
    if (this.height > floor) return stackSlot(--this.height);
    if (this.isUnreachable) return stackSlot(floor);
    throw new InputError(undefined, `the stack has too few operands for ${quoted(this.line.mnemonic)}`);
  }

  private take(widths: readonly number[], sources = this.line.sources): (thread: Thread) => Value[] {
    const { mnemonic } = this.line;
    if (sources.length > 0 && sources.length !== widths.length) {
      throw new InputError(undefined, `${quoted(mnemonic)} takes ${widths.length} operands`);
    }
    const slots: number[] = [];
    for (let i = widths.length - 1; i >= 0; i--) {
      slots[i] = !sources[i] || sources[i].startsWith("$pop") ? this.pop() : localSlot(numberOf(sources[i]));
    }
    return (thread) =>
      slots.map((slot, i) => {
        const value = getSlot(thread, slot);
        if (widths[i] === 0 || value.width === widths[i]) return value;
        throw new InputError(undefined, `${quoted(mnemonic)} needs ${widths[i]} bits, and is given ${value.width}`);
      });
  }

  private give(count: number): Receiver {
    const slots = Array.from({ length: count }, (_, i) => {
      const sink = this.line.sinks[i] ?? "$push";
      if (sink === "$drop=") return undefined;
      return sink.startsWith("$push") ? stackSlot(this.height++) : localSlot(numberOf(sink));
    });
    return (thread, results) => {
      for (const [i, slot] of slots.entries()) if (slot !== undefined) setSlot(thread, slot, results[i]);
    };
  }

  private variable(): Operation | undefined {
    const { mnemonic, immediates, sinks } = this.line;
    const [, space, verb] = /^(local|global)\.(get|set|tee|copy)$/.exec(mnemonic) ?? [];
    if (!space) return undefined;
    if (immediates.length === 0 && sinks.length > 0)
      return { takes: [0], gives: sinks.length, run: (_, [value]) => [value, value] };
    const register = space === "global" ? entryOf(globalRegisters, immediates[0]) : localSlot(numberOf(immediates[0]));
    if (register === undefined) throw notModelled(`the global ${quoted(immediates[0] ?? "")}`);
    if (space === "local" && register >= localSlot(this.locals))
      throw new InputError(undefined, `there is no local ${immediates[0]}`);
    if (verb === "get")
      return {
        takes: [],
        gives: 1,
        run: (thread) => [space === "local" ? getSlot(thread, register) : thread.get(register)],
      };
    const run: Operation["run"] = (thread, values) => {
      if (space === "local") setSlot(thread, register, values[0]);
      else thread.set(register, values[0]);
      return values;
    };
    return { takes: [0], gives: verb === "tee" ? 1 : 0, run };
  }

  /** Leaves the stack as it is, since the branch may not be taken. */
  private branchTo(depth: number, sources: readonly string[] = []): Run {
    const construct = this.open[this.open.length - 1 - depth];
    if (!construct) throw new InputError(undefined, `there is no block or loop at depth ${depth}`);
    const { height } = this;
    const carried = this.take(Array(construct.kind === "loop" ? 0 : construct.results).fill(0), sources);
    this.height = height;
    return (thread) => {
      for (const [i, value] of carried(thread).entries()) setSlot(thread, stackSlot(construct.height + i), value);
      thread.jump(construct.target);
    };
  }

  private close(kind: string, index: number): Run {
    const construct = this.open.pop();
    if (construct?.kind !== kind)
      throw new InputError(undefined, `this ends no ${kind}: the ${construct?.kind} is still open`);
    const height = construct.height + construct.results;
    if (!this.isUnreachable && this.height !== height) {
      throw new InputError(
        undefined,
        `the ${kind} leaves ${this.height - construct.height} values on the stack, not ${construct.results}`,
      );
    }
    [this.height, this.isUnreachable] = [height, false];
    if (kind !== "loop") construct.target = index;
    if (kind !== "function") return nothing;
    const { receivers } = this.surroundings;
    return (thread) => {
      const results = Array.from({ length: height }, (_, i) => getSlot(thread, stackSlot(i)));
      receivers.get(returnFromFunction(thread, results[0]))?.(thread, results);
    };
  }

  private call(index: number): Run {
    const { mnemonic, immediates, sources, sinks } = this.line;
    const { declaredType, typeAt, receivers } = this.surroundings;
    const isDirect = mnemonic === "call";
    const name = unquoted(immediates[0] ?? "");
    const untyped = { parameters: sources.slice(1).map(() => 0), results: sinks.map(() => 0) };
    const type = isDirect ? declaredType(name) : sources.length > 0 ? untyped : functionTypeOf(immediates.join());
    const operands = this.take(isDirect ? type.parameters : [...type.parameters, 32]);
    const receive = this.give(type.results.length);
    receivers.set(index, receive);
    return (thread) => {
      const values = operands(thread);
      const pointer = isDirect ? undefined : values.pop();
      const entry = pointer ? instructionAt(Number(thread.resolve(pointer))) : this.surroundings.entryOf(name);
      if (entry !== undefined) {
        const actual = typeAt(entry);
        const fits =
          actual?.parameters.join() === values.map(({ width }) => width).join() &&
          actual.results.length === type.results.length;
        if (!fits) thread.trap("it calls something that is no function of that type");
        return callFunction(thread, entry, values);
      }
      const routine = findRoutine(name);
      if (!routine) throw notModelled(`${quoted(name)}, which the assembly does not define,`);
      return receive(thread, callRoutine(thread, routine, values, type));
    };
  }
}
