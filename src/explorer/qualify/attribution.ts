/** The root cause of a whole program's fault, where one of its operations is wrong by itself. */
import { InputError } from "../../syntax/diagnostic.js";
import { workgroupSpace } from "../../syntax/layout.js";
import type { CheckConfig, Translator } from "../check/config.js";
import type { SpecOperation, TestSpec } from "../generate/spec.js";
import { CycleCatalogue } from "../harness/cycles.js";
import { type Cell, functionOf } from "./cell.js";
import { affectedBy, conventionOf, examine, programOf } from "./examine.js";
import { type RootCause, rootCauseOf } from "./root-cause.js";

export interface Attribution extends RootCause {
  /** The operation to blame, such as `atomicrmw umax i8`. */
  readonly operation: string;
}

function cellOf(operation: SpecOperation, { places, placement }: TestSpec): Cell | undefined {
  const {
    kind,
    operator,
    order,
    failureOrder = "monotonic",
    weak,
    value = 0n,
    expected = 0n,
    result,
    opaque,
    offset,
    scope,
  } = operation;
  if (!order) return undefined;
  if (kind === "fence") return { kind, order, scope };
  const { type, isPerWorkgroup } = places[operation.place];
  const isConstant = !opaque && operation.dependency !== "data";
  return {
    kind,
    order,
    type,
    scope,
    use: result,
    operand: isConstant && kind !== "load" ? value : undefined,
    address: offset ?? (isPerWorkgroup ? undefined : "global"),
    space: isPerWorkgroup ? workgroupSpace : placement ? 1 : 0,
    ...(kind === "atomicrmw" && { operator: operator ?? "xchg" }),
    ...(kind === "cmpxchg" && { failureOrder, weak, expected: isConstant ? expected : undefined }),
  };
}

/** Every atomic operation of a program. */
export const cellsIn = (spec: TestSpec, threads: readonly number[] = []): Cell[] =>
  spec.threads.flatMap((operations, thread) =>
    threads.length === 0 || threads.includes(thread)
      ? operations.flatMap((operation) => cellOf(operation, spec) ?? [])
      : [],
  );

export class Attributor {
  private readonly known = new Map<string, Attribution | undefined>();
  private readonly cycles = new CycleCatalogue();

  constructor(
    private readonly config: CheckConfig,
    private readonly translator: Translator,
  ) {}

  /** Updates come first, since more can go wrong in them. */
  attribute(cells: readonly Cell[]): Attribution | undefined {
    const isAccess = ({ kind }: Cell): number => +(kind === "load" || kind === "store");
    for (const cell of cells.toSorted((a, b) => isAccess(a) - isAccess(b))) {
      const key = JSON.stringify(cell, (_, value) => (typeof value === "bigint" ? String(value) : value));
      if (!this.known.has(key)) this.known.set(key, this.faultOf(cell));
      if (this.known.get(key)) return this.known.get(key);
    }
    return undefined;
  }

  private faultOf(cell: Cell): Attribution | undefined {
    const { loweringSource: by, model, limits } = this.config;
    const { hardware } = this.translator;
    if (!hardware || by.kind === "opt" || by.kind === "mix") return undefined;
    const examiner = { by, hardware, model, limits, cycles: this.cycles };
    try {
      const own = functionOf(cell, "f", conventionOf(examiner));
      const lowered = this.translator.lower([{ program: programOf([own]) }])[0]();
      const [result] = lowered.kind === "assembly" ? examine(examiner, [own], lowered.sources[0]) : [];
      const fault = result && !("error" in result) ? result.faults[0] : undefined;
      return fault && { ...rootCauseOf(cell, fault), operation: affectedBy(cell) };
    } catch (error) {
      if (error instanceof InputError) return undefined;
      throw error;
    }
  }
}
