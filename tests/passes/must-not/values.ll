; RUN: opt -passes='instsimplify,instcombine,sccp,reassociate,early-cse,jump-threading' -S %s | FileCheck %s

declare void @safepoint()
declare void @unique() noduplicate

; The object may have moved.
; CHECK-LABEL: @round_trip(
; CHECK: %after = ptrtoint
define i64 @round_trip(i64 %before) gc "statepoint-example" {
  %object = inttoptr i64 %before to ptr addrspace(1)
  call void @safepoint()
  %after = ptrtoint ptr addrspace(1) %object to i64
  ret i64 %after
}

; What was said of the old first argument is not true of the new one.
; CHECK-LABEL: @swapped(
; CHECK-NEXT: @llvm.umin.i8(i8 %x, i8 5)
define i8 @swapped(i8 %x) {
  %least = call i8 @llvm.umin(i8 range(i8 0, 6) 5, i8 %x)
  ret i8 %least
}

; The second may be poison where the first decides.
; CHECK-LABEL: @logical(
; CHECK-NEXT: select
define i1 @logical(i1 %first, i1 %second) {
  %both = select i1 %first, i1 %second, i1 false
  ret i1 %both
}

; CHECK-LABEL: @floats(
; CHECK-COUNT-3: fadd
define float @floats(float %x) {
  %a = fadd float %x, 1.0
  %b = fadd float %a, 2.0
  %c = fadd float %b, 0.0
  ret float %c
}

; CHECK-LABEL: @not_copied(
; CHECK: call void @unique()
; CHECK-NOT: call void @unique()
define i32 @not_copied(i1 %which, i1 %other) {
entry:
  br i1 %which, label %left, label %join
left:
  call void @safepoint()
  br label %join
join:
  %known = phi i1 [ true, %left ], [ %other, %entry ]
  call void @unique()
  br i1 %known, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}
