; P0 publishes data through a flag. If P1 sees the flag, it must see the data.
; forbidden: P1_r0=1 /\ P1_r1=0
; allowed: P1_r0=1 /\ P1_r1=42

@data = dso_local global i32 0, align 4
@flag = dso_local global i32 0, align 4
@P1_r0 = dso_local global i32 0, align 4
@P1_r1 = dso_local global i32 0, align 4

define void @P0() {
  store atomic i32 42, ptr @data monotonic, align 4
  store atomic i32 1, ptr @flag release, align 4
  ret void
}

define void @P1() {
  %flag = load atomic i32, ptr @flag acquire, align 4
  %data = load atomic i32, ptr @data monotonic, align 4
  store i32 %flag, ptr @P1_r0, align 4
  store i32 %data, ptr @P1_r1, align 4
  ret void
}
