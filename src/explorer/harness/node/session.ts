/** Starts what the checks of many functions share. */
import { loadSolver } from "../../qualify/node/z3.js";
import { CycleCatalogue } from "../cycles.js";
import type { Session } from "../session.js";

export const newSession = async (): Promise<Session> => ({
  solver: await loadSolver(),
  memo: new Map(),
  cycles: new CycleCatalogue(),
});

/** The session, or a new one if Z3 has been lost. */
export const renewed = async (session: Session): Promise<Session> =>
  session.solver?.z3.isLost ? newSession() : session;
