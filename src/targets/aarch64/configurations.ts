import type { Configurations } from "../contract/configurations.js";

export const configurations: Configurations = {
  machines: [
    { features: "+outline-atomics", gcc: "-moutline-atomics" },
    { features: "+lse", gcc: "-march=armv8-a+lse" },
    { features: "+rcpc", gcc: "-march=armv8-a+rcpc -mno-outline-atomics" },
    { features: "+lse2" },
    { features: "+lse,+lse2,+rcpc-immo", gcc: "-march=armv8.4-a" },
    { features: "+lse,+lse2,+rcpc3", gcc: "-march=armv8.4-a+rcpc3" },
    { features: "+lse,+lse2,+lse128", gcc: "-march=armv8.4-a+lse128" },
    { cpu: "neoverse-v2", features: "+rcpc3,+lse128,+lsfe" },
    { triple: "aarch64_be-linux-gnu", gcc: "-mbig-endian -mno-outline-atomics" },
    { triple: "aarch64_be-linux-gnu", features: "+lse,+lse2", gcc: "-mbig-endian -march=armv8.4-a" },
    { triple: "aarch64_be-linux-gnu", features: "+lse,+lse2,+rcpc3,+lse128" },
  ],
  significant: ["lse", "lse2"],
  selectors: ["-global-isel", "-global-isel=0 -fast-isel", "-global-isel=0 -fast-isel=0"],
};
