/** The worker's script. It explores one case with the same models as the command line, and then serves its session. */
import { formatDiagnostic, InputError } from "../../src/syntax/diagnostic.js";
import { exploreCase } from "../case.js";
import { withDraft } from "../draft.js";
import { linesOf } from "../graph.js";
import { viewModelOf } from "../view-model.js";
import { listingsPanel, outcomesPanel } from "./panels.js";
import type { Command, Refusal, Reply } from "./protocol.js";
import { Session } from "./session.js";

const reply = (message: Reply): void => postMessage(message);

function refusalOf(error: unknown): Refusal {
  if (!(error instanceof InputError))
    return { type: "refusal", text: `internal error: ${error}`, cause: String(error) };
  const { span } = error;
  const at = span && { file: span.source.file, line: span.line, column: span.column, length: span.length };
  return { type: "refusal", text: formatDiagnostic(error), cause: error.message, at };
}

function check({ case: original, draft, position }: Extract<Command, { type: "check" }>): Session {
  const viewModel = viewModelOf(exploreCase(withDraft(original, draft)));
  const { title, verdict, tone, summary, warnings, listings } = viewModel;
  reply({
    type: "result",
    ...{ title, verdict, tone, summary, warnings },
    outcomes: outcomesPanel(viewModel).text,
    listings: listingsPanel(viewModel).text,
    lowered: listings[1]?.text,
    origins: linesOf(viewModel),
  });
  const session = new Session(viewModel, reply);
  session.obey({ type: "restore", position });
  return session;
}

function serve(): void {
  let session: Session | undefined;
  addEventListener("message", ({ data }: MessageEvent<Command>) => {
    try {
      if (data.type === "check") session = check(data);
      else session?.obey(data);
    } catch (error) {
      reply(refusalOf(error));
    }
  });
}

serve();
