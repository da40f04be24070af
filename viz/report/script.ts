/** The report's script. The filters stand in the address, so that they outlast the reloads that follow a campaign. */
import { select, selectAll } from "d3";

const secondsBetweenReloads = 4;

const fields = selectAll<HTMLInputElement, unknown>("#filters [name]").nodes();

function filter(): void {
  const { text = "", fate, target } = Object.fromEntries(fields.map(({ name, value }) => [name, value]));
  const words = text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean);
  const matches = ({ title, classList }: HTMLElement): boolean => {
    const own = title.split(":")[0].split(/[\s,]+/);
    return (
      title !== "" &&
      (!fate || classList.contains(fate)) &&
      words.every((word) => own.some((part) => part.startsWith(word)))
    );
  };
  const tilesIn = (parent: HTMLElement): boolean => parent.querySelector("td:not(.faded)") !== null;
  selectAll<HTMLElement, unknown>(".matrix td").classed("faded", (_, i, all) => !matches(all[i]));
  selectAll<HTMLElement, unknown>(".matrix tbody tr").property("hidden", (_, i, all) => !tilesIn(all[i]));
  selectAll<HTMLElement, unknown>(".matrix").property(
    "hidden",
    (_, i, all) => !tilesIn(all[i]) || (target !== "" && all[i].dataset.target !== target),
  );
  select("#nothing").property("hidden", document.querySelector(".matrix:not([hidden])") !== null);
}

for (const field of fields) field.value = new URLSearchParams(location.hash.slice(1)).get(field.name) ?? "";
if (location.hash) filter();
select("#filters")
  .on("submit", (event) => event.preventDefault())
  .on("input", () => {
    filter();
    history.replaceState(null, "", `#${new URLSearchParams(fields.map(({ name, value }) => [name, value]))}`);
  });

const follow = document.querySelector<HTMLInputElement>("#follow");
const isInUse = (): boolean => document.activeElement?.closest("#filters") != null;
if (follow) setInterval(() => follow.checked && !isInUse() && location.reload(), 1000 * secondsBetweenReloads);
