import { expect, it } from "vitest";
import { fenceline, scratch } from "../../support/cli.js";
import { describeWith } from "../../support/needs.js";

const { save } = scratch();
const headers = ["assert", "pthread", "stdint", "stdlib", "string", "threads"].map((name) => `#include <${name}.h>\n`);
const program = (text) => save("library.c", headers.join("") + text);
const run = (file, ...flags) => fenceline(["run", file, "--clang", "clang-22", "--json", ...flags]).last();
const problems = (file, ...flags) => {
  const line = run(file, ...flags);
  return line.error ?? line.problems.map(({ kind }) => kind);
};

describeWith(["clang-22"], "the models of the C library", () => {
  it.each(["x86_64-linux-gnu", "powerpc64-linux-gnu"])("compare and copy strings on %s", (triple) => {
    const file = save(
      "strings.c",
      `int memcmp(const void *, const void *, unsigned long), strcmp(const char *, const char *);
       int strncmp(const char *, const char *, unsigned long);
       unsigned long strlen(const char *);
       char *strcpy(char *, const char *);
       static _Alignas(8) char a[12] = "az\\x80", b[12] = "bb", c[12];
       int results[6];
       void P0(void) {
         results[0] = memcmp(a, b, 12);
         results[1] = memcmp(a + 2, b, 1);
         results[2] = strcmp(strcpy(c, a), a);
         results[3] = strcmp(b, b + 1);
         results[4] = strncmp(b, b + 1, 1);
         results[5] = strlen(c);
       }`,
    );
    const [outcome] = run(file, "--triple", triple).outcomes;
    expect([0, 1, 2, 3, 4, 5].map((i) => outcome[`results[${i}]`])).toEqual(["-1", "1", "0", "1", "0", "3"]);
  });

  it("align a block as asked", () => {
    const text = `int main(void) {
      void *page, *first = malloc(1), *line = aligned_alloc(256, 256);
      assert(posix_memalign(&page, 4096, 8) == 0 && (uintptr_t)page % 4096 == 0 && (uintptr_t)line % 256 == 0);
      free(first), free(line), free(page);
    }`;
    expect(problems(program(text))).toEqual([]);
  });

  it("synchronise through C11's threads and POSIX's spin locks", () => {
    const file = program(`mtx_t mutex; pthread_spinlock_t spin; int a, b;
      int work(void *unused) {
        mtx_lock(&mutex), a++, mtx_unlock(&mutex);
        pthread_spin_lock(&spin), b++, pthread_spin_unlock(&spin);
        return EXTRA, -4;
      }
      int main(void) {
        thrd_t other;
        int result;
        mtx_init(&mutex, mtx_plain), pthread_spin_init(&spin, 0);
        thrd_create(&other, work, 0), work(0), thrd_join(other, &result);
        assert(a >= 2 && b == 2 && result == -4 && !thrd_equal(other, thrd_current()));
      }`);
    expect(problems(file, "--cflags=-DEXTRA=0")).toEqual([]);
    expect(problems(file, "--cflags=-DEXTRA=a++")).toContain("race");
    const check = ["check", file, "--clang", "clang-22", "--cflags=-DEXTRA=0", "--cc", "clang-22 -O2"];
    expect(fenceline(check).status).toBe(0);
  });

  it("refuse any other call at its line of C", () => {
    expect(problems(program("int main(void) {\n  return rand();\n}"))).toMatch(/library\.c:8:3: .*rand/);
  });
});
