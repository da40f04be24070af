import { readC } from "../../src/syntax/c/read.js";
import { InputError } from "../../src/syntax/diagnostic.js";
import { defaultLayout } from "../../src/syntax/layout.js";
import { readLitmus } from "../../src/syntax/litmus/read.js";
import { readIr } from "../../src/syntax/llvm/read.js";
import { cPlatformOf, hardwareOf } from "../../src/targets/hardware.js";

export const ir = (text, options?) => readIr({ file: "t.ll", text }, options);
export const c = (text, triple = "x86_64-linux-gnu") =>
  readC({ file: "t.c", text }, { ...cPlatformOf(hardwareOf({ triple })), layout: defaultLayout, widestAtomicBits: 64 });
export const litmus = (text) => readLitmus({ file: "t.litmus", text });

/** The message of the InputError that `read` throws, after its line and column. */
export function refusal(read) {
  try {
    read();
  } catch (error) {
    if (!(error instanceof InputError) || !error.span) throw error;
    return `${error.span.line}:${error.span.column}: ${error.message}`;
  }
  return "accepted";
}

export const irSample = `; forbidden: x=1 /\\ t[1]=2
; scopes: (agent (workgroup (wavefront P0)))
%pair = type { i32, %pair* }
@x = global i32 0, align 4
@t = global [2 x i32] [i32 1, i32 -2]
@f = global float 1.5
@p = global %pair { i32 1, %pair* @p }
define void @P0() #0 {
  %1 = atomicrmw add i32* @x, i32 1 acq_rel, !dbg !1
  br label %loop
loop:
  %v = phi i32 [ %1, %0 ], [ %old, %loop ]
  %pair = cmpxchg weak ptr getelementptr inbounds ([2 x i32], ptr @t, i64 0, i64 1), i32 %v, i32 2 release monotonic
  %old = extractvalue { i32, i1 } %pair, 0
  %ok = extractvalue { i32, i1 } %pair, 1
  br i1 %ok, label %done, label %loop
done:
  fence syncscope("singlethread") seq_cst
  ret void
}
attributes #0 = { nounwind "target-cpu"="generic" }
!1 = !DILocation(line: 7, column: 3, scope: !2)
!2 = distinct !DISubprogram(name: "P0", file: !3)
!3 = !DIFile(filename: "t.c", directory: "/")
`;

export const litmusSample = `AArch64 MP "a {description}"
Hash=1
{ uint64_t x=0x10; int t[2]={1,2}; int *p=&x; 0:X1=x; %r=y; }
 P0          | P1                 ;
 MOV W0,#1   | L: (* spin *) LDR W0,[%r] ;
 STR W0,[X1] | End:               ;
locations [t[1];]
filter 1:X0=1
~exists (1:X0=1 /\\ (x=-1 \\/ ~[y]=2) /\\ t={1,2})
`;

export const cLitmusSample = `C LB
{ x=1; p=x; }
P0(atomic_int *x, int *e, int **p) {
  int r0 = atomic_compare_exchange_weak_explicit(x, e, 2, memory_order_release, memory_order_acquire);
  if (r0) { int r1 = *p; *r1 = (r0 ^ r0) + 1; }
}
exists (0:r0=1 /\\ 0:r9=0)
`;

/** Sets `out[i]` by every kind of statement, conversion and builtin, with no undefined behaviour. */
export const cSample = `#include <stdatomic.h>
#include <stdint.h>
#define JOIN(a, b) a##b
#define PUT(...) (out[n++] = (long long)(__VA_ARGS__))
#if defined(NOTHING) || 1 + 1 != 2
#error unreachable
#endif
typedef struct point { char tag; long x; union { int i; unsigned char bytes[4]; }; } point;
enum { A = 3, B };
long long out[80];
static int n;
static point points[] = {{'a', 2, {3}}, [2] = {.x = -B}};
static int grid[2][3] = {1, 2, 3, {4}}, *cell = &grid[1][0];
static const char text[] = "a\\n" "\\x41";
static _Atomic short h = 7;
static _Atomic float real = 1.5f;
static int *_Atomic cursor = grid[0];
static point moved(point p, signed char by) { p.x += by; return p; }
static int factorial(int k) { return k < 2 ? 1 : k * factorial(k - 1); }
void P0(void) {
  int m = -7, JOIN(or, der) = memory_order_acquire; unsigned u = 3; uint8_t b = 250; double d = 2.75;
  int (*call)(int) = factorial;
  PUT(m / 2); PUT(m % 2); PUT(m / u); PUT(m < u); PUT(m >> 1); PUT(~b); PUT(b += 10); PUT(!m || u++ && u--);
  PUT(d * m); PUT(-d < 0 ? u : m); PUT(0x80000000 > 0); PUT(-2147483648 < 0); PUT((_Bool)256); PUT(1e3f / 8);
  PUT(sizeof points); PUT(points[2].x); PUT(points->bytes[0]); PUT(*cell); PUT(cell - grid[0]); PUT(text[2]);
  PUT(moved(points[0], -5).x); PUT(points[0].x); PUT(call(4)); PUT(((point){.i = 9}).i);
  for (int i = 0; i < 5; i++) {
    switch (i) { case 0: continue; case A: m++; default: m *= 2; break; case 1: goto next; }
    do m--; while (0);
  next:;
  }
  PUT(m); PUT(h++); h *= -3; PUT(h + 0); real += 2; PUT(real * 2); PUT(atomic_fetch_add(&cursor, 2) - grid[0]); PUT(*cursor);
  PUT(__sync_nand_and_fetch(&b, 6)); PUT(__sync_val_compare_and_swap(&u, 3, 9)); PUT(__sync_fetch_and_min(&m, -99));
  PUT(__atomic_max_fetch(&u, -1, order)); PUT(__atomic_sub_fetch(&m, 1, order)); PUT(__atomic_load_n(&m, order));
  int expected = 0;
  PUT(__atomic_compare_exchange_n(&m, &expected, 1, 0, order, __ATOMIC_RELAXED)); PUT(expected);
  PUT(__atomic_test_and_set(&b, order)); __atomic_clear(&b, __ATOMIC_RELEASE); PUT(b); PUT(INT32_MIN);
}
`;
