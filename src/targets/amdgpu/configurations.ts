import type { Configurations } from "../contract/configurations.js";

export const configurations: Configurations = {
  machines: [
    { cpu: "gfx700" },
    { cpu: "gfx803" },
    { cpu: "gfx90a" },
    { cpu: "gfx90a", features: "+tgsplit" },
    { cpu: "gfx942" },
    { cpu: "gfx942", features: "+tgsplit" },
    { cpu: "gfx1030" },
    { cpu: "gfx1100" },
    { cpu: "gfx1100", features: "+cumode" },
    { cpu: "gfx1200" },
    { cpu: "gfx1200", features: "+cumode" },
  ],
  selectors: ["-global-isel"],
  spaces: [1, 0, 3],
};
