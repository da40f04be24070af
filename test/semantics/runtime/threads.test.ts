import { describe, expect, it } from "vitest";
import "../../../src/vitest.js";
import { c, spawning, verdictOf } from "../../support/programs.js";

const mutex =
  "pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER; pthread_cond_t ready = PTHREAD_COND_INITIALIZER; int data;";
const locked = (body) => `pthread_mutex_lock(&m); ${body} pthread_mutex_unlock(&m);`;
const waiting = (keyword) => locked(`${keyword} (!data) pthread_cond_wait(&ready, &m); assert(data);`);
const waking = (call) => locked(`data = 1; pthread_cond_${call}(&ready);`);
const ofKind = (kind) =>
  `pthread_mutexattr_t a; pthread_mutexattr_init(&a); pthread_mutexattr_settype(&a, PTHREAD_MUTEX_${kind}); pthread_mutex_init(&m, &a);`;
const rwlock = (take) => `pthread_rwlock_${take}lock(&l); data++; pthread_rwlock_unlock(&l);`;
const futexLock = (wakes) =>
  `while (atomic_exchange(&word, 1)) syscall(SYS_futex, &word, FUTEX_WAIT, 1, 0); data++; word = 0; ${wakes ? "syscall(SYS_futex, &word, FUTEX_WAKE, 1);" : ""}`;
const barrier = (size) =>
  spawning(
    "pthread_barrier_t b; int a[2];",
    [0, 1].map((i) => `a[${i}] = 1; pthread_barrier_wait(&b); assert(a[${1 - i}]);`),
    {
      before: `pthread_barrier_init(&b, 0, ${size});`,
    },
  );
const semaphore = (tokens) =>
  spawning("sem_t s; int data;", Array(2).fill("sem_wait(&s); data++; sem_post(&s);"), {
    before: `sem_init(&s, 0, ${tokens});`,
  });

const sound = {
  "a condition variable": spawning(mutex, [waiting("while"), waking("signal")]),
  "a broadcast": spawning(mutex, [waiting("while"), waiting("while"), waking("broadcast")]),
  "a loop that polls under a mutex": spawning(mutex, [
    `int seen; do { ${locked("seen = data;")} } while (!seen);`,
    locked("data = 1;"),
  ]),
  "a recursive mutex": spawning(mutex, Array(2).fill(locked(locked("data++;"))), { before: ofKind("RECURSIVE") }),
  "a recursive initialiser": spawning(
    "pthread_mutex_t m = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP; int data;",
    Array(2).fill(locked(locked("data++;"))),
  ),
  "a checking mutex": spawning(
    mutex,
    [`assert(pthread_mutex_unlock(&m) == EPERM); ${locked("assert(pthread_mutex_lock(&m) == EDEADLK);")}`],
    { before: ofKind("ERRORCHECK") },
  ),
  "a reader-writer lock": spawning("pthread_rwlock_t l; int data;", [
    rwlock("wr"),
    rwlock("wr"),
    "pthread_rwlock_rdlock(&l); assert(data < 3); pthread_rwlock_unlock(&l);",
  ]),
  "a barrier": barrier(2),
  "a semaphore": semaphore(1),
  "a futex": spawning("atomic_int word; int data;", Array(2).fill(futexLock(true))),
  "a futex whose waiters are counted": spawning("atomic_int word, waiters;", [
    "waiters++; while (!atomic_load_explicit(&word, memory_order_relaxed)) syscall(SYS_futex, &word, FUTEX_WAIT, 0, 0);",
    "word = 1; if (waiters) syscall(SYS_futex, &word, FUTEX_WAKE, 1);",
  ]),
  once: spawning(
    "pthread_once_t o; int data; void set(void) { data++; }",
    Array(2).fill("pthread_once(&o, set); assert(data == 1);"),
  ),
  "thread-specific data": spawning(
    "pthread_key_t k; atomic_int n; void drop(void *p) { n += (long)p; }",
    Array(2).fill("pthread_setspecific(k, (void *)2); assert(pthread_getspecific(k));"),
    { before: "pthread_key_create(&k, drop);", after: "assert(n == 4);" },
  ),
  "an exit handler": c("int data; void end(void) { assert(data); }\nint main(void) { atexit(end); data = 1; }"),
  "C11's threads":
    c(`mtx_t m; cnd_t v; once_flag o; int data; void init(void) { mtx_init(&m, mtx_plain); cnd_init(&v); }
    int f(void *_) { call_once(&o, init); mtx_lock(&m); data = 1; cnd_signal(&v); mtx_unlock(&m); return 7; }
    int main(void) { thrd_t t; int r; thrd_create(&t, f, 0); call_once(&o, init); mtx_lock(&m); while (!data) cnd_wait(&v, &m);
      mtx_unlock(&m); thrd_join(t, &r); assert(r == 7); }`),
  "a detached thread": c(
    "atomic_int job; void *f(void *_) { while (!job) {} return 0; }\nint main(void) { pthread_t t; pthread_create(&t, 0, f, 0); pthread_detach(t); }",
  ),
  "an assumption": spawning("atomic_int go, done;", ["__VERIFIER_assume(go == 3); done = 1;", "go = 3;"], {
    after: "assert(done);",
  }),
};

