/** Small C programs with all that a litmus test lacks: loops, pointers, the heap, spawned threads and plain accesses. */
import fc from "fast-check";

type Text = fc.Arbitrary<string>;

/** A template whose gaps are generated. */
const c = (parts: TemplateStringsArray, ...gaps: Text[]): Text =>
  fc.tuple(...gaps).map((texts) => String.raw(parts, ...texts));
const oneOf = (...texts: (string | Text)[]): Text =>
  fc.oneof(...texts.map((text) => (typeof text === "string" ? fc.constant(text) : text)));

const order = (...names: string[]): Text => c`memory_order_${oneOf(...names)}`;
const loadOrder = order("relaxed", "acquire", "relaxed", "acquire", "seq_cst");
const storeOrder = order("relaxed", "release", "relaxed", "release", "seq_cst");
const updateOrder = order("relaxed", "acq_rel", "acquire", "release", "seq_cst");

const place = oneOf("&x", "&y", "&x", "&y", "&x", "&y", "&pair[r & 1]", "&pair[0]");
const number = oneOf("1", "2", "1", "0");
const value = oneOf(number, number, "r", "(r ^ r) + 1", "r == 1 ? 2 : 1", "1 - (r & 1)");
const condition = c`r ${oneOf("==", "!=")} ${oneOf("0", "1")}`;
const strength = oneOf("strong", "strong", "weak");

const load = c`atomic_load_explicit(${place}, ${loadOrder})`;
const store = c`atomic_store_explicit(${place}, ${value}, ${storeOrder});`;
const update = c`atomic_${oneOf("exchange", "fetch_or", "fetch_xor")}_explicit(${place}, ${number}, ${updateOrder})`;
const swap = (where: Text, expected: string, desired: Text): Text =>
  c`atomic_compare_exchange_${strength}_explicit(${where}, ${oneOf(`&${expected}`)}, ${desired}, ${updateOrder}, memory_order_relaxed)`;
const fence = c`atomic_thread_fence(${order("acquire", "release", "seq_cst")});`;
const plain = oneOf(c`data = ${value};`, c`data = ${number};`, "s = data;");

const atomic = oneOf(
  c`r = ${load};`,
  store,
  c`r = ${load}; ${store}`,
  c`s = ${load};`,
  c`r = ${update};`,
  c`s = ${swap(place, "r", number)};`,
  fence,
);

const allocate = c`p = malloc(sizeof(int)); *p = ${number};`;
const publish = c`atomic_store_explicit(&top, p, ${storeOrder});`;
const follow = c`p = atomic_load_explicit(&top, ${loadOrder});`;
const use = oneOf("if (p) s = *p;", c`if (p) *p = ${number};`);
const take = c`p = atomic_exchange_explicit(&top, 0, ${updateOrder});`;
const pointer = oneOf(
  c`${allocate} ${publish}`,
  c`${allocate} ${publish}`,
  c`p = ${oneOf("&data", "&data", "&s", "malloc(sizeof(int))", "calloc(1, sizeof(int))")}; ${publish}`,
  follow,
  c`${follow} ${use}`,
  c`${take} if (p != &data) free(p); p = 0;`,
  c`${follow} do { ${use} } while (p && !${swap(oneOf("&top"), "p", oneOf("0"))}); if (p != &data) free(p); p = 0;`,
);

const inLoop = oneOf(
  "",
  "",
  plain,
  plain,
  "n++;",
  "n++;",
  store,
  fence,
  c`${follow} ${use}`,
  c`if (n) { ${plain} } n = 1;`,
);
const loop = oneOf(
  c`while (${load} ${oneOf("== 0", "== 0", "!= 1", "== 1")}) { ${inLoop} }`,
  c`do { ${inLoop} r = ${load}; } while (${oneOf("r == 0", "r != 2")});`,
  c`while (${update} == 1) { ${inLoop} }`,
  place.chain((where) => {
    const same = fc.constant(where);
    return oneOf(
      c`r = atomic_load_explicit(${same}, ${loadOrder}); while (!${swap(same, "r", oneOf("r ^ 1", "r | 2"))}) { ${inLoop} }`,
      c`do { r = 0; } while (!${swap(same, "r", oneOf("1"))}); ${plain} atomic_store_explicit(${same}, 0, ${storeOrder});`,
    );
  }),
);

/** A statement with no loop in it. */
const straight: Text = fc.oneof(
  { weight: 8, arbitrary: atomic },
  { weight: 2, arbitrary: c`r = ${load}; if (${condition}) { ${oneOf(store, plain)} } else { ${oneOf("", store)} }` },
  { weight: 1, arbitrary: c`${plain} ${store}` },
  { weight: 1, arbitrary: plain },
  { weight: 1, arbitrary: c`assert(${condition});` },
);

