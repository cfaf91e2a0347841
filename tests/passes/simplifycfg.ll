; RUN: lindworm opt -passes='simplifycfg<hoist-common-insts;sink-common-insts>' -S %s | FileCheck %s

declare void @effect(i32)
declare void @quiet() nounwind
declare i32 @personality(...)

; The join has a third entry, whose place the select's must not take.
; CHECK-LABEL: @triangle(
; CHECK: [[CHOSEN:%.*]] = select i1 %c, i32 %more, i32 %x
; CHECK: phi i32 {{.*}}[[CHOSEN]]
define i32 @triangle(i1 %early, i1 %c, i32 %x) {
entry:
  br i1 %early, label %join, label %top
top:
  call void @effect(i32 0)
  br i1 %c, label %side, label %join
side:
  %more = add i32 %x, 1
  br label %join
join:
  %result = phi i32 [ %more, %side ], [ 7, %entry ], [ %x, %top ]
  ret i32 %result
}

; CHECK-LABEL: @may_trap(
; CHECK: br i1 %c
define i32 @may_trap(i1 %c, i32 %x, ptr %p) {
entry:
  br i1 %c, label %divide, label %join
divide:
  %quotient = sdiv i32 %x, -1
  br label %join
join:
  %result = phi i32 [ %quotient, %divide ], [ 0, %entry ]
  ret i32 %result
}

; CHECK-LABEL: @common(
; CHECK-NEXT: entry:
; CHECK-NEXT: [[ARGUMENT:%.*]] = select i1 %c, i32 2, i32 3
; CHECK-NEXT: call void @effect(i32 1)
; CHECK-NEXT: call void @effect(i32 [[ARGUMENT]])
define void @common(i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @effect(i32 1)
  call void @effect(i32 2)
  br label %join
no:
  call void @effect(i32 1)
  call void @effect(i32 3)
  br label %join
join:
  ret void
}

; CHECK-LABEL: @immediates(
; CHECK-DAG: @llvm.prefetch.p0(ptr %p, i32 0, i32 1, i32 1)
; CHECK-DAG: @llvm.prefetch.p0(ptr %p, i32 0, i32 2, i32 1)
define void @immediates(i1 %c, ptr %p) {
entry:
  br i1 %c, label %yes, label %no
yes:
  call void @llvm.prefetch(ptr %p, i32 0, i32 1, i32 1)
  br label %join
no:
  call void @llvm.prefetch(ptr %p, i32 0, i32 2, i32 1)
  br label %join
join:
  ret void
}

; CHECK-LABEL: @invokes(
; CHECK: call void @quiet()
; CHECK-NEXT: call void @effect(i32 1)
; CHECK-NEXT: invoke void @effect(i32 2)
define void @invokes() personality ptr @personality {
entry:
  invoke void @quiet() to label %second unwind label %catches
second:
  invoke void @effect(i32 1) to label %third unwind label %passes
third:
  invoke void @effect(i32 2) to label %done unwind label %catches
passes:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
catches:
  landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}
