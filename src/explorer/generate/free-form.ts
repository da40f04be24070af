/** Programs with no cycle in mind: a few operations at boundary values, and threads of any operations. */
import { bitsOfNumber } from "../../semantics/values/float.js";
import { legalOrderings } from "../../syntax/orderings.js";
import { drawPlace, drawResult, drawSide, drawType, isLoop, mostLoops } from "./details.js";
import { operatorsFor, type Profile } from "./profile.js";
import type { RandomSource } from "./random-source.js";
import { drawPlacement, narrowestScope, scopesOf, workgroupScope } from "./scoping.js";
import {
  isFloat,
  type OperationKind,
  operationOf,
  type SpecLocation,
  type SpecOperation,
  type TestSpec,
} from "./spec.js";
import { boundary, idempotent, nearMiss } from "./values.js";

/** Some fit an instruction's offset and some do not, and the largest makes a 32-bit address wrap. */
const offsets = [16, 48, 4096, 65536, 1_000_000, -16, -4096];

function drawStep(
  random: RandomSource,
  profile: Profile,
  wanted: OperationKind,
  places: readonly SpecLocation[],
  place: number,
  lane: number,
): SpecOperation {
  const { type, initial, isPerWorkgroup } = places[place];
  const kind = wanted === "cmpxchg" && isFloat(type) ? "atomicrmw" : wanted;
  const order = random.oneOf(
    legalOrderings[kind].filter((found) => found !== "unordered" || !(profile.isC || profile.hasScopes)),
  );
  const isSecond = drawSide(random, profile);
  if (kind === "fence")
    return operationOf({
      kind,
      place: -1,
      lane: 0,
      order,
      isSecond,
      scope: !profile.isC && random.percent(10) ? "singlethread" : undefined,
    });
  const offset = !isPerWorkgroup && random.percent(12) ? random.oneOf(offsets) : undefined;
  const step: SpecOperation = {
    kind,
    place,
    lane,
    order,
    isSecond,
    offset,
    result: drawResult(random, { kind }, type, 30),
  };
  if (kind === "load") return operationOf(step);
  const written = operationOf(step, { value: boundary(random, type), opaque: random.percent(40) || undefined });
  if (kind === "store") return written;
  if (kind === "cmpxchg") {
    const expected = random.percent(65) ? initial[lane] : nearMiss(random, type, initial[lane]);
    return operationOf(written, {
      expected,
      failureOrder: random.oneOf(legalOrderings.failure),
      weak: random.percent(20) || undefined,
    });
  }
  if (random.percent(8)) return operationOf(written, idempotent(random, type));
  const operator = random.oneOf(operatorsFor(profile, type));
  const isNan = isFloat(type) && operator.startsWith("fm") && random.percent(15);
  return operationOf(written, isNan ? { operator, value: bitsOfNumber(Number.NaN, type) } : { operator });
}

function drawThreads(
  random: RandomSource,
  profile: Profile,
  lengths: readonly number[],
  placeCount: number,
  kinds: readonly OperationKind[],
): TestSpec {
  const scopes = scopesOf(profile);
  const placement = profile.hasScopes ? drawPlacement(random, lengths.length, scopes) : undefined;
  const least = placement
    ? narrowestScope(
        placement,
        lengths.map((_, thread) => thread),
        scopes,
      )
    : scopes.length - 1;
  const accesses = lengths.reduce((sum, length) => sum + length);
  let loops = 0;
  const places = Array.from({ length: placeCount }, () =>
    drawPlace(
      random,
      drawType(random, profile, false, accesses),
      true,
      profile.hasWorkgroupMemory && least <= workgroupScope(scopes) && random.percent(45),
    ),
  );
  const lanes = places.map(({ initial }) => random.below(initial.length));
  const threads = lengths.map((length) =>
    Array.from({ length }, () => {
      const place = random.below(placeCount);
      const drawn = drawStep(
        random,
        profile,
        random.oneOf(kinds),
        places,
        place,
        random.percent(75) ? lanes[place] : random.below(places[place].initial.length),
      );
      const step =
        drawn.operator && isLoop(drawn.operator) && ++loops > mostLoops
          ? operationOf(drawn, { operator: "xchg" })
          : drawn;
      return placement ? operationOf(step, { scope: random.oneOf(scopes.slice(least)) }) : step;
    }),
  );
  return { places, threads, placement };
}

/** A wrong value needs no second thread, so one thread tries several updates, each on a location of its own. */
function drawSweep(random: RandomSource, profile: Profile): TestSpec {
  const placement = profile.hasScopes ? drawPlacement(random, 1, scopesOf(profile)) : undefined;
  const places = Array.from({ length: 3 }, () =>
    drawPlace(
      random,
      drawType(random, profile, random.percent(50), 1),
      true,
      profile.hasWorkgroupMemory && random.percent(50),
    ),
  );
  const steps = places.map(({ initial }, place) =>
    drawStep(
      random,
      profile,
      random.percent(85) ? "atomicrmw" : "cmpxchg",
      places,
      place,
      random.below(initial.length),
    ),
  );
  return { places, threads: [steps], placement };
}

/** One location shows wrong values, lost updates and tearing. */
export function drawValues(random: RandomSource, profile: Profile): TestSpec {
  if (random.percent(40)) return drawSweep(random, profile);
  const lengths = random.oneOf([[1], [1], [2], [1, 1], [1, 1], [1, 1], [2, 1]]);
  const isTearing = lengths.length > 1 && random.percent(25);
  return drawThreads(
    random,
    profile,
    lengths,
    1,
    isTearing
      ? ["load", "store"]
      : ["atomicrmw", "atomicrmw", "atomicrmw", "atomicrmw", "cmpxchg", "cmpxchg", "load", "store"],
  );
}

export function drawFreeForm(random: RandomSource, profile: Profile): TestSpec {
  const lengths = random
    .oneOf([
      [2, 2],
      [2, 2],
      [3, 2],
      [3, 3],
      [2, 1, 1],
      [2, 2, 1],
    ])
    .slice(0, profile.mostThreads);
  return drawThreads(random, profile, lengths, 1 + random.below(3), [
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
