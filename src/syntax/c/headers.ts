/** The standard headers as built-in knowledge. A name is known whether or not its header is included. */
import { charIsSigned, longBits, type Platform } from "./platform.js";

export const needsClang = "read the file through a compiler, with --clang PATH";

const standardHeaders = new Set(
  `assert stdatomic stdbool stddef stdint inttypes limits stdalign stdlib stdio string pthread sched unistd threads
  semaphore errno linux/futex sys/syscall sys/types
  intrin immintrin emmintrin xmmintrin`.split(/\s+/),
);

export const isStandardHeader = (file: string): boolean =>
  file.endsWith(".h") && standardHeaders.has(file.slice(0, -2));

const orderNames = ["relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"];
export const memoryOrders: ReadonlyMap<string, number> = new Map(
  orderNames.map((name, code) => [`memory_order_${name}`, code]),
);
const scopeNames = ["SYSTEM", "DEVICE", "WRKGRP", "WVFRNT", "SINGLE", "CLUSTR"];

/** As Linux and glibc number them. */
const numbers = `PTHREAD_ONCE_INIT=0 ONCE_FLAG_INIT=0 PTHREAD_CREATE_JOINABLE=0 PTHREAD_CREATE_DETACHED=1 PTHREAD_MUTEX_NORMAL=0
  PTHREAD_MUTEX_DEFAULT=0 PTHREAD_MUTEX_RECURSIVE=1 PTHREAD_MUTEX_ERRORCHECK=2 PTHREAD_PROCESS_PRIVATE=0
  PTHREAD_BARRIER_SERIAL_THREAD=(-1) mtx_plain=0 mtx_recursive=1 mtx_timed=2 thrd_success=0 thrd_busy=1 thrd_error=2
  thrd_timedout=4 EPERM=1 EINTR=4 EAGAIN=11 EBUSY=16 EINVAL=22 EDEADLK=35 ETIMEDOUT=110 SYS_futex=202 __NR_futex=202
  FUTEX_WAIT=0 FUTEX_WAKE=1 FUTEX_PRIVATE_FLAG=128 FUTEX_WAIT_PRIVATE=128 FUTEX_WAKE_PRIVATE=129`;

const fixedMacros = new Map<string, string>([
  ...numbers.split(/\s+/).map((pair): [string, string] => [pair.split("=")[0], ` ${pair.split("=")[1]}`]),
  ...orderNames.map((name, code): [string, string] => [`__ATOMIC_${name.toUpperCase()}`, ` ${code}`]),
  ...scopeNames.map((name, code): [string, string] => [`__MEMORY_SCOPE_${name}`, ` ${code}`]),
  ...Object.entries({
    __STDC__: " 1",
    __STDC_VERSION__: " 201710L",
    __GNUC__: " 4",
    __ORDER_LITTLE_ENDIAN__: " 1234",
    __ORDER_BIG_ENDIAN__: " 4321",
    __extension__: " ",
    NULL: " ((void *)0)",
    bool: " _Bool",
    true: " 1",
    false: " 0",
    alignas: " _Alignas",
    alignof: " _Alignof",
    static_assert: " _Static_assert",
    thread_local: " _Thread_local",
    offsetof: " __builtin_offsetof",
    __builtin_expect: "(value, likely) (value)",
    kill_dependency: "(value) (value)",
    ATOMIC_VAR_INIT: "(value) (value)",
    ATOMIC_FLAG_INIT: " {0}",
    PTHREAD_MUTEX_INITIALIZER: " {0}",
    PTHREAD_COND_INITIALIZER: " {0}",
    PTHREAD_RWLOCK_INITIALIZER: " {0}",
    errno: " (*__errno_location())",
    EXIT_SUCCESS: " 0",
    EXIT_FAILURE: " 1",
    CHAR_BIT: " 8",
    INT64_C: "(value) value ## LL",
    UINT64_C: "(value) value ## ULL",
    UINT32_C: "(value) value ## U",
    __builtin_ia32_pause: '() ({ __asm__ volatile("pause"); })',
    _mm_pause: " __builtin_ia32_pause",
    __builtin_trap: " abort",
    __builtin_memcpy: " memcpy",
    __builtin_memset: " memset",
    assert: '(...) ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, "", 0, ""))',
  }),
]);

const systemMacros = new Map<string, RegExp>(
  Object.entries({
    __linux__: /linux/,
    _WIN32: /windows/,
    _WIN64: /^\w+64-.*windows/,
  }),
);

