import { notModelled } from "../diagnostic.js";
import { isStandardHeader, needsClang } from "./headers.js";
import { type Cursor, type Token, tokensAt } from "./tokens.js";

interface Macro {
  /** Absent for an object-like macro. The last is `__VA_ARGS__` in a variadic one. */
  readonly parameters?: readonly string[];
  readonly body: readonly Token[];
}

export interface PreprocessorHost {
  /** The text after the name, in a built-in macro's `#define`. */
  readonly predefined: (name: string) => string | undefined;
  readonly isBuiltin: (name: string) => boolean;
  /** The tokens of the header that a directive names, if there is such a file. */
  readonly include: (name: string, isQuoted: boolean, at: Token) => readonly Token[] | undefined;
  readonly holds: (condition: readonly Token[]) => boolean;
}

const mostExpandedTokens = 1 << 21;
const variadic = "__VA_ARGS__";

class Preprocessor {
  private readonly macros = new Map<string, Macro | undefined>();
  private readonly active = new Set<string>();
  /** For each open `#if`: whether its text counts, and whether an earlier arm did. */
  private readonly conditionals: { at: Token; on: boolean; done: boolean }[] = [];
  private readonly runs: Token[][] = [];
  /** The files that have said `#pragma once`. */
  private readonly includedOnce = new Set<string>();
  private expanded = 0;

  constructor(
    private readonly cursor: Cursor,
    private readonly host: PreprocessorHost,
  ) {}

  run(): readonly Token[] {
    const { cursor } = this;
    if (!cursor.tokens.some((token) => token.text === "#" || (token.kind === "word" && this.macroOf(token))))
      return cursor.tokens;
    this.readFile();
    return this.runs.length === 1 ? this.runs[0] : this.runs.flat();
  }

  private readFile(): void {
    const { cursor, runs, conditionals } = this;
    const open = conditionals.length;
    const atDirective = (): boolean => cursor.sees("#") && cursor.peek().startsLine === true;
    while (!cursor.atEnd()) {
      const isDirective = atDirective();
      const tokens = [cursor.next()];
      while (!cursor.atEnd() && !(isDirective ? cursor.peek().startsLine : atDirective())) tokens.push(cursor.next());
      if (isDirective && tokens.length > 1) this.obey(tokens[1], tokens.slice(2));
      else if (!isDirective && this.isOn()) runs.push(this.expand(tokens));
    }
    if (conditionals.length > open) throw cursor.error("this has no #endif", conditionals[open].at);
  }

  private isOn(): boolean {
    return this.conditionals.at(-1)?.on ?? true;
  }

  private macroOf(name: Token): Macro | undefined {
    if (name.kind !== "word" || this.macros.has(name.text)) return this.macros.get(name.text);
    const text = this.host.predefined(name.text);
    const macro = text === undefined ? undefined : this.readMacro(tokensAt(text, name, this.cursor.spanAt));
    this.macros.set(name.text, macro);
    return macro;
  }

  private readMacro(tokens: readonly Token[]): Macro {
    if (tokens[0]?.text !== "(" || tokens[0].spaced) return { body: tokens };
    const close = tokens.findIndex(({ text }) => text === ")");
    if (close < 0) throw this.cursor.error("these parameters are never closed", tokens[0]);
    const names = tokens.slice(1, close).filter(({ text }) => text !== ",");
    return { parameters: names.map(({ text }) => (text === "..." ? variadic : text)), body: tokens.slice(close + 1) };
  }

  private obey(directive: Token, rest: readonly Token[]): void {
    const { cursor, conditionals } = this;
    const name = directive.text;
    if (/^if(?:n?def)?$/.test(name)) conditionals.push({ at: directive, on: false, done: !this.isOn() });
    if (/^(?:(?:el)?if(?:n?def)?|else|endif)$/.test(name)) {
      const open = name === "endif" ? conditionals.pop() : conditionals.at(-1);
      if (!open) throw cursor.error(`#${name} has no #if`, directive);
      open.on = !open.done && name !== "endif" && (name === "else" || this.holds(directive, rest));
      open.done ||= open.on;
      return;
    }
    if (!this.isOn() || name === "warning" || name === "line") return;
    const text = rest.map((token) => (token.spaced ? " " : "") + token.text).join("");
    if (name === "define" || name === "undef") {
      if (rest[0]?.kind !== "word") throw cursor.error(`#${name} needs a name`, directive);
      this.macros.set(rest[0].text, name === "define" ? this.readMacro(rest.slice(1)) : undefined);
    } else if (name === "include") {
      this.include(text.trim(), directive);
    } else if (name === "pragma") {
      if (text.trim() === "once") this.includedOnce.add(cursor.spanOf(directive).source.file);
      if (/^ *(?:pack|omp|weak)\b/.test(text))
        throw notModelled(`#pragma${text}`, cursor.spanOf(directive), needsClang);
    } else throw cursor.error(name === "error" ? `#error${text}` : `unknown directive #${name}`, directive);
  }

  private include(written: string, directive: Token): void {
    const { cursor } = this;
    const [name, isQuoted] = [written.slice(1, -1), written.startsWith('"')];
    const tokens = isQuoted || !isStandardHeader(name) ? this.host.include(name, isQuoted, directive) : undefined;
    if (!tokens && isStandardHeader(name)) return;
    if (!tokens && isQuoted)
      throw cursor.error(`there is no header ${written}`, directive, 'give its folder with --cflags="-I DIR"');
    if (!tokens) throw notModelled(`the header ${written}`, cursor.spanOf(directive), needsClang);
    this.spend(directive, tokens.length + 1);
    if (tokens.length > 0 && !this.includedOnce.has(cursor.spanOf(tokens[0]).source.file))
      cursor.within(tokens, () => this.readFile());
  }

