import type { IrFunction, Operand, Type } from "../ir.js";
import { sameType } from "../typing.js";
import type { Metadata } from "./metadata.js";
import { printType } from "./print.js";
import type { Token, Tokens } from "./tokens.js";
import type { TypeReader } from "./types.js";

export type GlobalSymbol =
  | { readonly kind: "variable"; readonly space: number }
  | { readonly kind: "function"; readonly header: IrFunction }
  /** `aliasee` is where the operand that it stands for starts. */
  | { readonly kind: "alias"; readonly aliasee: Token }
  | { readonly kind: "unmodelled"; readonly what: string };

/** What every part of the reader shares. */
export interface Context {
  readonly tokens: Tokens;
  readonly types: TypeReader;
  readonly metadata: Metadata;
  readonly symbols: Map<string, GlobalSymbol>;
  /** Where the contents of each `attributes #N` start. */
  readonly attributeGroups: Map<string, Token>;
  /** Told of each use of a local value or a block. Absent where only constants may stand. */
  readonly body?: {
    readonly useValue: (token: Token, type: Type) => void;
    readonly useBlock: (token: Token) => void;
  };
}

export function checkType({ tokens }: Context, at: Token, found: Type, wanted: Type): void {
  if (!sameType(found, wanted)) throw tokens.error(at, `expected ${printType(wanted)}, found ${printType(found)}`);
}

const kindNames = { int: "an integer", float: "a floating-point value", pointer: "a pointer" } as const;
export type ScalarKind = keyof typeof kindNames;

export function checkKind(
  { tokens }: Context,
  at: Token,
  user: string,
  value: Pick<Operand, "type">,
  kinds: readonly ScalarKind[],
): void {
  if (kinds.some((kind) => kind === value.type.kind)) return;
  throw tokens.error(
    at,
    `${user} needs ${kinds.map((kind) => kindNames[kind]).join(" or ")}, not ${printType(value.type)}`,
  );
}
