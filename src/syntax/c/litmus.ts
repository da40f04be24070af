/** A C litmus test as a program, under herd7's conventions. */

import { InputError } from "../diagnostic.js";
import { threadsOf } from "../header.js";
import type { Operand } from "../ir.js";
import { defaultLimits, type Limits } from "../limits.js";
import { spanFinder } from "../line-index.js";
import { isRegisterName } from "../litmus/proposition.js";
import type { InitialValue, LitmusTest, LitmusType } from "../litmus/test.js";
import type { Program } from "../program.js";
import { zeroOf } from "../typing.js";
import { defaultPlatform as platform } from "./platform.js";
import { translate } from "./read.js";
import { Cursor, tokenise } from "./tokens.js";
import { type CType, cInt, integer, irTypeOf, isScalar, pointerTo } from "./types.js";
import { type LitmusDialect, Unit, type Value } from "./unit.js";
import { convert, globalAddress, initialise, intValue, placeAt, temporary } from "./values.js";

function typeOf(type: LitmusType | undefined): CType {
  if (!type) return cInt;
  return type.bits === "pointer" ? pointerTo(cInt) : integer(type.bits, type.signed);
}

/** The globals of a test. One that the initial state does not list is an `int` that starts at zero. */
class Locations {
  private readonly types = new Map<string, CType>();

  constructor(
    private readonly unit: Unit,
    test: LitmusTest,
  ) {
    for (const { name, type } of test.memory) this.types.set(name, typeOf(type));
    for (const { name, type: declared, count, value, span } of test.memory) {
      const element = typeOf(declared);
      const type = irTypeOf(count === undefined ? element : { kind: "array", element, count });
      unit.globals.set(name, { name, type, initial: value ? this.constantOf(value, element) : zeroOf(type), span });
    }
  }

  place(name: string, fresh: CType = cInt): Value {
    if (!this.types.has(name)) {
      this.types.set(name, fresh);
      this.unit.globals.set(name, { name, type: irTypeOf(fresh), initial: zeroOf(irTypeOf(fresh)) });
    }
    return { type: this.types.get(name) ?? fresh, operand: globalAddress(name), isPlace: true };
  }

  constantOf(value: InitialValue, type: CType): Operand {
    const { unit } = this;
    if (value.kind === "number") return convert(unit, intValue(value.value, integer(128, true)), type).operand;
    if (value.kind === "address") {
      const { operand } = placeAt(unit, this.place(value.name), value.offset, cInt);
      return convert(unit, { type: pointerTo(cInt), operand }, type).operand;
    }
    const elements = value.elements.map((element) => this.constantOf({ kind: "number", value: element }, type));
    return { kind: "aggregate", type: irTypeOf({ kind: "array", element: type, count: elements.length }), elements };
  }
}

/**
 * `observed` holds the names that a final state needs. A register such as `0:r0` becomes a global of that name,
 * which only its thread touches.
 */
export function programOfLitmus(
  test: LitmusTest,
  observed: readonly string[],
  limits: Limits = defaultLimits,
): Program {
  const { source } = test;
  const spanAt = spanFinder(source);
  const registers = [...new Set(observed.filter(isRegisterName))];
  const dialect: LitmusDialect = {
    locationOf: (name) => {
      const { type, operand } = locations.place(name);
      return { type: pointerTo(type), operand };
    },
    localOf: (name, type, align) => {
      const register = `${unit.function?.name.slice(1)}:${name}`;
      const isResult = unit.function?.exit && isScalar(type) && registers.includes(register);
      return isResult ? locations.place(register, type) : temporary(unit, type, name, align);
    },
    declareRegisters: (thread) => {
      for (const register of test.registers.filter((found) => String(found.thread) === thread)) {
        const type = typeOf(register.type);
        const value = dialect.localOf(register.name, type);
        if (register.value) initialise(unit, value, { type, operand: locations.constantOf(register.value, type) });
        unit.innermost.set(register.name, { kind: "value", value });
      }
    },
    reportRegisters: (thread) => {
      for (const name of registers.filter((register) => register.startsWith(`${thread}:`))) {
        const local = unit.innermost.get(name.slice(thread.length + 1));
        if (local?.kind === "value" && !unit.globals.has(name))
          initialise(unit, locations.place(name, local.value.type), local.value);
      }
    },
  };
  const parts = test.functions.map(({ start, end }) => tokenise(source.text, spanAt, start, end));
  const tokens = parts.length === 1 ? parts[0] : parts.flat();
  const unit = new Unit(new Cursor(tokens, spanAt, limits), platform, dialect);
  const locations = new Locations(unit, test);
  translate(unit);
  for (const name of observed) locations.place(name.split("[")[0]);

  const module = unit.module();
  const threads = threadsOf(module, { limits });
  if (threads[0] !== "P0") throw new InputError(spanAt(test.functions[0].start), "the test has no function P0");
  const stray = registers.find((name) => !(Number.parseInt(name, 10) < threads.length));
  if (stray) throw new InputError(test.conditionSpan, `${stray} names a thread that the test does not have`);
  return { module, threads, language: "c", source };
}
