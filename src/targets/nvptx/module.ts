/** Links files of PTX: variables get memory, and functions become instructions that decode themselves when first run. */

import { codeAddress, Image } from "../../semantics/program/image.js";
import type { Runnable } from "../../semantics/program/thread.js";
import { quoted, splitOperands } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import type { LoadRequest } from "../contract/target.js";
import { expected, type Run } from "../loader/decoder.js";
import { type Callees, callsIn, leave, type PtxFunction } from "./control.js";
import { type Declaration, isDeclaration, numberOf, readDeclarations, sizeOfDeclared } from "./declarations.js";
import { decode } from "./decode.js";
import { Block, newFrame, type Slot } from "./frames.js";
import { type Names, sumIn } from "./operands.js";
import type { Statement } from "./statements.js";

type Definition =
  | { readonly kind: "function"; readonly code: PtxFunction }
  | { readonly kind: "variable"; readonly address: number }
  | { readonly kind: "shared" };

/** The names that one file defines. */
type File = Map<string, Definition>;

const signature = /^(?:\.(\w+) )?\.(?:func|entry) ?(?:\.attribute\(.*?\) ?)?(?:\((.*?)\) ?)?([\w$%]+) ?(?:\((.*)\))?/;
/** Prototypes and hints. */
const harmless = /^(?:(?:\.\w+ )?\.(?:func|entry)|\.pragma|\.callprototype)\b/;

/** llc spells the characters that PTX does not allow in a name of its own so. */
const irName = (name: string): string => name.replaceAll("_$_", ".");

function at<Result>({ span }: Statement, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw error instanceof InputError ? error.at(span) : error;
  }
}

function declarationsOf(statement: Statement): readonly Declaration[] {
  statement.declarations ??= readDeclarations(statement.text);
  return statement.declarations;
}

export class PtxModule {
  readonly image = new Image(false);
  readonly code: Runnable[] = [];
  readonly labels = new Map<string, number>();
  readonly functions = new Map<number, PtxFunction>();
  /** PTX does not say where a shared variable lies, so each load adds where its program has them. */
  readonly sharedOffsets = new Map<string, number>();
  private readonly exported: File = new Map();
  private readonly receivers = new Map<number, readonly Slot[]>();
  private readonly initialisers: (() => void)[] = [];

  constructor(files: readonly (readonly Statement[])[], externals: LoadRequest["externals"]) {
    for (const statements of files) this.read(statements);
    for (const { name, size } of externals) {
      if (this.image.symbols.has(name)) continue;
      const address = this.image.allocate(size).start;
      this.exported.set(name, { kind: "variable", address });
      this.image.symbols.set(name, { address, size });
    }
    for (const initialise of this.initialisers) initialise();
  }

  private read(statements: readonly Statement[]): void {
    const file: File = new Map();
    for (let next = 0; next < statements.length; next++) {
      const statement = statements[next];
      if (statement.kind === "head") next = this.readFunction(statements, next, file);
      else if (!harmless.test(statement.text)) {
        at(statement, () => {
          if (!isDeclaration(statement.text)) expected("a variable or a function of PTX", statement.text);
          for (const declaration of declarationsOf(statement)) this.addVariable(declaration, statement, file);
        });
      }
    }
  }

  private define(file: File, name: string, linkage: string | undefined, symbol: Definition, size = 0): void {
    if (file.has(name)) throw new InputError(undefined, `${quoted(name)} is defined twice`);
    file.set(name, symbol);
    if (linkage && (linkage === "visible" || !this.exported.has(name))) this.exported.set(name, symbol);
    if (symbol.kind === "shared" || (this.image.symbols.has(irName(name)) && this.exported.get(name) !== symbol))
      return;
    const address = symbol.kind === "variable" ? symbol.address : codeAddress(symbol.code.entry);
    this.image.symbols.set(irName(name), { address, size });
    if (symbol.kind === "function") this.labels.set(irName(name), symbol.code.entry);
  }

