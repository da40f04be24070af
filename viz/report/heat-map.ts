/** The matrix: a row for each operation, and a column for each type and order. A sign tells what its colour does. */
import { group, max, scaleLog, sort, sum } from "d3";
import { type Fate, fates, type Tile, type Tiles, tileOfKey } from "../../src/explorer/qualify/tiles.js";
import { orderings } from "../../src/syntax/ir.js";
import { type Markup, markup } from "../markup.js";

const legend: Readonly<Record<Fate, readonly [sign: string, meaning: string]>> = {
  wrong: ["✕", "the code breaks the IR's meaning"],
  crashed: ["!", "the compiler gave no code"],
  refused: ["?", "not read, or cut short"],
  untried: ["", "some checks are still to do"],
  sampled: ["~", "right for the values tried"],
  proved: ["✓", "right for every value"],
};

interface Entry extends Tile {
  readonly counts: Tiles[string];
}

const kinds = ["load", "store", "cmpxchg", "atomicrmw", "fence"];
const rowOf = ({ operation, failureOrder }: Tile): string =>
  operation + (failureOrder ? `, failing ${failureOrder}` : "");
const typeOf = ({ type }: Tile): string => type ?? "no type";
const rankOfType = (type: string): number =>
  /^i\d/.test(type)
    ? Number(type.slice(1))
    : 1000 + ["ptr", "half", "bfloat", "float", "double", "no type"].indexOf(type);

/** The worst that any of its cells met. */
const fateOf = ({ counts }: Entry): Fate => fates.find((fate) => counts[fate]) ?? "untried";
const triedIn = ({ counts }: Entry): number => sum(fates, (fate) => (fate === "untried" ? 0 : counts[fate]));

function table(target: string, entries: readonly Entry[]): Markup {
  const heat = scaleLog([1, Math.max(2, max(entries, triedIn) ?? 0)], [14, 44]).clamp(true);
  const columns = sort(group(entries, typeOf), ([type]) => rankOfType(type)).map(([type, own]) => ({
    type,
    orders: orderings.filter((order) => own.some((entry) => entry.order === order)),
  }));
  const rows = sort(
    group(entries, rowOf, typeOf, ({ order }) => order),
    ([name]) => kinds.indexOf(name.split(/[ ,]/)[0]),
    ([name]) => name,
  );
  const tile = (entry: Entry | undefined, isFirst: boolean): Markup => {
    const edge = isFirst && " first";
    if (!entry) return markup`<td class="none${edge}"></td>`;
    const fate = fateOf(entry);
    const counts = fates.flatMap((each) => (entry.counts[each] ? `${entry.counts[each]} ${each}` : []));
    const title = `${rowOf(entry)} ${entry.order} ${entry.type ?? ""}: ${counts.join(", ") || fate}`;
    return markup`<td class="${fate}${edge}" style="--heat:${heat(Math.max(1, triedIn(entry)))}%" title="${title}">${legend[fate][0]}</td>`;
  };
  return markup`<div class="matrix" data-target="${target}"><h3>${target}</h3><div class="scroller" tabindex="0" role="region" aria-label="The matrix of ${target}"><table>
<thead><tr><th rowspan="2">operation</th>${columns.map(({ type, orders }) => markup`<th class="first" colspan="${orders.length}">${type}</th>`)}</tr>
<tr>${columns.map(({ orders }) => orders.map((order, i) => markup`<th class="${i === 0 && "first"}"><span>${order}</span></th>`))}</tr></thead>
<tbody>${rows.map(
    ([name, byType]) =>
      markup`<tr><th scope="row">${name}</th>${columns.map(({ type, orders }) =>
        orders.map((order, i) => tile(byType.get(type)?.get(order)?.[0], i === 0)),
      )}</tr>\n`,
  )}</tbody></table></div></div>`;
}

export function heatMap(tiles: Tiles): Markup {
  const entries = Object.entries(tiles).map(([key, counts]) => ({ ...tileOfKey(key), counts }));
  const byTarget = group(entries, ({ target }) => target);
  const options = (names: Iterable<string>): Markup[] => [...names].map((name) => markup`<option>${name}</option>`);
  return markup`<form id="filters">
<label>Operation, order or type <input name="text" type="search" placeholder="cmpxchg i128"></label>
<label>Result <select name="fate"><option value="">any</option>${options(Object.keys(legend))}</select></label>
<label ${byTarget.size < 2 && "hidden"}>Target <select name="target"><option value="">all</option>${options(byTarget.keys())}</select></label>
</form>
<ul id="legend">${Object.entries(legend).map(([fate, [sign, meaning]]) => markup`<li><span class="${fate}">${sign}</span><b>${fate}:</b> ${meaning}</li>`)}</ul>
<p class="quiet">A tile shows the worst result of its checks, and a deeper colour means more of them. Point at one for its counts.</p>
${[...byTarget].map(([target, own]) => table(target, own))}
<p id="nothing" hidden>No tile matches.</p>`;
}
