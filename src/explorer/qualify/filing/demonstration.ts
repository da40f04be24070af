/** A C program that shows a wrong value on a real machine, or under QEMU. */

import { outcomesOf } from "../../check/behaviour.js";
import type { Comparison } from "../../check/compare.js";

/** For a program of one thread that can end in one way: it calls the thread, and compares each global with what the IR gives. */
export function demonstrationOf({ source }: Comparison): string | undefined {
  const outcomes = outcomesOf(source);
  const { threads } = source.program;
  if (threads.length !== 1 || outcomes.length === 0) return undefined;
  const cells = source.cells.filter(({ name }) =>
    outcomes.every((outcome) => /^-?\d+$/.test(outcome[name]) && outcome[name] === outcomes[0][name]),
  );
  const checks = cells.map(({ name, global, offset, size }) => {
    const digits = BigInt.asUintN(8 * size, BigInt(outcomes[0][name]))
      .toString(16)
      .padStart(2 * size, "0");
    return `  check("${name}", ${global.name} + ${offset}, ${size}, "${digits}");`;
  });
  const names = [...new Set(cells.map(({ global }) => `${global.name}[]`))];
  return `// Runs the code of lowered.s once, and compares what it leaves in memory with what the IR says.
#include <stdio.h>
#include <string.h>

extern unsigned char ${names.join(", ")};
void ${threads[0]}(void);

static int wrong;

static void check(const char *name, const unsigned char *bytes, int size, const char *right) {
  char found[33];
  for (int i = 0; i < size; i++)
    sprintf(found + 2 * i, "%02x", bytes[__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? i : size - 1 - i]);
  if (strcmp(found, right) == 0) return;
  printf("%s is 0x%s, and should be 0x%s\\n", name, found, right);
  wrong = 1;
}

int main(void) {
  ${threads[0]}();
${checks.join("\n")}
  if (!wrong) puts("all values are right");
  return wrong;
}
`;
}
