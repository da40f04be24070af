/** What the page holds, and what passes between it and the worker that explores and draws. */
import type { Case } from "../case.js";
import type { Draft } from "../draft.js";
import type { GraphView } from "../formats.js";
import type { ViewModel } from "../view-model.js";
import type { StepperEvent } from "./stepper.js";

export interface Example {
  readonly id: string;
  readonly group: string;
  readonly title: string;
  readonly says: string;
  readonly case: Case;
}

/** A page has one case, or a gallery of them. */
export interface PageData {
  readonly case?: Case;
  readonly gallery?: readonly Example[];
  /** The address of the report that the case belongs to. */
  readonly back?: string;
  /** Each target's built-in lowerings, the standard one first. */
  readonly lowerings: Readonly<Record<string, readonly string[]>>;
  readonly models: readonly string[];
}

/** Where in a result the reader is. */
export interface Position {
  readonly view?: GraphView;
  /** The label of the row that is open, and the side whose run is shown. */
  readonly ending?: string;
  readonly side?: number;
  /** The steps at which another one was taken than the run had, each with the number of that choice. */
  readonly turns?: readonly (readonly [step: number, choice: number])[];
  readonly step?: number;
}

export type Command =
  | { readonly type: "check"; readonly case: Case; readonly draft: Draft; readonly position: Position }
  | { readonly type: "restore"; readonly position: Position }
  | { readonly type: "row"; readonly row: number; readonly side?: number }
  | { readonly type: "ending"; readonly ending: string }
  | { readonly type: "view"; readonly view: GraphView }
  /** `step` is where the choice was offered. */
  | { readonly type: "pick"; readonly choice: number; readonly step: number }
  | Exclude<StepperEvent, { type: "choose" }>;

/** What stays the same for one check. Panels are HTML. */
export interface Result extends Pick<ViewModel, "title" | "verdict" | "tone" | "summary" | "warnings"> {
  readonly type: "result";
  readonly outcomes: string;
  readonly listings: string;
  readonly lowered?: string;
  /** Pairs of a lowered line and the source line that it comes from. */
  readonly origins: readonly (readonly [number, number])[];
}

/** What changes with the run and the step. */
export interface Frame {
  readonly type: "frame";
  readonly position: Required<Omit<Position, "ending">> & Pick<Position, "ending">;
  /** Present where the run or the view has changed. */
  readonly scene?: {
    readonly explanation: string;
    readonly isForbidden: boolean;
    readonly figure: string;
    readonly row: number;
    readonly blamed: readonly number[];
  };
  /** Absent where there is no run to step through. */
  readonly stepping?: {
    readonly steps: number;
    readonly isPlaying: boolean;
    readonly stores: string;
    readonly choices: string;
    readonly lines: readonly number[];
  };
}

export interface Refusal {
  readonly type: "refusal";
  /** The whole diagnostic, and its cause alone. */
  readonly text: string;
  readonly cause: string;
  readonly at?: { readonly file: string; readonly line: number; readonly column: number; readonly length: number };
}

export type Reply = Result | Frame | Refusal;
