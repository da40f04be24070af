/** A claim about a program's globals, as the condition of a litmus test. */
import { overlaid } from "../../../semantics/program/fragments.js";
import type { Proposition, Term } from "../../../syntax/condition.js";
import type { Behaviour } from "../../check/behaviour.js";
import { type Locations, notInHerd } from "./locations.js";

export function conditionText(
  proposition: Proposition,
  { cells, executable }: Behaviour,
  locations: Locations,
): string {
  const { observed, image } = executable;
  const bitsOf = (term: Term): bigint => {
    if (term.kind === "number") return term.value;
    const base = term.kind === "address" ? image.symbols.get(term.name) : undefined;
    if (term.kind !== "address" || !base) throw notInHerd("condition for this claim");
    return BigInt(base.address + term.offset);
  };
  /** Cells that share a location can be compared only all at once, as `beside` them in a conjunction. */
  const textOf = (part: Proposition, beside: readonly Proposition[] = [part]): string => {
    switch (part.kind) {
      case "constant":
        return String(part.holds);
      case "not":
        return `not (${textOf(part.operand)})`;
      case "implies":
        return `(not (${textOf(part.premise)}) \\/ (${textOf(part.conclusion)}))`;
      case "and":
        return [...new Set(part.operands.map((operand) => textOf(operand, part.operands)))].join(" /\\ ");
      case "or":
        return `(${part.operands.map((operand) => textOf(operand)).join(" \\/ ")})`;
      case "equals": {
        const index = cells.findIndex(({ name }) => name === part.name);
        const location = index < 0 ? undefined : locations.at(observed[index].address);
        if (!location) throw notInHerd(`location for ${part.name}`);
        const whole = location.cells.reduce(
          (bits, cell) => {
            const { name, size } = cells[cell];
            const atom = cell === index ? part : beside.find((other) => other.kind === "equals" && other.name === name);
            if (atom?.kind !== "equals")
              throw notInHerd(`condition on ${part.name} alone, which shares a word with ${name}`);
            return overlaid(
              bits,
              location,
              BigInt.asUintN(8 * size, bitsOf(atom.term)),
              observed[cell],
              image.bigEndian,
            );
          },
          image.load(location.address, location.size),
        );
        return `${location.name}=${locations.valueText(whole, location.size)}`;
      }
    }
  };
  return textOf(proposition);
}
