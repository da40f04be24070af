/** Turns a listing back into assembly: addresses become labels, and relocations become operands. */
import { quoted, type Statement } from "../../syntax/assembly/statements.js";
import { InputError, notModelled, type Span } from "../../syntax/diagnostic.js";
import { addressOf, type Dump, type DumpedInstruction, lengthOf } from "../../syntax/listing/dump.js";
import type { Variable } from "../contract/target.js";
import type { DumpSyntax, Surroundings } from "./dump-syntax.js";
import { DumpedAddresses, labelOf } from "./dumped-addresses.js";
import { asSymbol, isMappingSymbol, Reassembled } from "./dumped-names.js";

export interface DumpSetting {
  readonly syntax: DumpSyntax;
  readonly mode: string;
  readonly bigEndian: boolean;
  /** The source program's. */
  readonly variables: readonly Variable[];
}

const reach = 64;
const lastAddress = /(?<=[ ,])(?:0x([\da-f]+)(?: <(.*)>)?|([\da-f]+) <(.*)>)$/i;
const undecoded = /^(?:<unknown>|\(bad\)|$)/;
const giveObject = "give the object file, or dump it with objdump -drt --special-syms FILE.o";

/** An instruction's statements, or why it cannot be run. */
type Translated = readonly string[] | InputError;

class Reassembly {
  readonly out = new Reassembled();
  readonly addresses: DumpedAddresses;

  constructor(
    private readonly dump: Dump,
    private readonly setting: DumpSetting,
  ) {
    this.addresses = new DumpedAddresses(
      dump,
      dump.symbols.length > 0 || setting.syntax.namesVariables ? setting.variables : [],
    );
  }

  private surroundings(index: number): Surroundings {
    const { dump, addresses } = this;
    const { instructions } = dump;
    const { section } = instructions[index];
    return {
      dump,
      mode: this.setting.mode,
      label: (address) => addresses.label(section, address),
      place: (address) => addresses.place(section, address),
      page: (address) => addresses.page(address),
      mayBeAddress: (value) => addresses.mayBeAddress(value),
      at: (address) => addresses.instructionAt(section, address),
      neighbours: (direction) =>
        direction === "after"
          ? instructions.slice(index + 1, index + reach)
          : instructions.slice(Math.max(0, index - reach), index).reverse(),
    };
  }

  private bare(text: string): string {
    return text.split(this.setting.syntax.comment, 1)[0].split(";", 1)[0].replace(/\s+/g, " ").trim();
  }

  private vet({ text, bytes, isForeign, refusal }: DumpedInstruction): void {
    const { needsRelocation, needsObject, upperPart } = this.setting.syntax;
    const { kind } = this.dump;
    const bare = this.bare(text);
    if (refusal) throw refusal;
    if (isForeign) {
      throw new InputError(undefined, "this line is read only from its encoding, by LLVM's disassembler", {
        help: bytes ? "give the listing to the fenceline command, which runs it" : "give only the instructions",
      });
    }
    if (undecoded.test(bare)) {
      throw new InputError(
        undefined,
        `the disassembler knows no instruction ${bytes && `with the encoding ${bytes}`}`,
        {
          help: "see that --target is right and that no byte is missing; a new extension needs a newer llvm-objdump",
        },
      );
    }
    if (kind === "unrelocated" && needsRelocation.test(bare))
      throw new InputError(undefined, "this refers to a symbol, but the dump has no relocations", { help: giveObject });
    const upper = upperPart?.[0].exec(bare)?.[1];
    const isUpperAddress = upperPart && upper && this.addresses.mayBeAddress(Number(upper) * 2 ** upperPart[1]);
    if (kind === "placed" && (needsObject?.test(bare) || isUpperAddress))
      throw notModelled("this way of reaching the data of a linked program", undefined, giveObject);
  }

  /** In a linked program a call goes by name to what lies in a library or has a model. */
  private destination({ section, address, relocations }: DumpedInstruction, to: number, written?: string): string {
    const isPlaced = this.dump.kind === "placed";
    if (to === address && relocations.length === 0 && this.dump.kind !== "relocated") {
      throw new InputError(undefined, "this goes to its own address, as a branch does before it is linked", {
        help: giveObject,
      });
    }
    const [, name, stub] = /^([\w.$]+)(@plt)?$/.exec(written ?? "") ?? [];
    const isOutside = stub || this.setting.syntax.modelled?.test(name) || !this.addresses.instructionAt(section, to);
    return isPlaced && name && isOutside ? asSymbol(name) : this.addresses.label(section, to);
  }