  private holds(directive: Token, rest: readonly Token[]): boolean {
    if (rest.length === 0) throw this.cursor.error(`#${directive.text} needs a condition`, directive);
    if (directive.text.endsWith("def"))
      return (this.macroOf(rest[0]) === undefined) === directive.text.endsWith("ndef");
    const number = (at: Token, value: boolean): Token => ({ ...at, kind: "number", text: value ? "1" : "0" });
    const tokens: Token[] = [];
    for (let index = 0; index < rest.length; index++) {
      const token = rest[index];
      if (token.text !== "defined" && token.text !== "__has_builtin") {
        tokens.push(token);
        continue;
      }
      const isParenthesised = rest[index + 1]?.text === "(";
      const name = rest[index + (isParenthesised ? 2 : 1)] ?? token;
      tokens.push(number(token, token.text === "defined" ? !!this.macroOf(name) : this.host.isBuiltin(name.text)));
      index += isParenthesised ? 3 : 1;
    }
    // A condition computes in the widest integer type.
    const widen = (token: Token): Token =>
      token.kind === "number" ? { ...token, text: token.text.replace(/l{0,2}(u?)$/i, "$1").concat("ll") } : token;
    const condition = this.expand(tokens).map((token) => widen(token.kind === "word" ? number(token, false) : token));
    return condition.length > 0 && this.host.holds(condition);
  }

  private expand(tokens: readonly Token[]): Token[] {
    // The input is a stack, on which a string marks the end of that macro's expansion.
    const input: (Token | string)[] = tokens.toReversed();
    const output: Token[] = [];
    const peek = (): Token | undefined => {
      for (let top = input.at(-1); ; top = input.at(-1)) {
        if (typeof top !== "string") return top;
        this.active.delete(top);
        input.pop();
      }
    };
    const next = (): Token | undefined => {
      const token = peek();
      input.pop();
      return token;
    };
    for (let token = next(); token; token = next()) {
      const macro = token.painted ? undefined : this.macroOf(token);
      if (macro && this.active.has(token.text)) output.push({ ...token, painted: true });
      else if (!macro || (macro.parameters && peek()?.text !== "(")) output.push(token);
      else {
        const values = macro.parameters ? this.readArguments(token, macro.parameters, next) : [];
        const replacement = this.substitute(token, macro, values);
        this.active.add(token.text);
        input.push(token.text);
        for (const part of replacement.reverse()) input.push(part);
      }
    }
    return output;
  }

  private spend(use: Token, tokens: number): void {
    this.expanded += tokens;
    if (this.expanded > mostExpandedTokens)
      throw this.cursor.error(`macros expand to over ${mostExpandedTokens} tokens`, use);
  }

  private readArguments(use: Token, parameters: readonly string[], next: () => Token | undefined): Token[][] {
    const values: Token[][] = [[]];
    next();
    for (let depth = 0, token = next(); depth > 0 || token?.text !== ")"; token = next()) {
      if (!token) throw this.cursor.error(`the arguments of ${use.text} are never closed`, use);
      this.spend(use, 1);
      depth += token.text === "(" ? 1 : token.text === ")" ? -1 : 0;
      if (token.text === "," && depth === 0 && parameters[values.length - 1] !== variadic) values.push([]);
      else values[values.length - 1].push(token);
    }
    if (parameters[values.length] === variadic) values.push([]);
    if (values.length !== parameters.length && (parameters.length > 0 || values.flat().length > 0)) {
      throw this.cursor.error(`${use.text} takes ${parameters.length} arguments, not ${values.length}`, use);
    }
    return values;
  }

  private substitute(use: Token, { parameters = [], body }: Macro, values: readonly Token[][]): Token[] {
    const result: Token[] = [];
    let wasEmpty = false;
    for (const [index, token] of body.entries()) {
      const [before, after] = [body[index - 1]?.text, body[index + 1]?.text];
      if (token.text === "##" || (token.text === "#" && parameters.includes(after))) continue;
      const value: Token[] | undefined = values[parameters.indexOf(token.text)];
      let part: readonly Token[] = value ?? [{ ...token, start: use.start, length: use.length }];
      if (value && before === "#") {
        const text = value.map((inner, position) => (position > 0 && inner.spaced ? " " : "") + inner.text).join("");
        part = [{ ...use, kind: "string", text: `"${text.replace(/["\\]/g, "\\$&")}"` }];
      } else if (value && before !== "##" && after !== "##") part = this.cursor.nested(() => this.expand(value));
      if (before === "##" && token.text === variadic && result.at(-1)?.text === ",") {
        if (part.length === 0) result.pop();
      } else if (before === "##" && !wasEmpty && part.length > 0) {
        part = [...tokensAt((result.pop()?.text ?? "") + part[0].text, use, this.cursor.spanAt), ...part.slice(1)];
      }
      wasEmpty = part.length === 0 && (wasEmpty || before !== "##");
      this.spend(use, part.length + 1 + ((part[0]?.text.length ?? 0) >> 4));
      for (const inner of part) result.push(inner);
    }
    return result;
  }
}

/** Obeys the directives among the cursor's tokens, and expands the macros. */
export const preprocess = (cursor: Cursor, host: PreprocessorHost): readonly Token[] =>
  new Preprocessor(cursor, host).run();
