import type { Configurations } from "../contract/configurations.js";

export const configurations: Configurations = {
  machines: [
    { cpu: "gfx700" },
    { cpu: "gfx803" },
    { cpu: "gfx1030" },
    { cpu: "gfx1100" },
    { cpu: "gfx1100", features: "+cumode" },
  ],
  selectors: ["-global-isel"],
  scopes: ["agent", "workgroup", "wavefront"],
  spaces: [1, 0, 3],
};
