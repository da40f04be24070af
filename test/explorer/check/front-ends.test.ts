import { describe, expect, it } from "vitest";
import { fenceline, scratch } from "../../support/cli.js";
import { describeWith } from "../../support/needs.js";

const { save } = scratch();

describe("the built-in C reader", () => {
  it("includes a local header once, and places its faults there", () => {
    save("counter.h", "#pragma once\nint count;\nstatic void bump(void) { count++; }\n");
    const file = save(
      "two.c",
      '#include "counter.h"\n#include "counter.h"\nvoid P0(void) { bump(); }\nvoid P1(void) { bump(); }',
    );
    expect(fenceline(["run", file]).stdout).toMatch(/race on count\n {2}P0 at \S*counter.h:3: static void bump/);
  });

  it.each([
    ['#include "absent.h"', /there is no header "absent.h"/],
    ['#include "bad.c"', /nest/],
    ["void P0(void) { struct timespec t; }", /--clang/],
    ["void P0(void) { FILE *f; }", /--clang/],
    ["void P0(int *p) { *p = 1; }", /P0 takes a pointer/],
  ])("refuses `%s`", (text, message) => {
    const { status, stderr } = fenceline(["run", save("bad.c", text)]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  it("shows fields by name, with no padding and no mutex, but keeps the names in JSON", () => {
    const file = save(
      "ring.c",
      "struct { _Alignas(64) atomic_long head; pthread_mutex_t m; } ring;\nvoid P0(void) { ring.head = 1; }",
    );
    expect(fenceline(["run", file]).stdout).toContain("\n  ring.head=1\n");
    expect(fenceline(["run", file, "--json"]).last().outcomes[0]["ring.0"]).toBe("1");
  });
});

const cxx = `#include <atomic>
#include <cassert>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
struct Box { int value = 0; std::atomic<bool> full{false}; };
std::shared_ptr<Box> box = std::make_shared<Box>();
std::atomic<int> ended;
struct Guard { ~Guard() { ended++; } };
thread_local Guard guard;
std::mutex lock;
std::condition_variable changed;
std::once_flag once;
int calls, done;
int main() {
  {
    std::jthread writer([own = box] {
      (void)&guard;
      std::call_once(once, [] { calls++; });
      own->value = 7;
      own->full.store(true, std::memory_order_release);
      std::lock_guard<std::mutex> held(lock);
      done = 1;
      changed.notify_one();
    });
    if (box->full.load(std::memory_order_acquire)) assert(box->value == 7);
    std::call_once(once, [] { calls++; });
    std::unique_lock<std::mutex> held(lock);
    changed.wait(held, [] { return done; });
  }
  assert(ended == 1 && calls == 1);
}`;

describeWith(["clang++-22"], "C++", () => {
  it("runs threads, locks, shared pointers, constructors and thread-locals", () => {
    const { status, last } = fenceline(["run", save("box.cpp", cxx), "--clang", "clang++-22", "--json"]);
    expect([status, last().outcomes]).toMatchObject([0, [{ calls: "1", done: "1", ended: "1" }]]);
  });

  it("puts a race down to the author's own lines", () => {
    const { stdout } = fenceline([
      "run",
      save("racy.cpp", cxx.replace("_release", "_relaxed")),
      "--clang",
      "clang++-22",
    ]);
    expect(stdout).toMatch(/lacks release. Change \S*racy.cpp:22/);
    expect(stdout).toMatch(/race on the field value of the Box allocated at \S*racy.cpp:8/);
    expect(stdout).not.toMatch(/vtable|_ZTV/);
  });

  it.each([[["--target", "x86_64"]], [["--cc", "clang++-22 -O2"]]])("is checked with %j", (flags) => {
    const file = save(
      "small.cpp",
      `#include <atomic>\n#include <thread>\nstd::atomic<int> x; int seen; struct Start { Start() { x = 1; } } start;
      int main() { std::thread t([] { x++; }); seen = x; t.join(); }`,
    );
    const { last } = fenceline(["check", file, "--clang", "clang++-22", ...flags, "--json"]);
    expect(last()).toMatchObject({ verdict: "preserved", target: [{ seen: "1" }, { seen: "2" }] });
  });

  it("needs a compiler", () => expect(fenceline(["run", save("none.cpp", "")]).stderr).toContain("--clang"));
});

const rust = `use std::cell::{Cell, UnsafeCell};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
struct Slot(UnsafeCell<u32>, AtomicBool);
unsafe impl Sync for Slot {}
static TOTAL: AtomicU32 = AtomicU32::new(0);
thread_local!(static OWN: Cell<u32> = const { Cell::new(1) });
fn main() {
    let slot = Slot(UnsafeCell::new(0), AtomicBool::new(false));
    let slot = &slot;
    thread::scope(|scope| {
        scope.spawn(move || {
            unsafe { *slot.0.get() = 7 };
            slot.1.store(true, Ordering::Release);
        });
        if slot.1.load(Ordering::Acquire) { assert_eq!(unsafe { *slot.0.get() }, 7); }
    });
    let pair = Arc::new((Mutex::new(false), Condvar::new()));
    let theirs = pair.clone();
    let handle = thread::spawn(move || {
        OWN.set(5);
        *theirs.0.lock().unwrap() = true;
        theirs.1.notify_one();
        vec![OWN.get()]
    });
    drop(pair.1.wait_while(pair.0.lock().unwrap(), |done| !*done));
    TOTAL.store(handle.join().unwrap()[0] + OWN.get(), Ordering::Relaxed);
    println!("{}", TOTAL.load(Ordering::Relaxed));
}`;

describeWith(["rustc"], "Rust", () => {
  const run = (command, text) => fenceline([command, save("main.rs", text), "--rustc", "rustc", "--json"]).last();

  it("runs scoped threads, locks, Arc and thread-locals", () => {
    expect(run("run", rust)).toMatchObject({ verdict: "Ok", outcomes: [{ TOTAL: "6" }] });
  });

  it("finds a race, and takes a panic for a failed assertion", () => {
    expect(run("run", rust.replace("::Release", "::Relaxed")).problems).toMatchObject([{ kind: "race" }]);
    expect(run("run", rust.replace("}, 7)", "}, 8)")).problems).toMatchObject([
      { kind: "assertion", accesses: [{ at: expect.stringMatching(/main.rs:17$/) }] },
    ]);
  });

  it("is checked", () => expect(run("check", rust).verdict).toBe("preserved"));

  it("gives rustc's own message for a file that does not compile", () => {
    expect(fenceline(["run", save("bad.rs", "fn main() { nothing() }"), "--rustc", "rustc"]).stderr).toContain(
      "nothing",
    );
  });
});

describeWith(["clang-22"], "a program that is run as it is compiled", () => {
  const buffering = (barrier) => `#include <assert.h>\n#include <pthread.h>\nvolatile int x, y; int a, b;
    void *f(void *_) { x = 1; __asm__ volatile("${barrier}" ::: "memory"); a = y; return 0; }
    int main(void) { pthread_t t; pthread_create(&t, 0, f, 0); y = 1; __asm__ volatile("${barrier}" ::: "memory"); b = x;
      pthread_join(t, 0); assert(a || b); }`;

  it.each([
    ["mfence", "Ok"],
    ["lfence", "No"],
  ])("with %s is %s", (barrier, verdict) => {
    const file = save("asm.c", buffering(barrier));
    expect(fenceline(["run", file, "--cc", "clang-22 --target=x86_64-linux-gnu -O2", "--json"]).last().verdict).toBe(
      verdict,
    );
  });
});
