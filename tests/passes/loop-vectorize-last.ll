; RUN: opt -passes=loop-vectorize -mcpu=x86-64-v3 -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; The numbers of the rounds must fit the lanes.
; CHECK-LABEL: @last_index(
; CHECK: icmp ult i64 %{{.*}}, 4294967295
; CHECK: @llvm.vector.reduce.umax.v8i32
define i32 @last_index(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %kept = phi i32 [-1, %entry], [%new, %loop]
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %matches = icmp slt i32 %x, 0
  %index = trunc i64 %i to i32
  %new = select i1 %matches, i32 %index, i32 %kept
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}

; CHECK-LABEL: @last_value(
; CHECK-NOT: load <
; CHECK: ret i32
define i32 @last_value(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %kept = phi i32 [-1, %entry], [%new, %loop]
  %at = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %matches = icmp slt i32 %x, 0
  %new = select i1 %matches, i32 %x, i32 %kept
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}

; Eight rounds read one byte of a bitmap.
; CHECK-LABEL: @bitmap(
; CHECK: load i8
; CHECK-NEXT: insertelement <8 x i8> poison
; CHECK-NEXT: shufflevector <8 x i8> {{.*}} zeroinitializer
define i32 @bitmap(ptr %bits, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %kept = phi i32 [0, %entry], [%new, %loop]
  %index = lshr i64 %i, 3
  %at = getelementptr i8, ptr %bits, i64 %index
  %byte = load i8, ptr %at
  %wide = zext i8 %byte to i32
  %low = trunc i64 %i to i32
  %position = and i32 %low, 7
  %shifted = lshr i32 %wide, %position
  %bit = and i32 %shifted, 1
  %new = add i32 %kept, %bit
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}
