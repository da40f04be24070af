; Store buffering with seq_cst accesses, of which one location has 128 bits.
; target: aarch64
; flags: -mattr=+lse,+lse2
@x = dso_local global i32 0, align 4
@y = dso_local global i128 0, align 16
@P0_r0 = dso_local global i128 0, align 16
@P1_r0 = dso_local global i32 0, align 4

define void @P0() nounwind {
  store atomic i32 1, ptr @x seq_cst, align 4
  %r0 = load atomic i128, ptr @y seq_cst, align 16
  store i128 %r0, ptr @P0_r0, align 16
  ret void
}

define void @P1() nounwind {
  store atomic i128 1, ptr @y seq_cst, align 16
  %r0 = load atomic i32, ptr @x seq_cst, align 4
  store i32 %r0, ptr @P1_r0, align 4
  ret void
}
