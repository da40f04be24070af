import type { Configurations } from "../contract/configurations.js";

const newer = [
  { cpu: "pwr9", gcc: "-mcpu=power9" },
  { cpu: "pwr10", gcc: "-mcpu=power10" },
];

export const littleEndian: Configurations = {
  machines: [{ features: "-partword-atomics,-quadword-atomics" }, ...newer],
  significant: [],
  selectors: ["-global-isel", "-fast-isel=0"],
};

export const bigEndian: Configurations = {
  machines: [{ cpu: "pwr8", gcc: "-mcpu=power8" }, ...newer],
  significant: [],
  selectors: ["-fast-isel=0"],
};