const relaxed = (text: Text): Text => text.map((each) => each.replace(/memory_order_\w+/g, "memory_order_relaxed"));
const between = oneOf(
  "",
  "s = atomic_load_explicit(&pair[r & 1], memory_order_relaxed);",
  "if (r) s = 1;",
  c`if (${condition}) { ${store} } else`,
);
const flag = oneOf("&x", "&y");
const raise = c`atomic_store_explicit(${flag}, ${oneOf("1", "1", "2")}, ${storeOrder});`;
const spinWith = (body: Text): Text => c`while (atomic_load_explicit(${flag}, ${loadOrder}) != 1) { ${body} }`;
const repeat = c`atomic_store_explicit(&pair[0], 1, ${storeOrder});`;

const peek = "atomic_load_explicit(&pair[0], memory_order_relaxed)";
/** One thread spins and then answers. Another lets it go, and acts on the answer. */
const handshake = oneOf(
  c`while (atomic_load_explicit(&x, ${loadOrder}) != 1) { ${oneOf("s = data;", "s = data;", `s = ${peek};`, `if (${peek}) s = 1;`, inLoop)} } atomic_store_explicit(&y, 1, ${storeOrder});`,
  c`atomic_store_explicit(&x, 1, ${storeOrder}); if (atomic_load_explicit(&y, ${loadOrder})) { ${oneOf(plain, plain, pointer, repeat)} }`,
);

const locked = (body: Text): Text => c`pthread_mutex_lock(&lock); ${body} pthread_mutex_unlock(&lock);`;
const wakeUp = oneOf("pthread_cond_signal(&changed);", "pthread_cond_broadcast(&changed);");
const library = oneOf(
  locked(plain),
  locked(c`data = 1; ${wakeUp}`),
  locked(c`${oneOf("while", "if")} (!data) pthread_cond_wait(&changed, &lock); s = data;`),
  c`do { ${locked(oneOf("r = data;"))} } while (!r);`,
  "if (pthread_mutex_trylock(&lock)) s = 1; else pthread_mutex_unlock(&lock);",
  c`${oneOf("while", "if")} (!x) syscall(SYS_futex, &x, FUTEX_WAIT, 0, 0);`,
  c`${oneOf("x = 1;", "x = 1;", "")} syscall(SYS_futex, &x, FUTEX_WAKE, 1);`,
);

/** The statements of each theme make its features meet often, which an even mix of all would not. */
export const themes: Readonly<Record<string, Text>> = {
  "straight code": straight,
  "load buffering": relaxed(
    c`r = atomic_load_explicit(${flag}, ${loadOrder}); ${between} atomic_store_explicit(${flag}, ${value}, ${storeOrder});`,
  ),
  loops: fc.oneof({ weight: 2, arbitrary: straight }, { weight: 1, arbitrary: loop }),
  "loops and plain accesses": oneOf(loop, c`${plain} ${store}`, store, c`r = ${load}; if (r) { ${plain} ${store} }`),
  spins: oneOf(
    spinWith(inLoop),
    c`${spinWith(oneOf("n++;", c`if (n++ == 2) { ${plain} }`))} ${oneOf("", "if (n < 0) s = 1;", "s = n > 1;")}`,
    c`${spinWith(oneOf("n++;"))} if (n < 0) s = 1;`,
    raise,
    c`${plain} ${raise}`,
  ),
  handshakes: handshake,
  "repeated stores": oneOf(
    spinWith(repeat),
    raise,
    c`s = s + s + atomic_exchange_explicit(&pair[0], 0, ${updateOrder});`,
  ),
  pointers: oneOf(pointer, pointer, pointer, atomic),
  "locks and waits": library,
  everything: oneOf(pointer, loop, straight),
};

export interface Sketch {
  /** The statements of each thread. */
  readonly threads: readonly (readonly string[])[];
  /** `P0`, `P1` and so on; or a `main` that is the first thread, and starts the others. */
  readonly start: "together" | "joined" | "left running";
  /** Whether the last thread is run twice. */
  readonly hasTwin: boolean;
  /** Whether `main` makes many accesses before it starts a thread. */
  readonly hasSetUp: boolean;
  /** In IR a racy read gives `undef`, and in C it is undefined. */
  readonly language: "c" | "ir";
}

