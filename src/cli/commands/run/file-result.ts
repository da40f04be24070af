/** What `fenceline run` makes of one file. Whatever goes wrong with a file stays its own result. */
import { formatDiagnostic, InputError } from "../../../syntax/diagnostic.js";
import { Exit } from "../../exit.js";
import type { Options } from "../../options.js";

export interface FileResult {
  readonly output: string;
  /** For standard error. */
  readonly messages: readonly string[];
  readonly code: Exit;
}

export const jsonLine = (value: unknown): string => `${JSON.stringify(value)}\n`;

export function failureOf(file: string, error: unknown, options: Options): FileResult {
  const isInput = error instanceof InputError;
  const message = isInput
    ? formatDiagnostic(error)
    : `internal error: ${process.env.FENCELINE_DEBUG ? (error as Error).stack : error}`;
  const placed = (isInput && error.span) || message.includes(file) ? message : `${file}: ${message}`;
  return {
    output: options.json ? jsonLine({ file, error: placed.split("\n")[0] }) : "",
    messages: [placed],
    code: isInput ? Exit.badInput : Exit.fault,
  };
}
