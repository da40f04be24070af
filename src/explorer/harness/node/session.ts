/** Starts what the checks of many functions share. */
import { Solver } from "../../qualify/proof/solver.js";
import { CycleCatalogue } from "../cycles.js";
import type { Session } from "../session.js";

export async function newSession(): Promise<Session> {
  const { sharedZ3, loadZ3 } = await import("../../qualify/node/z3.js");
  const z3 = await sharedZ3;
  return { solver: new Solver(z3.isLost ? await loadZ3() : z3), memo: new Map(), cycles: new CycleCatalogue() };
}

/** The session, or a new one if Z3 has been lost. */
export const renewed = async (session: Session): Promise<Session> =>
  session.solver?.z3.isLost ? newSession() : session;
