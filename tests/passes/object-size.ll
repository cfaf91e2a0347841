; RUN: opt -passes=lower-constant-intrinsics,instcombine -S %s | FileCheck %s

@array = global [24 x i8] zeroinitializer
@replaceable = weak global [24 x i8] zeroinitializer
declare ptr @allocate(i64, i64) allocsize(0, 1)
declare void @show(i64)

; CHECK-LABEL: @constants(
; CHECK: @show(i64 20)
; CHECK: @show(i64 -1)
; CHECK: @show(i64 24)
; CHECK: @show(i64 6)
; CHECK: @show(i64 0)
define void @constants(i1 %which) {
  %global = call i64 @llvm.objectsize(ptr getelementptr (i8, ptr @array, i64 4), i1 false, i1 true, i1 false)
  call void @show(i64 %global)
  %weak = call i64 @llvm.objectsize(ptr @replaceable, i1 false, i1 true, i1 false)
  call void @show(i64 %weak)
  %block = call ptr @allocate(i64 2, i64 3)
  %either = select i1 %which, ptr %block, ptr @array
  %most = call i64 @llvm.objectsize(ptr %either, i1 false, i1 true, i1 false)
  call void @show(i64 %most)
  %least = call i64 @llvm.objectsize(ptr %either, i1 true, i1 true, i1 false)
  call void @show(i64 %least)
  %before = getelementptr i8, ptr %block, i64 -1
  %outside = call i64 @llvm.objectsize(ptr %before, i1 false, i1 true, i1 false)
  call void @show(i64 %outside)
  ret void
}

; CHECK-LABEL: @moving(
; CHECK: [[OFFSET:%.*]] = phi i64 [ 0, %entry ]
; CHECK: sub i64 %size, [[OFFSET]]
define void @moving(i64 %size, i1 %again) {
entry:
  %block = call ptr @allocate(i64 %size, i64 1)
  br label %loop
loop:
  %at = phi ptr [ %block, %entry ], [ %next, %loop ]
  %left = call i64 @llvm.objectsize(ptr %at, i1 false, i1 true, i1 true)
  call void @show(i64 %left)
  %next = getelementptr i32, ptr %at, i64 1
  br i1 %again, label %loop, label %done
done:
  ret void
}
