/** What a MIPS assembler does beyond the common directives: delay slots, and the set-up of the global pointer. */
import { type Statement, splitMnemonic, splitOperands } from "../../syntax/assembly/statements.js";
import { InputError, notModelled } from "../../syntax/diagnostic.js";
import { delayed } from "./branches.js";

/** Starts the text of a branch's first half. */
export const early = ".early ";
const table = "_GLOBAL_OFFSET_TABLE_";

const like = (statement: Statement, text: string, kind: Statement["kind"] = "instruction"): Statement => ({
  ...statement,
  kind,
  text,
});

/** The symbols that the file keeps to itself, for which `%got` gives only a page. */
function localsOf(statements: readonly Statement[]): Set<string> {
  const locals = new Set(
    statements.flatMap(({ kind, text }) =>
      kind === "label" ? [text] : (/^\.(?:local|lcomm|set)\s+([^\s,]+)/.exec(text)?.[1] ?? []),
    ),
  );
  for (const { text } of statements) locals.delete(/^\.(?:globa?l|weak)\s+(\S+)/.exec(text)?.[1] ?? "");
  return locals;
}

/** Turns MIPS's own directives and symbols into common ones. `.set` options become `.option`. */
export function withCommonDirectives(statements: readonly Statement[]): Statement[] {
  let locals: Set<string> | undefined;
  let latestLabel = "";
  return statements.flatMap((statement): Statement | Statement[] => {
    const { kind, text } = statement;
    if (kind === "label") return statement;
    if (kind === "instruction") {
      if (!/%got\(|_gp/.test(text)) return statement;
      locals ??= localsOf(statements);
      const paged = text.replace(/%got\((?=([\w.$]+))/, (whole, name: string) =>
        locals?.has(name) ? "%got_page(" : whole,
      );
      return like(statement, paged.replace("_gp_disp", `${table}-${latestLabel}`).replace("__gnu_local_gp", table));
    }
    const [directive, rest] = splitMnemonic(text);
    const changed = (to: string): Statement => like(statement, to, "directive");
    if (directive === ".ent") latestLabel = splitOperands(rest)[0];
    if (directive === ".cpload") return like(statement, `la $28, ${table}`);
    if (directive === ".cprestore") return like(statement, `sw $28, ${rest}($sp)`);
    if (directive === ".gpword" || directive === ".gpdword") return changed(`.${directive.slice(3)} ${rest}-${table}`);
    if (directive === ".rdata") return changed(".rodata");
    if (directive !== ".module" && (directive !== ".set" || rest.includes(","))) return statement;
    if (/^(?:mips16|micromips)$/.test(rest)) throw notModelled(`the instruction set ${rest}`, statement);
    return changed(`.option ${directive === ".module" ? "module " : ""}${rest}`);
  });
}

/**
 * Each branch with a delay slot becomes three instructions: its first half, the slot, and the branch itself. Under
 * `.set reorder`, which an assembler starts with and a disassembly does not, the slot is the assembler's own `nop`.
 */
export function withDelaySlots(statements: readonly Statement[], isDump: boolean): Statement[] {
  const result: Statement[] = [];
  const reorders = [!isDump];
  const isDelayed = ({ kind, text }: Statement): boolean =>
    kind === "instruction" && delayed.test(splitMnemonic(text)[0]);
  const follow = (statement: Statement): void => {
    const option = /^\.option (push|pop|reorder|noreorder)$/.exec(statement.text)?.[1];
    if (option === "push") reorders.unshift(reorders[0]);
    else if (option === "pop" && reorders.length > 1) reorders.shift();
    else if (option?.endsWith("reorder")) reorders[0] = option === "reorder";
    result.push(statement);
  };
  for (let i = 0; i < statements.length; i++) {
    const branch = statements[i];
    if (!isDelayed(branch)) {
      follow(branch);
      continue;
    }
    result.push(like(branch, early + branch.text));
    if (reorders[0]) {
      result.push(like(branch, "nop"), branch);
      continue;
    }
    const labels: Statement[] = [];
    for (i++; statements[i] && statements[i].kind !== "instruction"; i++) {
      if (statements[i].kind === "label") labels.push(statements[i]);
      else if (!/^\.(?:option|cfi_\w+|loc|reloc)\b/.test(statements[i].text)) break;
      else follow(statements[i]);
    }
    const slot: Statement | undefined = statements[i];
    if (slot?.kind !== "instruction") throw new InputError(branch, "no instruction fills this branch's delay slot");
    if (isDelayed(slot) || /^(?:b|j)\w*c\s/i.test(slot.text))
      throw new InputError(slot, "a branch in a delay slot is unpredictable");
    result.push(slot, branch);
    // A jump to the slot runs it alone.
    const past = `.Lpast_slot$${i}`;
    if (labels.length > 0) result.push(like(branch, `bc ${past}`), ...labels, slot, like(branch, past, "label"));
  }
  return result;
}
