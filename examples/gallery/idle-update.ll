; The two updates of y are ordered, and the later one acquires what the earlier one releases.
; target: x86_64
@x = dso_local global i32 0, align 4
@y = dso_local global i32 0, align 4
@z = dso_local global i32 0, align 4
@P0_r0 = dso_local global i32 0, align 4
@P1_r0 = dso_local global i32 0, align 4

define void @P0() nounwind {
  store atomic i32 1, ptr @x monotonic, align 4
  %unused = atomicrmw xchg ptr @y, i32 0 acq_rel, align 4
  %r0 = load atomic i32, ptr @z monotonic, align 4
  store i32 %r0, ptr @P0_r0, align 4
  ret void
}

define void @P1() nounwind {
  store atomic i32 1, ptr @z monotonic, align 4
  %unused = atomicrmw or ptr @y, i32 0 acq_rel, align 4
  %r0 = load atomic i32, ptr @x monotonic, align 4
  store i32 %r0, ptr @P1_r0, align 4
  ret void
}
