/** Programs with no cycle in mind: a few operations at boundary values, and threads of any operations. */
import { bitsOfNumber } from "../../semantics/values/float.js";
import { legalOrderings } from "../../syntax/orderings.js";
import { drawPlace, drawResult, drawSide, drawType, isLoop, mostLoops } from "./details.js";
import type { Dice } from "./random-source.js";
import { operatorsFor, type Profile } from "./profile.js";
import { drawPlacement, narrowestScope, scopes, workgroupScope } from "./scoping.js";
import { isFloat, type Place, type Sketch, type Step, type StepKind, stepOf } from "./spec.js";
import { boundary, idempotent, nearMiss } from "./values.js";

/** Some fit an instruction's offset and some do not, and the largest makes a 32-bit address wrap. */
const offsets = [16, 48, 4096, 65536, 1_000_000, -16, -4096];

function drawStep(
  dice: Dice,
  profile: Profile,
  wanted: StepKind,
  places: readonly Place[],
  place: number,
  lane: number,
): Step {
  const { type, initial, isLds } = places[place];
  const kind = wanted === "cmpxchg" && isFloat(type) ? "atomicrmw" : wanted;
  const order = dice.oneOf(
    legalOrderings[kind].filter((found) => found !== "unordered" || !(profile.isC || profile.hasScopes)),
  );
  const isSecond = drawSide(dice, profile);
  if (kind === "fence")
    return stepOf({
      kind,
      place: -1,
      lane: 0,
      order,
      isSecond,
      scope: !profile.isC && dice.percent(10) ? "singlethread" : undefined,
    });
  const offset = !isLds && dice.percent(12) ? dice.oneOf(offsets) : undefined;
  const step: Step = { kind, place, lane, order, isSecond, offset, result: drawResult(dice, { kind }, type, 30) };
  if (kind === "load") return stepOf(step);
  const written = stepOf(step, { value: boundary(dice, type), opaque: dice.percent(40) || undefined });
  if (kind === "store") return written;
  if (kind === "cmpxchg") {
    const expected = dice.percent(65) ? initial[lane] : nearMiss(dice, type, initial[lane]);
    return stepOf(written, {
      expected,
      failureOrder: dice.oneOf(legalOrderings.failure),
      weak: dice.percent(20) || undefined,
    });
  }
  if (dice.percent(8)) return stepOf(written, idempotent(dice, type));
  const operator = dice.oneOf(operatorsFor(profile, type));
  const isNan = isFloat(type) && operator.startsWith("fm") && dice.percent(15);
  return stepOf(written, isNan ? { operator, value: bitsOfNumber(Number.NaN, type) } : { operator });
}

function drawThreads(
  dice: Dice,
  profile: Profile,
  lengths: readonly number[],
  placeCount: number,
  kinds: readonly StepKind[],
): Sketch {
  const placement = profile.hasScopes ? drawPlacement(dice, lengths.length) : undefined;
  const least = placement
    ? narrowestScope(
        placement,
        lengths.map((_, thread) => thread),
      )
    : scopes.length - 1;
  const accesses = lengths.reduce((sum, length) => sum + length);
  let loops = 0;
  const places = Array.from({ length: placeCount }, () =>
    drawPlace(
      dice,
      drawType(dice, profile, false, accesses),
      true,
      profile.hasLds && least <= workgroupScope && dice.percent(45),
    ),
  );
  const lanes = places.map(({ initial }) => dice.below(initial.length));
  const threads = lengths.map((length) =>
    Array.from({ length }, () => {
      const place = dice.below(placeCount);
      const drawn = drawStep(
        dice,
        profile,
        dice.oneOf(kinds),
        places,
        place,
        dice.percent(75) ? lanes[place] : dice.below(places[place].initial.length),
      );
      const step =
        drawn.operator && isLoop(drawn.operator) && ++loops > mostLoops ? stepOf(drawn, { operator: "xchg" }) : drawn;
      return placement ? stepOf(step, { scope: dice.oneOf(scopes.slice(least)) }) : step;
    }),
  );
  return { places, threads, placement };
}

/** A wrong value needs no second thread, so one thread tries several updates, each on a location of its own. */
function drawSweep(dice: Dice, profile: Profile): Sketch {
  const placement = profile.hasScopes ? drawPlacement(dice, 1) : undefined;
  const places = Array.from({ length: 3 }, () =>
    drawPlace(dice, drawType(dice, profile, dice.percent(50), 1), true, profile.hasLds && dice.percent(50)),
  );
  const steps = places.map(({ initial }, place) =>
    drawStep(dice, profile, dice.percent(85) ? "atomicrmw" : "cmpxchg", places, place, dice.below(initial.length)),
  );
  return { places, threads: [steps], placement };
}

/** One location shows wrong values, lost updates and tearing. */
export function drawValues(dice: Dice, profile: Profile): Sketch {
  if (dice.percent(40)) return drawSweep(dice, profile);
  const lengths = dice.oneOf([[1], [1], [2], [1, 1], [1, 1], [1, 1], [2, 1]]);
  const isTearing = lengths.length > 1 && dice.percent(25);
  return drawThreads(
    dice,
    profile,
    lengths,
    1,
    isTearing
      ? ["load", "store"]
      : ["atomicrmw", "atomicrmw", "atomicrmw", "atomicrmw", "cmpxchg", "cmpxchg", "load", "store"],
  );
}

export function drawFreeForm(dice: Dice, profile: Profile): Sketch {
  const lengths = dice
    .oneOf([
      [2, 2],
      [2, 2],
      [3, 2],
      [3, 3],
      [2, 1, 1],
      [2, 2, 1],
    ])
    .slice(0, profile.mostThreads);
  return drawThreads(dice, profile, lengths, 1 + dice.below(3), [
    "load",
    "load",
    "load",
    "store",
    "store",
    "store",
    "atomicrmw",
    "atomicrmw",
    "cmpxchg",
    "fence",
  ]);
}