describe("the thread library", () => {
  it.each(Object.entries(sound))("keeps the promises of %s, in the IR and on a target", (_, program) => {
    expect(verdictOf(program)).toBe("Ok");
    expect(program).toPreserveSemantics({ target: "aarch64" });
  });

  it.each([
    [
      "a barrier that is initialised twice",
      c("pthread_barrier_t b;", "pthread_barrier_init(&b, 0, 1); pthread_barrier_init(&b, 0, 1);"),
      /initialises a barrier twice/,
    ],
    ["a spurious wake-up", spawning(mutex, [waiting("if"), waking("signal")]), /assertion data fails/],
    [
      "a signal that wakes one of two",
      spawning(mutex, [waiting("while"), waiting("while"), waking("signal")]),
      /for ever/,
    ],
    [
      "a signal that comes too early",
      spawning(mutex, [locked("pthread_cond_wait(&ready, &m);"), waking("signal")]),
      /for ever/,
    ],
    [
      "a poll that nothing ends",
      spawning(mutex, [`int seen; do { ${locked("seen = data;")} } while (!seen);`]),
      /for ever/,
    ],
    ["a wait with no mutex", spawning(mutex, ["pthread_cond_wait(&ready, &m);"]), /does not hold/],
    ["a plain mutex that is locked twice", spawning(mutex, [locked(locked(""))]), /for ever/],
    [
      "another thread's unlock",
      spawning(mutex, ["pthread_mutex_unlock(&m);"], { before: "pthread_mutex_lock(&m);" }),
      /does not hold/,
    ],
    ["a mutex that is destroyed in use", spawning(mutex, [locked(""), "pthread_mutex_destroy(&m);"]), /destroy/],
    [
      "an attempt that sees a poll",
      spawning(mutex, [
        `int seen; do { ${locked("seen = data;")} } while (!seen);`,
        "assert(!pthread_mutex_trylock(&m)); data = 1; pthread_mutex_unlock(&m);",
      ]),
      /assertion/,
    ],
    [
      "a write under a read lock",
      spawning("pthread_rwlock_t l; int data;", [rwlock("rd"), rwlock("rd")]),
      /race on data/,
    ],
    ["a barrier for too many", barrier(3), /for ever/],
    ["a semaphore with two tokens", semaphore(2), /race on data/],
    ["a futex that nobody wakes", spawning("atomic_int word; int data;", Array(2).fill(futexLock(false))), /for ever/],
    ["a second join", spawning("", [""], { after: "pthread_join(t[0], 0);" }), /twice/],
  ])("finds %s", (_, program, cause) => expect(verdictOf(program)).toMatch(cause));
});
