export const Exit = { ok: 0, violation: 1, badInput: 2, inconclusive: 3, fault: 70 } as const;
export type Exit = (typeof Exit)[keyof typeof Exit];

export const exitOfVerdict = { preserved: Exit.ok, violated: Exit.violation, inconclusive: Exit.inconclusive } as const;

const bySeverity: readonly Exit[] = [Exit.ok, Exit.inconclusive, Exit.badInput, Exit.violation, Exit.fault];

/** The code of a command that had several results. */
export const worstOf = (a: Exit, b: Exit): Exit => (bySeverity.indexOf(a) < bySeverity.indexOf(b) ? b : a);
