import type { Rows } from "../contract/lowering.js";
import { spelled } from "./rows.js";

/** The condition codes of AArch64 and ARMv7. */
export const conditions: Rows = spelled({
  eq: "eq",
  ne: "ne",
  ult: "lo",
  ule: "ls",
  ugt: "hi",
  uge: "hs",
  slt: "lt",
  sle: "le",
  sgt: "gt",
  sge: "ge",
});
