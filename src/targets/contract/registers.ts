/** Registers as a user names them, for a sequence of instructions that is no function. */

export interface NamedRegister {
  readonly number: number;
  /** How many of the register's low bits the name covers. With none it can only be scratch. */
  readonly bits: number;
}

export interface RegisterFile {
  /** One name for each register that a sequence must keep. Condition flags are not among them. */
  readonly names: readonly string[];
  readonly find: (name: string) => NamedRegister | undefined;
}

/** One register, or two with the high half first. */
export type Holder = readonly NamedRegister[];

export interface Addends {
  readonly index?: NamedRegister;
  readonly scale: number;
  readonly displacement: number;
}

export interface SequenceRegisters {
  /** For each parameter of the function. */
  readonly arguments: readonly Holder[];
  /** Where the address is a sum: what is added to the register that holds the first argument. */
  readonly addends?: Addends;
  readonly result?: Holder;
  /** All that the sequence may change. */
  readonly changed: Holder;
}

/** A register that a function must leave as it found it. */
export interface KeptRegister {
  readonly name: string;
  readonly number: number;
  /** Of a stack pointer, the bytes that a return pops. */
  readonly popped: number;
  /** Whether it is no general register. */
  readonly isWide: boolean;
}
