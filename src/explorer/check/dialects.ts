/** What the IR of C++ and of Rust needs before it runs as its author means it. */
import type { SourceText } from "../../syntax/diagnostic.js";
import { type Block, type Instruction, type IrFunction, type Module, pointerType, voidType } from "../../syntax/ir.js";
import { dialectOf } from "./options.js";

export const withBlocks = (module: Module, change: (block: Block) => Instruction[]): Module => ({
  ...module,
  functions: module.functions.map((found) => ({
    ...found,
    blocks: found.blocks.map((block) => ({ ...block, instructions: change(block) })),
  })),
});

const panic: IrFunction = { name: "__rust_panic", returns: voidType, parameters: [], blocks: [] };

/** A function of Rust's library that never returns is a way to panic, whatever it is called in this release. */
function withPanics(module: Module): Module {
  const outside = new Set(
    module.functions.flatMap(({ name, blocks }) => (blocks.length === 0 && /^_(R|ZN)/.test(name) ? name : [])),
  );
  const callee = { kind: "global", type: pointerType, name: panic.name } as const;
  return withBlocks({ ...module, functions: [...module.functions, panic] }, ({ instructions }) =>
    instructions.map((call, i) =>
      call.op === "call" &&
      call.callee.kind === "global" &&
      outside.has(call.callee.name) &&
      instructions[i + 1].op === "unreachable"
        ? { ...call, type: voidType, result: undefined, callee, arguments: [] }
        : call,
    ),
  );
}

/** In C++ and Rust, an outcome has the variables of the program's own, by the names and fields that it gives them. */
function withOwnGlobals(module: Module): Module {
  const names = module.globals.map(({ sourceName }) => sourceName);
  const isUnique = (name: string | undefined): boolean => names.indexOf(name) === names.lastIndexOf(name);
  const globals = module.globals.map((global) => ({
    ...global,
    sourceName: isUnique(global.sourceName) ? global.sourceName : undefined,
    observedAs: global.shape && !global.constant ? ("fields" as const) : ("nothing" as const),
  }));
  return { ...module, globals };
}

/** Each instruction keeps its place in the module. */
export function inDialectOf(source: SourceText, module: Module): Module {
  const dialect = dialectOf(source);
  return dialect === "c" ? module : withOwnGlobals(dialect === "rust" ? withPanics(module) : module);
}
