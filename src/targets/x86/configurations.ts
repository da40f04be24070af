import type { Configurations } from "../contract/configurations.js";

const selectors = ["-global-isel", "-fast-isel", "-fast-isel=0"];

export const configurations64: Configurations = {
  machines: [
    { features: "-cx16" },
    { features: "+avx", gcc: "-mavx -mcx16" },
    { cpu: "znver3", gcc: "-march=znver3" },
    { cpu: "diamondrapids", gcc: "-march=diamondrapids" },
  ],
  significant: ["avx"],
  selectors,
};

export const configurations32: Configurations = {
  machines: [
    { cpu: "i486", gcc: "-march=i486" },
    { cpu: "i686", gcc: "-march=i686" },
    { cpu: "pentium3", gcc: "-march=pentium3" },
    { cpu: "haswell", gcc: "-march=haswell" },
  ],
  significant: ["avx"],
  selectors,
};