function limitMacro(name: string, platform: Platform): string | undefined {
  if (!name.includes("_M")) return undefined;
  const [, unsigned, type, end] =
    /^(U?)(SCHAR|CHAR|SHRT|INT(?:8|16|32|64|PTR)?|L?LONG|SIZE)_(MIN|MAX)$/.exec(name) ?? [];
  if (type === undefined) return undefined;
  const pointer = 8 * platform.layout.pointerBytes;
  const widths: Record<string, number> = {
    SCHAR: 8,
    CHAR: 8,
    SHRT: 16,
    INT: 32,
    LONG: longBits(platform),
    LLONG: 64,
    INTPTR: pointer,
    SIZE: pointer,
  };
  const bits = widths[type] ?? Number(type.slice(3));
  const signed = !unsigned && type !== "SIZE" && (type !== "CHAR" || charIsSigned(platform));
  const most = `${(1n << BigInt(signed ? bits - 1 : bits)) - 1n}${signed || bits < 32 ? "" : "U"}`;
  return end === "MAX" ? ` ${most}` : signed ? ` (-${most} - 1)` : " 0";
}

/** glibc has a mutex's kind at byte 16, or at byte 12 where pointers have 32 bits. */
function mutexOfKind(kind: number, { layout }: Platform): string {
  const isWide = layout.pointerBytes === 8;
  return ` {{0, ${isWide ? "0, " : ""}${kind}LL${isWide === layout.bigEndian ? " << 32" : ""}}}`;
}

/** The text after the name, in the macro's `#define`. */
export function predefinedMacro(name: string, platform: Platform): string | undefined {
  if (name === "__SIZEOF_POINTER__") return ` ${platform.layout.pointerBytes}`;
  if (name === "PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP") return mutexOfKind(1, platform);
  if (name === "PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP") return mutexOfKind(2, platform);
  if (name === "__BYTE_ORDER__") return platform.layout.bigEndian ? " 4321" : " 1234";
  if (name === "__LP64__" || name === "__SIZEOF_INT128__")
    return longBits(platform) === 64 ? ` ${name === "__LP64__" ? 1 : 16}` : undefined;
  if (platform.dialect.macros.includes(name)) return " 1";
  return fixedMacros.get(name) ?? (systemMacros.get(name)?.test(platform.triple) ? " 1" : limitMacro(name, platform));
}

const opaqueTypes =
  `pthread_mutex_t pthread_cond_t pthread_rwlock_t pthread_barrier_t pthread_attr_t pthread_mutexattr_t
  sem_t mtx_t cnd_t`.split(/\s+/);

const typeNames = new Map(
  Object.entries({
    int8_t: "signed char",
    int16_t: "short",
    int32_t: "int",
    int64_t: "long long",
    intmax_t: "long long",
    uint8_t: "unsigned char",
    uint16_t: "unsigned short",
    uint32_t: "unsigned",
    uint64_t: "unsigned long long",
    uintmax_t: "unsigned long long",
    __int128_t: "__int128",
    __uint128_t: "unsigned __int128",
    size_t: "typeof(sizeof 0)",
    uintptr_t: "size_t",
    ptrdiff_t: "typeof((char *)0 - (char *)0)",
    intptr_t: "ptrdiff_t",
    ssize_t: "ptrdiff_t",
    memory_order: "int",
    pthread_t: "size_t",
    thrd_t: "size_t",
    pthread_spinlock_t: "int",
    pthread_once_t: "int",
    once_flag: "int",
    pthread_key_t: "unsigned",
    tss_t: "unsigned",
    thrd_start_t: "typeof(int (*)(void *))",
    ...Object.fromEntries(opaqueTypes.map((name) => [name, `struct ${name} { long long words[5]; }`])),
    atomic_flag: "struct { _Atomic _Bool set; }",
  }),
);
const atomicTypeNames = new Map(
  Object.entries({
    bool: "_Bool",
    char: "char",
    schar: "signed char",
    uchar: "unsigned char",
    short: "short",
    ushort: "unsigned short",
    int: "int",
    uint: "unsigned",
    long: "long",
    ulong: "unsigned long",
    llong: "long long",
    ullong: "unsigned long long",
  }),
);

