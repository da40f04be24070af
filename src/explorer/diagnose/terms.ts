/** Memory and instructions as the program's author knows them: variables, fields and source lines. */
import type { Cell } from "../../semantics/ir/globals.js";
import type { Event, Instruction } from "../../semantics/program/event.js";
import { type Extent, isOnHeap, Plan, threadAt } from "../../semantics/program/image.js";
import type { Allocation } from "../../semantics/program/path.js";
import type { Witness } from "../../semantics/search/run.js";
import { lineOf } from "../../syntax/diagnostic.js";
import type { GlobalVariable, Instruction as IrInstruction, Module, Type } from "../../syntax/ir.js";
import { alignUp } from "../../syntax/layout.js";
import { leafAt, type Shape } from "../../syntax/shape.js";
import { placeOf, textOf } from "../check/interleaving.js";

/** The size of a pointer depends on the target, so without it an array of them has no shape. */
function shapeOfType(type: Type, pointerBytes?: number): Shape | undefined {
  if (type.kind === "struct") return type.shape;
  if (type.kind === "int") return { kind: "scalar", size: Math.ceil(type.bits / 8) };
  if (type.kind !== "array")
    return type.kind === "pointer" && pointerBytes ? { kind: "scalar", size: pointerBytes } : undefined;
  const element = shapeOfType(type.element, pointerBytes);
  return element && { kind: "array", size: type.count * element.size, element };
}

const shapeOfGlobal = (global: GlobalVariable, pointerBytes?: number): Shape | undefined =>
  global.shape ?? shapeOfType(global.type, pointerBytes);

/** Nothing for padding and for the thread library's bookkeeping. */
export function labelOf({ name, global, offset, size }: Cell): string | undefined {
  const shape = shapeOfGlobal(global);
  if (!shape || global.space) return name;
  const leaf = leafAt(shape, offset, size);
  if (!leaf || leaf.shape.kind === "bookkeeping") return undefined;
  return leaf.offset === offset && leaf.shape.size === size ? (global.sourceName ?? global.name) + leaf.path : name;
}

export const sourceLineOf = (instruction: Instruction): string =>
  instruction.isLibrary
    ? "(in the standard library)"
    : instruction.span && !instruction.span.source.file.endsWith(".ll")
      ? lineOf(instruction.span).trim()
      : textOf(instruction);

interface Named extends Extent {
  /** Short, for a step of an interleaving. */
  readonly name: string;
  /** In words, for a block of the heap. */
  readonly description?: string;
  readonly shape: Shape | undefined;
}

/** The names of the memory of one run. */
export class Terms {
  private readonly objects: Named[] = [];
  private readonly pointerBytes: number;

  constructor(
    private readonly module: Module,
    private readonly witness: Witness,
  ) {
    this.pointerBytes = witness.executable.platform.pointerBits / 8;
    for (const global of module.globals) {
      const extent = witness.executable.image.symbols.get(global.name);
      if (extent)
        this.objects.push({
          ...extent,
          name: global.sourceName ?? global.name,
          shape: shapeOfGlobal(global, this.pointerBytes),
        });
    }
  }

  /** The record that an access reaches into, by the outermost `getelementptr` that says. */
  private recordOf({ origin }: Instruction): Shape | undefined {
    const all = this.module.functions
      .find(({ blocks }) => blocks.some(({ instructions }) => origin && instructions.includes(origin)))
      ?.blocks.flatMap(({ instructions }) => instructions);
    let record: Shape | undefined;
    let address =
      origin && "address" in origin ? origin.address : origin?.op === "call" ? origin.arguments[0] : undefined;
    while (address?.kind === "local") {
      const { name } = address;
      const step: IrInstruction | undefined = all?.find(({ result }) => result === name);
      if (step?.op !== "getelementptr") break;
      record = step.record ?? (step.element.kind === "struct" ? step.element.shape : undefined) ?? record;
      address = step.base;
    }
    return record;
  }