  private addVariable(declaration: Declaration, statement: Statement, file: File): void {
    const { space, name, linkage, bits, isFloat, length, align, initial } = declaration;
    if (space === "shared") {
      file.set(name, { kind: "shared" });
      return;
    }
    if (space !== "global" && space !== "const")
      throw notModelled(`a variable of the .${space} space outside a function`);
    if (linkage === "extern") return;
    if (initial.length > length) throw new InputError(undefined, `${quoted(name)} has more values than elements`);
    const size = sizeOfDeclared(declaration);
    const address = this.image.allocate(size, align, space === "const").start;
    this.define(file, name, linkage, { kind: "variable", address }, size);
    const numberIn = (text: string): bigint => {
      const [, mask, inner] = /^(0x[\da-f]+)\((.*)\)$/i.exec(text) ?? [];
      if (mask) return ((numberIn(inner) & BigInt(mask)) * 0xffn) / BigInt(mask);
      if (/^[-\d]/.test(text)) return numberOf(text, bits, isFloat);
      const [base, offset] = sumIn(text.replace(/generic\((.*?)\)/, "$1"));
      if (this.lookUp(file, base)?.kind === "shared") throw notModelled("the address of a shared variable as data");
      return BigInt(this.addressOf(file, base)) + offset;
    };
    if (initial.length === 0) return;
    this.initialisers.push(() =>
      at(statement, () => {
        for (const [i, text] of initial.entries()) this.image.store(address + (i * bits) / 8, bits / 8, numberIn(text));
      }),
    );
  }

  private lookUp(file: File, name: string): Definition | undefined {
    return file.get(name) ?? this.exported.get(name);
  }

  private addressOf(file: File, name: string): number {
    const symbol = this.lookUp(file, name);
    if (!symbol) throw new InputError(undefined, `${quoted(name)} is not defined`);
    if (symbol.kind !== "shared") return symbol.kind === "variable" ? symbol.address : codeAddress(symbol.code.entry);
    const offset = this.sharedOffsets.get(irName(name));
    if (offset === undefined)
      throw notModelled(`the shared variable ${quoted(name)}, which the program does not have,`);
    return offset;
  }

  /** Gives the index of the function's last statement. */
  private readFunction(statements: readonly Statement[], first: number, file: File): number {
    const head = statements[first];
    const outermost = new Block(newFrame());
    const own = at(head, () => {
      const [, linkage, results = "", name, parameters = ""] =
        signature.exec(head.text) ?? expected("a function's name", head.text);
      const slotsOf = (list: string): Slot[] =>
        splitOperands(list)
          .flatMap(readDeclarations)
          .map((declaration) => {
            outermost.declare(declaration);
            const slot = outermost.find(declaration.name);
            return slot?.kind === "param" || slot?.kind === "reg" ? slot : expected("a parameter", declaration.name);
          });
      const code = {
        entry: this.code.length,
        parameters: slotsOf(parameters),
        results: slotsOf(results),
        frame: outermost.frame,
      };
      this.define(file, name, linkage, { kind: "function", code });
      return code;
    });
    this.functions.set(own.entry, own);
    const callees: Callees = {
      own,
      named: (name) => {
        const symbol = this.lookUp(file, name);
        return symbol?.kind === "function" ? symbol.code : undefined;
      },
      at: (entry) => this.functions.get(entry),
      receivers: this.receivers,
    };
    let block = outermost;
    for (let next = first + 1; next < statements.length; next++) {
      const statement = statements[next];
      if (statement.kind === "open") block = new Block(own.frame, block);
      else if (statement.kind === "close") block = block.outer ?? outermost;
      else at(statement, () => this.readInFunction(statement, block, file, callees));
      if (block !== outermost) continue;
      this.code.push({ run: leave(callees), text: () => "}", span: statement.span });
      return next;
    }
    throw new InputError(head.span, 'this function has no closing "}"');
  }

  private readInFunction(statement: Statement, block: Block, file: File, callees: Callees): void {
    const { kind, text, span } = statement;
    const { code } = this;
    if (kind === "label") {
      if (!block.label(text, code.length)) throw new InputError(undefined, `the label ${text} is defined twice`);
    } else if (text[0] === ".") {
      if (kind === "head") throw new InputError(undefined, 'the function before this one has no closing "}"');
      for (const declaration of harmless.test(text) ? [] : declarationsOf(statement)) {
        if (/^(?:reg|param|local)$/.test(declaration.space)) block.declare(declaration);
        else this.addVariable(declaration, statement, file);
      }
    } else {
      let decoded: Run | undefined;
      const decodeLine = (): Run => {
        const names: Names = { find: (name) => block.find(name), symbol: (name) => () => this.addressOf(file, name) };
        return at(statement, () => decode(text, names, callsIn(callees)));
      };
      const run: Run = (thread) => {
        decoded ??= decodeLine();
        decoded(thread);
      };
      code.push({ run, text: () => text, span });
      const target = text.includes("bra") ? block.find(text.slice(text.lastIndexOf(" ") + 1)) : undefined;
      if (target?.kind === "label") code[target.instruction] = { ...code[target.instruction], loopHead: true };
    }
  }
}
