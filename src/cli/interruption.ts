/** The first Ctrl-C ends the work in good order. A second ends the process. */
export async function untilInterrupted<Result>(work: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  let firstAt = 0;
  const interrupt = (): void => {
    // npm and timeout pass on a signal that the whole group has had, so one Ctrl-C can arrive twice.
    if (controller.signal.aborted && Date.now() - firstAt > 500) process.exit(130);
    firstAt ||= Date.now();
    controller.abort();
  };
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, interrupt);
  try {
    return await work(controller.signal);
  } finally {
    for (const signal of ["SIGINT", "SIGTERM"]) process.off(signal, interrupt);
  }
}