  private nameBlock(block: Allocation): Named {
    const uses = this.witness.paths.flatMap(({ events }) => events.filter(({ address }) => isWithin(block, address)));
    const records = new Map(
      [...new Set(uses.map(({ instruction }) => instruction))].map((use) => [use, this.recordOf(use)]),
    );
    const [record] = [...records.values()]
      .flatMap((found) => (found && found.size <= block.size ? found : []))
      .sort((a, b) => b.size - a.size);
    // `make_shared` and `Arc` put their counts before the object.
    const offset = block.size - alignUp(record?.size ?? 0, this.pointerBytes);
    const isLast =
      record &&
      offset > 0 &&
      uses.some(({ address }) => address === block.address) &&
      uses.every(({ instruction, address }) => !records.get(instruction) || address >= block.address + offset);
    const isArray = record && !isLast && block.size >= 2 * record.size;
    const noun = (!isArray && record?.kind === "record" && record.name?.replace(/<.*/, "")) || "block";
    const number = 1 + this.objects.filter(({ name }) => name.startsWith(`${noun}#`)).length;
    return {
      ...block,
      name: `${noun}#${number}`,
      description: `the ${noun} allocated at ${placeOf(block.instruction)}`,
      shape: isLast
        ? { kind: "record", size: block.size, name: undefined, fields: [{ name: "", offset, shape: record }] }
        : isArray
          ? { kind: "array", size: block.size, element: record }
          : record,
    };
  }

  private objectAt(address: number): Named | undefined {
    const known = this.objects.find((object) => isWithin(object, address));
    if (known || address < Plan.threads) return known;
    const thread = threadAt(address);
    const { blocks = [], locals = [] } = this.witness.paths[thread] ?? {};
    const found = (isOnHeap(address) ? blocks : locals).findLast((object) => isWithin(object, address));
    if (!found) return undefined;
    const { origin } = found.instruction;
    const variable = origin?.op === "alloca" ? origin : undefined;
    const name = `P${thread}'s ${variable?.result?.replace(/\.(\d+|addr)$/, "") ?? "local"}`;
    this.objects.push(
      isOnHeap(address)
        ? this.nameBlock(found)
        : { ...found, name, shape: variable && shapeOfType(variable.type, this.pointerBytes) },
    );
    return this.objects.at(-1);
  }

  private pathIn({ shape, address: start }: Named, address: number): string {
    const leaf = shape && leafAt(shape, address - start);
    const rest = address - start - (leaf?.offset ?? 0);
    return (leaf?.path ?? "") + (rest > 0 && leaf?.shape.kind !== "bookkeeping" ? `+${rest}` : "");
  }

  /** Such as `ring.head` or `node#1.next`. */
  nameOf(address: number): string | undefined {
    const object = this.objectAt(address);
    return object && object.name + this.pathIn(object, address);
  }

  /** What a pointer names: the whole object where it points to the start of one. */
  pointeeAt(address: number): string | undefined {
    const object = this.objectAt(address);
    return object?.address === address ? object.name : this.nameOf(address);
  }

  /** Such as `the field next of the node allocated at queue.c:31`. */
  describe(address: number): string | undefined {
    const object = this.objectAt(address);
    if (!object?.description) return this.nameOf(address);
    const path = this.pathIn(object, address);
    const part = path.startsWith("+")
      ? `byte ${path.slice(1)}`
      : `the ${path[0] === "." ? "field" : "element"} ${path.replace(/^\./, "")}`;
    return path ? `${part} of ${object.description}` : object.description;
  }

  /** Where the object that holds an address starts. */
  startOf(address: number): number {
    return this.objectAt(address)?.address ?? address;
  }

  /** The same for every part of a variable, and for the blocks of one allocation site. */
  variableOf({ address }: Event): string {
    const object = this.objectAt(address);
    return object?.description ?? object?.name.replace(/^P\d+'s /, "") ?? String(address);
  }

  /** What the names of blocks in a text stand for. */
  legendOf(text: string): string[] {
    return this.objects.flatMap(({ name, description }) =>
      description && text.includes(name) ? `${name} is ${description}` : [],
    );
  }
}

const isWithin = ({ address: start, size }: Extent, address: number): boolean =>
  address >= start && address < start + size;
