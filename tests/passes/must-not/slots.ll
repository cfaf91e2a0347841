; RUN: opt -passes='sroa,mem2reg' -S %s | FileCheck %s

declare i32 @setjmp(ptr) returns_twice

; CHECK-LABEL: @joined_with_poison(
; CHECK-DAG: freeze i16 %low
; CHECK-DAG: freeze i16 %high
define void @joined_with_poison(i16 %low, i16 %high, ptr %out) {
  %slot = alloca i32
  store i16 %low, ptr %slot
  %upper = getelementptr i8, ptr %slot, i64 2
  store i16 %high, ptr %upper
  %both = load i32, ptr %slot
  store i32 %both, ptr %out
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK: load volatile
define i32 @volatile() {
  %slot = alloca i32
  store i32 1, ptr %slot
  %read = load volatile i32, ptr %slot
  ret i32 %read
}

; CHECK-LABEL: @second_return(
; CHECK: load i32, ptr %saved
define void @second_return(ptr %out, i32 %n) {
entry:
  %saved = alloca i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  store i32 %i, ptr %saved
  call i32 @setjmp(ptr null)
  %read = load i32, ptr %saved
  store i32 %read, ptr %out
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
