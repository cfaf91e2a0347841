; RUN: lindworm opt -passes=gvn,memcpyopt,dse,instcombine -S %s | FileCheck %s
; What alias analysis lets the passes on memory do, and what it must not.

declare void @unknown()
declare void @keep(ptr)
declare void @fill(ptr captures(none)) nounwind willreturn memory(argmem: write)
declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: @told_apart(
; CHECK: ret i32 1
define i32 @told_apart(ptr %p, ptr noalias %q, ptr %r) {
  %next = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p, !tbaa !4
  store i32 2, ptr %next
  store i32 3, ptr %q
  store float 4.0, ptr %r, !tbaa !5
  %value = load i32, ptr %p, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @char_aliases_all(
; CHECK: ret i32 %value
define i32 @char_aliases_all(ptr %p, ptr %r) {
  store i32 1, ptr %p, !tbaa !4
  store i8 4, ptr %r, !tbaa !6
  %value = load i32, ptr %p, !tbaa !4
  ret i32 %value
}

; CHECK-LABEL: @escapes(
; CHECK: add i32 %shared.value, 1
define i32 @escapes() {
  %private = alloca i32
  %shared = alloca i32
  call void @keep(ptr %shared)
  store i32 1, ptr %private
  store i32 2, ptr %shared
  call void @unknown()
  %private.value = load i32, ptr %private
  %shared.value = load i32, ptr %shared
  %sum = add i32 %shared.value, %private.value
  ret i32 %sum
}

; CHECK-LABEL: @ordered(
; CHECK-NEXT: store i32 1
; CHECK-NEXT: load atomic
; CHECK-NEXT: %again = load i32
; CHECK-COUNT-2: store volatile
; CHECK-COUNT-2: load volatile
define i32 @ordered(ptr %p, ptr noalias %flag) {
  store i32 1, ptr %p
  %seen = load atomic i32, ptr %flag acquire, align 4
  %again = load i32, ptr %p
  store volatile i32 2, ptr %p
  store volatile i32 2, ptr %p
  load volatile i32, ptr %p
  load volatile i32, ptr %p
  ret i32 %again
}

; The store of one time round is the load of the next.
; CHECK-LABEL: @round_a_loop(
; CHECK: loop:
; CHECK: load i32, ptr %here
define i32 @round_a_loop(ptr %p, i64 %n) {
entry:
  store i32 5, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %here = getelementptr i32, ptr %p, i64 %i
  %after = getelementptr i8, ptr %here, i64 4
  %value = load i32, ptr %here
  %double = shl i32 %value, 1
  store i32 %double, ptr %after
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %value
}

; CHECK-LABEL: @merged(
; CHECK: no:
; CHECK-NEXT: [[OLD:%.*]] = load i32, ptr %p
; CHECK: phi i32 [ 1, %yes ], [ [[OLD]], %no ]
define i32 @merged(i1 %c, ptr %p) {
entry:
  br i1 %c, label %yes, label %no
yes:
  store i32 1, ptr %p
  br label %join
no:
  br label %join
join:
  %value = load i32, ptr %p
  ret i32 %value
}

; The first store is seen if the call unwinds, though the call reads nothing.
; CHECK-LABEL: @overwritten(
; CHECK-NEXT: store i32 2
; CHECK-NEXT: call void @unknown()
; CHECK-NEXT: store i32 3
define void @overwritten(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr %p
  call void @unknown() memory(none)
  store i32 3, ptr %p
  ret void
}

; CHECK-LABEL: @copy_of_a_copy(
; CHECK-NEXT: call void @llvm.memmove{{.*}}(ptr %to, ptr %from, i64 100
; CHECK-NEXT: ret void
define void @copy_of_a_copy(ptr %to, ptr %from) {
  %temporary = alloca [100 x i8]
  call void @llvm.memcpy(ptr %temporary, ptr %from, i64 100, i1 false)
  call void @llvm.memcpy(ptr %to, ptr %temporary, i64 100, i1 false)
  ret void
}

; CHECK-LABEL: @filled_in_place(
; CHECK-NEXT: call void @fill(ptr %result)
; CHECK-NEXT: ret void
define void @filled_in_place(ptr noalias writable dereferenceable(100) %result) {
  %temporary = alloca [100 x i8], align 1
  call void @fill(ptr %temporary)
  call void @llvm.memcpy(ptr %result, ptr %temporary, i64 100, i1 false)
  ret void
}

; CHECK-LABEL: @copies_nothing_that_was_filled(
; CHECK: ret void
define void @copies_nothing_that_was_filled(ptr noalias writable dereferenceable(100) %result) {
  %temporary = alloca [100 x i8], align 1
  call void @llvm.memcpy(ptr %result, ptr %temporary, i64 100, i1 false)
  ret void
}

; CHECK-LABEL: @returns_twice(
; CHECK: ret i32 %value
define i32 @returns_twice(ptr %buffer, ptr noalias %p) {
  store i32 1, ptr %p
  call i32 @setjmp(ptr %buffer)
  %value = load i32, ptr %p
  ret i32 %value
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!1, !1, i64 0}