/** Functions that take one object and give an `int`. */
const taking = (type: string, prefix: string, names: string): string =>
  names
    .split(" ")
    .map((name) => `int ${prefix}${name}(${type} *);`)
    .join("\n");

const prototypeText = `int pthread_create(pthread_t *, const void *, void *(*)(void *), void *);
int pthread_join(pthread_t, void **);
void pthread_exit(void *);
pthread_t pthread_self(void);
int pthread_mutex_init(pthread_mutex_t *, const void *);
int pthread_mutex_destroy(pthread_mutex_t *);
int pthread_mutex_lock(pthread_mutex_t *);
int pthread_mutex_trylock(pthread_mutex_t *);
int pthread_mutex_unlock(pthread_mutex_t *);
int pthread_equal(pthread_t, pthread_t);
int pthread_detach(pthread_t);
int pthread_attr_init(pthread_attr_t *);
int pthread_attr_setdetachstate(pthread_attr_t *, int);
int pthread_attr_destroy(pthread_attr_t *);
int pthread_mutexattr_init(pthread_mutexattr_t *);
int pthread_mutexattr_settype(pthread_mutexattr_t *, int);
int pthread_mutexattr_destroy(pthread_mutexattr_t *);
int pthread_spin_init(pthread_spinlock_t *, int);
${taking("pthread_spinlock_t", "pthread_spin_", "lock trylock unlock destroy")}
int pthread_cond_init(pthread_cond_t *, const void *);
int pthread_cond_wait(pthread_cond_t *, pthread_mutex_t *);
${taking("pthread_cond_t", "pthread_cond_", "signal broadcast destroy")}
int pthread_rwlock_init(pthread_rwlock_t *, const void *);
${taking("pthread_rwlock_t", "pthread_rwlock_", "rdlock tryrdlock wrlock trywrlock unlock destroy")}
int pthread_barrier_init(pthread_barrier_t *, const void *, unsigned);
${taking("pthread_barrier_t", "pthread_barrier_", "wait destroy")}
int pthread_once(pthread_once_t *, void (*)(void));
int pthread_key_create(pthread_key_t *, void (*)(void *));
int pthread_key_delete(pthread_key_t);
int pthread_setspecific(pthread_key_t, const void *);
void *pthread_getspecific(pthread_key_t);
int sem_init(sem_t *, int, unsigned);
int sem_getvalue(sem_t *, int *);
${taking("sem_t", "sem_", "wait trywait post destroy")}
int thrd_create(thrd_t *, int (*)(void *), void *);
int thrd_join(thrd_t, int *);
int thrd_detach(thrd_t);
int thrd_equal(thrd_t, thrd_t);
thrd_t thrd_current(void);
void thrd_exit(int);
void thrd_yield(void);
int mtx_init(mtx_t *, int);
${taking("mtx_t", "mtx_", "lock trylock unlock destroy")}
int cnd_wait(cnd_t *, mtx_t *);
${taking("cnd_t", "cnd_", "init signal broadcast destroy")}
void call_once(once_flag *, void (*)(void));
int tss_create(tss_t *, void (*)(void *));
int tss_set(tss_t, void *);
void *tss_get(tss_t);
void tss_delete(tss_t);
long syscall(long, ...);
int *__errno_location(void);
void __VERIFIER_assume(int);
int usleep(unsigned);
unsigned sleep(unsigned);
int atexit(void (*)(void));
int sched_yield(void);
void *malloc(size_t);
void *calloc(size_t, size_t);
void *aligned_alloc(size_t, size_t);
void free(void *);
void *memcpy(void *, const void *, size_t);
void *memmove(void *, const void *, size_t);
void *memset(void *, int, size_t);
int printf(const char *, ...);
int puts(const char *);
int putchar(int);
void abort(void);
void exit(int);
void __assert_fail(const char *, const char *, unsigned, const char *);`;
const prototypes = new Map(prototypeText.split("\n").map((line) => [/\w+(?=\()/.exec(line)?.[0], line]));

/** The C declaration of a standard type or function. */
export function standardDeclaration(name: string): string | undefined {
  const type = typeNames.get(name);
  if (type) return `typedef ${type} ${name};`;
  if (!name.startsWith("atomic_")) return prototypes.get(name);
  const plain = name.slice("atomic_".length).replace(/_least/, "");
  const base = typeNames.has(plain) ? plain : atomicTypeNames.get(plain);
  return base && `typedef _Atomic(${base}) ${name};`;
}
