/** Builds a litmus dialect from a CPU architecture, so that litmus tests run the same instructions as compiled code. */
import type { MemorySystem } from "../../semantics/program/machine.js";
import { constant, type Value } from "../../semantics/values/value.js";
import { unknownName } from "../../syntax/unknown-name.js";
import type { LitmusDialect, LitmusRegister } from "../contract/litmus-dialect.js";
import type { Architecture } from "./architecture.js";
import { cachedDecoder, entryOf, type Processor } from "./decoder.js";

export interface DialectDescription
  extends Pick<LitmusDialect, "headers" | "registerBits" | "bigEndian" | "register" | "freeRegisters"> {
  readonly mode?: string;
  /** By the names that `--model` takes. The first is the default. */
  readonly models: Readonly<Record<string, MemorySystem>>;
}

export function litmusDialect(architecture: Architecture, description: DialectDescription): LitmusDialect {
  const { mode = "", models, ...rest } = description;
  const processor: Processor = {
    triple: "",
    bits: rest.registerBits,
    bigEndian: rest.bigEndian,
    features: new Set(),
    mode,
    litmus: true,
  };
  const names = Object.keys(models);
  const registers = new Map<string, LitmusRegister>();
  const zeros: Value[] = [];
  return {
    ...rest,
    register: (name) => {
      const register = registers.get(name) ?? rest.register(name);
      if (register) registers.set(name, register);
      return register;
    },
    decode: cachedDecoder((text) => architecture.decode(text.trim(), processor), processor),
    initialRegister: (register) => {
      zeros[register] ??= constant(architecture.registerBits(register, processor), 0);
      return zeros[register];
    },
    memorySystem: (model = names[0]) => {
      const system = entryOf(models, model);
      if (!system) throw unknownName(`model for ${rest.headers[0]}`, model, names);
      return system;
    },
  };
}
