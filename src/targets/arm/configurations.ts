import type { Configurations } from "../contract/configurations.js";

export const configurations: Configurations = {
  machines: [
    { cpu: "cortex-a15", gcc: "-mcpu=cortex-a15" },
    { cpu: "cortex-a53", gcc: "-mcpu=cortex-a53" },
    { triple: "thumbv7-linux-gnueabihf", gcc: "-mthumb" },
    { triple: "thumbv8-linux-gnueabihf", gcc: "-mthumb -march=armv8-a+simd" },
  ],
  significant: ["lpae"],
  selectors: ["-global-isel", "-fast-isel=0"],
};
