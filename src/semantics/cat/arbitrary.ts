/** In a litmus test, what reads return that only copy one another's result round a cycle. herd7 prints it as a symbol. */
export const arbitraryValue = 0x7a5b_17a5n;