  private statementsOf(instruction: DumpedInstruction, index: number): readonly string[] {
    const { syntax } = this.setting;
    const { addresses } = this;
    const { section, address, bytes, relocations } = instruction;
    this.vet(instruction);
    const surroundings = this.surroundings(index);
    const prepared = syntax.prepare?.(instruction, surroundings) ?? [instruction.text];
    let text = this.bare(prepared.at(-1) ?? "");
    const isBranch = syntax.branches.test(text);
    if (isBranch || syntax.addresses?.test(text)) {
      text = text.replace(lastAddress, (_, digits, name, bareDigits, bareName) => {
        const to = addressOf(digits ?? bareDigits);
        if (relocations.length > 0) return addresses.label(section, to);
        return isBranch ? this.destination(instruction, to, name ?? bareName) : addresses.place(section, to);
      });
    }
    text = text.replace(/ ?<.*>$/, "");
    const end = bytes ? address + lengthOf(instruction) : (this.dump.instructions[index + 1]?.address ?? address);
    for (const relocation of relocations) {
      const relocated = syntax.relocate(text, {
        ...relocation,
        ...surroundings,
        ...addresses.standingOf(relocation.symbol),
        instruction,
        end,
        target: (more = 0) => addresses.target(relocation, more),
      });
      if (relocated === undefined) throw notModelled(`the relocation ${relocation.type} of ${quoted(text)}`);
      text = relocated;
    }
    if (/^\.(?!(?:word|short|byte|long|inst)\b)/.test(text)) throw notModelled(`the instruction ${quoted(text)}`);
    return [...prepared.slice(0, -1), text];
  }

  /** A listing holds much that never runs, so what cannot be read is refused only when it is reached. */
  private translated(instruction: DumpedInstruction, index: number): Translated {
    try {
      return this.statementsOf(instruction, index);
    } catch (error) {
      if (error instanceof InputError) return error;
      throw error;
    }
  }

  /** A literal is never reached, so the instruction that loads it is refused in its place. */
  private withRefusedLiterals(translated: readonly Translated[]): Translated[] {
    const refusals = new Map<string, Translated>();
    for (const [i, { section, address, text, span }] of this.dump.instructions.entries()) {
      const found = translated[i];
      if (text[0] === "." && found instanceof InputError) refusals.set(labelOf(section, address), found.at(span));
    }
    return translated.map((texts) =>
      texts instanceof InputError ? texts : (refusals.get(/\.L\w+$/.exec(texts.at(-1) ?? "")?.[0] ?? "") ?? texts),
    );
  }

  private refuse(span: Span, refusal: InputError): void {
    this.out.statements.push({ ...span, kind: "instruction", text: "refused", refusal });
  }

  private names(instruction: DumpedInstruction): void {
    const { out, addresses } = this;
    const { section, address, span } = instruction;
    const here = labelOf(section, address);
    const symbols = addresses.symbolsAt(section, address).filter(({ name }) => /^[^.$]/.test(name));
    const isFunction = symbols.some(({ flags }) => flags.includes("F"));
    if (isFunction) out.add(span, `.size ${here}, .-${here}`);
    for (const name of new Set([...instruction.names, ...symbols.map((symbol) => symbol.name)])) {
      const isModelled = this.dump.kind === "placed" && this.setting.syntax.modelled?.test(name);
      if (name[0] === "." || isMappingSymbol(name) || isModelled || !out.define(span, name)) continue;
      const symbol = symbols.find((found) => found.name === name);
      if (symbol) out.declare(symbol);
      else if (this.dump.symbols.length === 0) out.add(span, `.weak ${asSymbol(name)}`);
      if (isFunction) out.add(span, `.type ${asSymbol(name)}, @function`);
    }
    const owner = addresses.localEntryAt(section, address);
    if (owner) out.add(span, `.localentry ${asSymbol(owner)}, 1`);
  }

  /** All code goes in one section, whose end a bare sequence may reach. */
  reassemble(): void {
    const { out, addresses, dump } = this;
    const { instructions } = dump;
    const translated = this.withRefusedLiterals(instructions.map((instruction, i) => this.translated(instruction, i)));
    addresses.addData(out, this.setting.bigEndian);
    const last = instructions.at(-1);
    if (!last) return;
    const end = labelOf(last.section, last.address + lengthOf(last));
    const past = last.bytes ? end : undefined;
    out.add(last.span, ...(this.setting.syntax.directives?.(dump) ?? []), ".section .text.unshown");
    for (const [label, address] of addresses.unshown()) {
      if (label === past) continue;
      const user = instructions[translated.findIndex((texts) => Array.isArray(texts) && texts.at(-1)?.endsWith(label))];
      out.define(last.span, label);
      this.refuse((user ?? last).span, unshown(`goes to 0x${address.toString(16)}`));
    }
    out.add(last.span, ".text");
    for (const [i, instruction] of instructions.entries()) {
      const { section, address, span, followsGap } = instruction;
      const previous = instructions[i - 1];
      if (previous && (followsGap || section !== previous.section))
        this.refuse(previous.span, unshown("is followed by something"));
      this.names(instruction);
      // A label between a prefix and its instruction would part them, and LLVM prints `lock` on a line of its own.
      if (addresses.isLabelled(section, address)) out.define(span, labelOf(section, address));
      const texts = translated[i];
      if (texts instanceof InputError) this.refuse(span, texts);
      else out.add(span, ...texts);
    }
    if (past) out.define(last.span, past);
  }
}

const unshown = (what: string): InputError =>
  new InputError(undefined, `this ${what}, which the listing does not show`, {
    help: "give all the instructions that can run, and no others",
  });

/** `valueless` are the variables whose initial values the listing does not show. */
export function statementsOfDump(dump: Dump, setting: DumpSetting): { statements: Statement[]; valueless: string[] } {
  const reassembly = new Reassembly(dump, setting);
  reassembly.reassemble();
  return { statements: reassembly.out.statements, valueless: reassembly.addresses.valueless };
}