export const sketchesOf = (statement: Text): fc.Arbitrary<Sketch> =>
  fc.record({
    threads: fc.oneof(
      {
        weight: 3,
        arbitrary: fc.array(fc.array(statement, { minLength: 1, maxLength: 3 }), { minLength: 2, maxLength: 2 }),
      },
      {
        weight: 1,
        arbitrary: fc.array(fc.array(statement, { minLength: 1, maxLength: 2 }), { minLength: 3, maxLength: 3 }),
      },
    ),
    start: fc.constantFrom("together", "together", "joined", "joined", "left running"),
    hasTwin: fc.constantFrom(false, false, true),
    hasSetUp: fc.constantFrom(false, false, false, false, false, true),
    language: fc.constantFrom("c", "ir"),
  });

const link = oneOf("&x", "&y", "&pair[0]", "&pair[1]");
const receive = c`${oneOf("r", "s")} = atomic_load_explicit(${link}, memory_order_relaxed);`;
const passed = oneOf("1", "1", "2", "r", "s", "r == 1", "r == 2", "s == 1", "r & s", "r + 1");
const send = c`${oneOf("", "", "", "if (r == 1)", "if (s)", "if (!r)")} atomic_store_explicit(${link}, ${passed}, memory_order_relaxed);`;
const someFence = c`${oneOf("", "if (!r)", "if (!s)")} atomic_thread_fence(${order("acquire", "release", "acq_rel")});`;
const relay = fc.tuple(receive, oneOf(receive, send, ""), oneOf("", someFence), send, oneOf(send, ""));

/** Threads that pass values round, so that several writes are early at once, some of them past a fence on one path. */
export const relays: fc.Arbitrary<Sketch> = fc.record({
  threads: fc.array(relay, { minLength: 2, maxLength: 3 }),
  start: fc.constant("together"),
  hasTwin: fc.constant(false),
  hasSetUp: fc.constant(false),
  language: fc.constant("ir"),
});

/** Programs with locks are rarer, since half of them are too large for the reference. */
export const sketches: fc.Arbitrary<Sketch> = fc.oneof(
  { arbitrary: relays, weight: 3 },
  ...Object.values(themes).map((theme) => ({ arbitrary: sketchesOf(theme), weight: theme === library ? 1 : 3 })),
);

export const hasCounter = ({ threads }: Sketch): boolean => threads.flat().some((text) => text.includes("n++"));

const locals = "int r = 0, s = 0, n = 0; int *p = 0;";
const result = "r + 4 * s + (n > 2 ? 16 : 0)";

export function textOf({ threads, start, hasTwin, hasSetUp }: Sketch): string {
  const bodies = threads.map((statements) => [locals, ...statements].join("\n  "));
  const usesLocks = bodies.some((body) => body.includes("&lock"));
  const head = [
    ...["assert", "pthread", "stdatomic", "stdlib"].map((name) => `#include <${name}.h>`),
    "atomic_int x, y, pair[2], last; int data; int *_Atomic top;",
    usesLocks ? "pthread_mutex_t lock; pthread_cond_t changed;" : "",
    "long out0, out1, out2; int *held0, *held1, *held2;",
  ];
  if (start === "together")
    return [
      ...head,
      ...bodies.map((body, i) => `void P${i}(void) {\n  ${body}\n  out${i} = ${result}; held${i} = p;\n}`),
    ].join("\n");
  const entries = threads.length === 2 ? (hasTwin ? [1, 1] : [1]) : [1, 2];
  const [first, ...rest] = threads[0];
  const main = [
    locals,
    "pthread_t t[2]; void *got = 0;",
    hasSetUp ? "for (int i = 0; i < 33; i++) out0 = 0;" : "",
    // A thread that starts late finds memory already set up.
    ...(rest.length > 0 && !first.includes("while") ? [first] : []),
    ...entries.map((entry, i) => `pthread_create(&t[${i}], 0, f${entry}, 0);`),
    ...(rest.length > 0 && !first.includes("while") ? rest : threads[0]),
    ...(start === "joined"
      ? entries.map(
          (_, i) => `pthread_join(t[${i}], ${hasTwin ? 0 : "&got"});${hasTwin ? "" : ` out${i + 1} = (long)got;`}`,
        )
      : []),
    `out0 = ${result}; held0 = p;`,
  ];
  return [
    ...head,
    ...bodies
      .slice(1)
      .map(
        (body, i) =>
          `void *f${i + 1}(void *arg) {\n  ${body}\n  ${hasTwin ? `atomic_store_explicit(&last, ${result}, memory_order_relaxed); return 0;` : `return (void *)(long)(${result});`}\n}`,
      ),
    `int main(void) {\n  ${main.join("\n  ")}\n  return 0;\n}`,
  ].join("\n");
}
