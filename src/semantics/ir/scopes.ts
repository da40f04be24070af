/** `syncscope`: which threads an atomic or a fence synchronises with. */
import { type Placement, shareUnit } from "../../syntax/program.js";
import type { Located } from "../machines/commit-order/model.js";

/** The `detail` of an event whose scope is not the system's. */
export interface Scope {
  readonly unit: "thread" | keyof Placement | "system";
  /** `-one-as`: it orders only the address space that it accesses. */
  readonly isOneSpace: boolean;
}

/** By AMDGPU's names and NVPTX's. */
const units: Readonly<Record<string, Scope["unit"]>> = {
  singlethread: "thread",
  wavefront: "wavefront",
  workgroup: "workgroup",
  block: "workgroup",
  cluster: "cluster",
  agent: "agent",
  device: "agent",
  "": "system",
};

/** Nothing where the name is not one that is modelled. */
export function scopeNamed(name: string): Scope | undefined {
  const unit = name.replace(/-?one-as$/, "");
  return Object.hasOwn(units, unit) ? { unit: units[unit], isOneSpace: unit !== name } : undefined;
}

export const scopeOf = ({ event }: Pick<Located, "event">): Scope | undefined => event.detail as Scope | undefined;

/** Whether the scope of each, taken around its own thread, contains the other's thread. */
export function areInclusive(a: Located, b: Located, placement: readonly Placement[] | undefined): boolean {
  const [own, other] = [placement?.[a.thread], placement?.[b.thread]];
  const isShared = (unit: keyof Placement): boolean => (own && other ? shareUnit(own, other, unit) : own === other);
  const reaches = ({ unit }: Scope = { unit: "system", isOneSpace: false }): boolean =>
    unit === "system" || (unit !== "thread" && isShared(unit));
  return a.thread === b.thread || (reaches(scopeOf(a)) && reaches(scopeOf(b)));
}
