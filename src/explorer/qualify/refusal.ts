/** Why something was refused, in words that all programs with that trouble share. */
import type { InputError } from "../../syntax/diagnostic.js";

/** Names of the IR and of files go, and so do operands and long numbers. */
export const refusalCause = ({ message }: InputError): string =>
  message
    .replace(/\bp\d+_/g, "")
    .replace(/"[^"]*[%$#,[(][^"]*"/g, '"…"')
    .replace(/([%@])[\w.$-]+/g, "$1_")
    .replace(/\b(?:0x[\da-f]+|\d{4,})\b/g, "_")
    .replace(/\S+\.(?:ll|c)\b/g, "the file");
