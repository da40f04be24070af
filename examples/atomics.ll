; One operation a function, with no threads: for `fenceline check --each-function`.
; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+lse < %s | FileCheck %s
; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+a -O0 < %s | FileCheck %s

@counter = global i32 0, align 4

define i32 @acquire(ptr %flag) {
  %seen = load atomic i32, ptr %flag acquire, align 4
  ret i32 %seen
}

define void @publish(ptr %slots, i16 zeroext %value) {
  %slot = getelementptr i16, ptr %slots, i32 3
  store atomic i16 %value, ptr %slot release, align 2
  ret void
}

define signext i8 @raise(ptr %level, i8 signext %least) {
  %old = atomicrmw max ptr %level, i8 %least monotonic
  ret i8 %old
}

define void @count() {
  %old = atomicrmw add ptr @counter, i32 1 seq_cst
  ret void
}

define i1 @try_lock(ptr %lock) {
  %pair = cmpxchg ptr %lock, i32 0, i32 1 acquire monotonic
  %taken = extractvalue { i32, i1 } %pair, 1
  ret i1 %taken
}

define void @barrier() {
  fence seq_cst
  ret void
}
