import type { Configurations } from "../contract/configurations.js";

export function configurationsOf(xlen: number): Configurations {
  const gcc = (extensions: string): string => `-march=rv${xlen}imafd${extensions}`;
  return {
    machines: [
      { features: "+f,+d", gcc: gcc("") },
      { features: "-a,+zalrsc", gcc: `-march=rv${xlen}imfd_zalrsc` },
      { features: "+zacas", gcc: gcc("_zacas") },
      { features: "+zabha", gcc: gcc("_zabha") },
      { features: "+zalasr" },
      { features: "+ztso", gcc: gcc("_ztso") },
      { features: "+no-trailing-seq-cst-fence" },
      { features: "+f,+d,+zbb,+zacas,+zabha,+zalasr", gcc: gcc("_zbb_zacas_zabha") },
      { features: "+zacas,+zabha,+zalasr,+ztso", gcc: gcc("_zacas_zabha_ztso") },
    ],
    significant: ["ztso", "f", "d"],
    selectors: ["-global-isel"],
  };
}
