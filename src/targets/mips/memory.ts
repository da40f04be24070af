/** MIPS's loads, stores, `ll`, `sc` and `sync`. */
import { extract, insert } from "../../semantics/values/integer.js";
import { constant } from "../../semantics/values/value.js";
import { aligned, fence, load, plus, resolved, store, storeConditional } from "../loader/access.js";
import { extend } from "../loader/arithmetic.js";
import { expected, type Family, family, hint, type Line, move, type Run, tabled } from "../loader/decoder.js";
import { sizes } from "../loader/load-store.js";
import { sync } from "./ordering.js";
import { address, float, result, source } from "./registers.js";

function sizeOf(line: Line, letter: string): number {
  return 8 * sizes[letter] <= line.processor.bits ? sizes[letter] : expected("an instruction of MIPS32", line.mnemonic);
}

/** `lwl` and its kin move the bytes from an address to one end of its word, to or from one end of a register. */
function partial(line: Line, direction: string, letter: string, side: string): Run {
  const size = sizeOf(line, letter);
  const [place, register, set] = [address(line, 1), source(line, 0, 8 * size), result(line)];
  const reachesEnd = (side === "l") === line.processor.bigEndian;
  return (thread) => {
    const at = resolved(thread, place(thread));
    const offset = Number(at.bits) % size;
    const [first, count] = reachesEnd ? [at, size - offset] : [plus(at, -offset), offset + 1];
    const low = side === "l" ? 8 * (size - count) : 0;
    const widest = count === size ? size : 1;
    if (direction === "l") set(thread, insert(register(thread), load(thread, first, count, widest), low));
    else store(thread, first, extract(register(thread), low, 8 * count), widest);
  };
}

export const memoryInstructions: readonly Family[] = [
  family(/^u?l([bhwd])(u?)$/, (line, letter, unsigned) => {
    const [size, place] = [sizeOf(line, letter), address(line, 1)];
    return move(result(line), (thread) => extend(load(thread, place(thread), size), line.processor.bits, !unsigned));
  }),
  family(/^u?s([bhwd])$/, (line, letter) => {
    const place = address(line, 1);
    return move((thread, value) => store(thread, place(thread), value), source(line, 0, 8 * sizeOf(line, letter)));
  }),
  family(/^([ls])([wd])([lr])$/, partial),
  family(/^([ls])(?:([wd])x?c1|\.([sd]))$/, (line, direction, letter, format) => {
    const size = letter === "d" || format === "d" ? 8 : 4;
    const [register, place, widest] = [float(line, 0, 8 * size), address(line, 1), line.processor.bits / 8];
    if (direction === "l") return move(register.set, (thread) => load(thread, place(thread), size, widest));
    return move((thread, value) => store(thread, place(thread), value, widest), register.get);
  }),
  family(/^ll(d?)$/, (line, letter) => {
    const [size, place] = [sizeOf(line, letter || "w"), address(line, 1)];
    return move(result(line), (thread) => thread.loadReserved(aligned(thread, place(thread), size), size));
  }),
  family(/^sc(d?)$/, (line, letter) => {
    const [data, place] = [source(line, 0, 8 * sizeOf(line, letter || "w")), address(line, 1)];
    return move(result(line), (thread) =>
      constant(8, storeConditional(thread, line, place(thread), data(thread), 0) ? 1 : 0),
    );
  }),
  family(/^sync$/, (line) => fence(sync(line.count > 0 ? line.number(0, 0, 31) : 0))),
  tabled({ sync_wmb: 4, sync_mb: 16, sync_acquire: 17, sync_release: 18, sync_rmb: 19 }, (_, kind) =>
    fence(sync(kind)),
  ),
  family(/^prefx?$/, hint),
];
