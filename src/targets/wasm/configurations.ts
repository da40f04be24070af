import type { Configurations } from "../contract/configurations.js";

export const configurations: Configurations = {
  machines: [{ cpu: "mvp" }],
  selectors: ["-fast-isel", "-fast-isel=0"],
};
