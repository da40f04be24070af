/** Thrown when an assumption is withdrawn, to start the search again. It is no `Error`, since it needs no stack. */
export const restart = Symbol("restart");
