/** A function's code, cut from a compiler's output, in a form that is equal for equal sequences. */

/** PTX has no label for a function, but a head and braces. */
const ptxHead = /^(?:\.\w+ )*\.(?:func|entry)\s+(?:\([^)]*\)\s*)?([\w$]+)\(.*/;
const ending = /^\}$|^\s*(?:\.size\s|\.Lfunc_end\d+:|end_function\b|\.end\s)/;
/** Directives that lay down bytes, or change what the instructions after them mean. */
const telling =
  /^\.(?:\d?byte|short|[hxd]?word|half|long|quad|value|zero|space|asci[iz]|inst|insn|code|thumb|arm|localentry|functype|local|option|set\s+(?:no)?reorder)\b/;

/** Only the lines that are labels, instructions and data. */
function codeIn(lines: readonly string[]): string[] {
  return lines
    .map((line) =>
      line
        .replace(/(?:^|\s)(?:\/\/|[#@;](?=[\s#]|$)).*/, "")
        .trim()
        .replace(/\s+/g, " "),
    )
    .filter((line) => !/^[){}]?$/.test(line) && (!line.startsWith(".") || line.endsWith(":") || telling.test(line)));
}

export interface FunctionText {
  /** What lies between the previous function and its label, such as its constants. */
  readonly before: readonly string[];
  readonly body: readonly string[];
}

/** By the names that match `label`, which captures one from a line that defines it. */
export function functionsIn(assembly: string, label: RegExp): Map<string, FunctionText> {
  const functions = new Map<string, FunctionText>();
  let before: string[] = [];
  let body: string[] | undefined;
  for (const written of assembly.split("\n")) {
    const line = written.replace(ptxHead, "$1:");
    const name = label.exec(line)?.[1];
    if (name !== undefined) {
      body = [];
      functions.set(name, { before, body });
      before = [];
    }
    (body ?? before).push(line);
    if (body && ending.test(line)) body = undefined;
  }
  return functions;
}

/** Its labels are numbered in their order. */
export function sequenceOf({ before, body }: FunctionText): string {
  const lines = codeIn([...before, ...body]);
  const labels = new Map(lines.filter((line) => line.endsWith(":")).map((line, i) => [line.slice(0, -1), `L${i}`]));
  return lines.join("\n").replace(/[.$]L[\w.$]+/g, (name) => labels.get(name) ?? name);
}

/** The function's label, its instructions and the labels that they use, as a person reads them. */
export function listingOf({ body }: FunctionText): string[] {
  const [head, ...rest] = codeIn(body).filter((line) => !line.startsWith(".") || line.endsWith(":"));
  const isUsed = (label: string): boolean =>
    /^\d/.test(label) || rest.some((line) => !line.endsWith(":") && line.includes(label));
  return [head, ...rest.flatMap((line) => (!line.endsWith(":") ? `  ${line}` : isUsed(line.slice(0, -1)) ? line : []))];
}
