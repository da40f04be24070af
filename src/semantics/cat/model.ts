/** A model that is ready for any architecture. It is compiled once for each that it meets. */
import type { ModelFiles } from "../../syntax/cat/model-files.js";
import { notModelled } from "../../syntax/diagnostic.js";
import type { MemorySystem } from "../program/machine.js";
import type { Vocabulary } from "../program/specification.js";
import { type CompiledModel, compileModel } from "./compile.js";
import { catSystem } from "./machine.js";

export class CatModel {
  private readonly compiled = new Map<Vocabulary, CompiledModel>();

  constructor(readonly files: ModelFiles) {}

  compiledFor(vocabulary: Vocabulary): CompiledModel {
    const model = this.compiled.get(vocabulary) ?? compileModel(this.files, vocabulary);
    this.compiled.set(vocabulary, model);
    return model;
  }

  systemFor(vocabulary: Vocabulary): MemorySystem {
    return catSystem(this.compiledFor(vocabulary));
  }

  /** This model, on the events of a built-in one. */
  inPlaceOf({ name, specification }: MemorySystem): MemorySystem {
    if (!specification) throw notModelled(`a .cat model in place of ${name}`, undefined, "give a CPU as the target");
    return this.systemFor(specification.vocabulary);
  }
}
