; Output parameters become fields of the result, and the program prints the same.
; RUN: lindworm opt -passes=attributor -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: lindworm run %s | FileCheck %s --check-prefix=OUT
; RUN: lindworm run %t.ll | FileCheck %s --check-prefix=OUT
; RUN: lindworm run -O2 %t.ll | FileCheck %s --check-prefix=OUT
; RUN: lindworm opt '-passes=attributor<no-pack>' -S %s | FileCheck %s --check-prefix=OFF
; OFF: define internal i32 @half(i32 %n, ptr

@input = global i32 47
@table = global ptr @taken
@format = private constant [7 x i8] c"%d %d\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @__gcc_personality_v0(...)

; CHECK: declare double @frexp(double, ptr noalias writeonly)
declare double @frexp(double, ptr noalias writeonly)

; CHECK: define internal { i32, i32 } @half(i32 %n) [[PURE:#[0-9]+]]
define internal i32 @half(i32 %n, ptr noalias %out) noinline {
  %h = lshr i32 %n, 1
  store i32 %h, ptr %out
  %odd = and i32 %n, 1
  ret i32 %odd
}

; The last store wins, and only the written field comes back.
; CHECK: define internal { i32 } @twice(i32 %n)
define internal void @twice(i32 %n, ptr noalias %pair) noinline {
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 1, ptr %second
  store i32 %n, ptr %second
  ret void
}

; CHECK: define internal { i32, i32 } @ordered(i32 %n)
define internal void @ordered(i32 %n, ptr %a, ptr %b) noinline {
  store i32 1, ptr %b
  store i32 %n, ptr %a
  ret void
}

; CHECK: define void @exported(i32 {{[^,]*}}, ptr
; CHECK-NEXT: call { i32 } @exported.packed(i32
define void @exported(i32 %n, ptr noalias %out) noinline {
  store i32 %n, ptr %out
  ret void
}

; CHECK: define internal void @taken(
; CHECK-NEXT: call { i32 } @taken.packed(i32
define internal void @taken(i32 %n, ptr noalias %out) noinline {
  %m = add i32 %n, 100
  store i32 %m, ptr %out
  ret void
}

; It may unwind, but only before its store.
; CHECK: define internal { i32, i32 } @invoked(i32 %n)
define internal i32 @invoked(i32 %n, ptr noalias %out) noinline {
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 0, i32 0)
  store i32 %n, ptr %out
  ret i32 %printed
}

; CHECK: define internal { i32 } @waived(i32 %n)
define internal void @waived(i32 %n, ptr noalias dead_on_unwind %out) noinline {
  store i32 %n, ptr %out
  call i32 (ptr, ...) @printf(ptr @format, i32 1, i32 1) willreturn
  ret void
}

; A recursive call with another pointer is an ordinary call.
; CHECK: define internal { i32 } @sum(i32 %n)
; CHECK: call { i32 } @sum(
define internal void @sum(i32 %n, ptr noalias %out) noinline {
entry:
  %inner = alloca i32
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %step
base:
  store i32 0, ptr %out
  ret void
step:
  %less = sub i32 %n, 1
  call void @sum(i32 %less, ptr %inner)
  %rest = load i32, ptr %inner
  %all = add i32 %rest, %n
  store i32 %all, ptr %out
  ret void
}

define internal void @show(i32 %first, ptr %second) noinline {
  %value = load i32, ptr %second
  call i32 (ptr, ...) @printf(ptr @format, i32 %first, i32 %value)
  ret void
}

; CHECK-LABEL: define {{.*}} @main(
; CHECK: call { i32 } @exported.packed(
; CHECK: invoke { i32, i32 } @invoked(
; CHECK-NEXT: to label %[[EDGE:[0-9]+]] unwind
; CHECK: {{^}}[[EDGE]]:
; CHECK: store i32
; CHECK-NEXT: br label %join
define i32 @main() personality ptr @__gcc_personality_v0 {
entry:
  %a = alloca [2 x i32]
  %b = getelementptr i32, ptr %a, i64 1
  %n = load volatile i32, ptr @input
  ; OUT: 1 23
  %odd = call i32 @half(i32 %n, ptr %a)
  call void @show(i32 %odd, ptr %a)
  ; OUT-NEXT: 23 47
  call void @twice(i32 %n, ptr %a)
  %kept = load i32, ptr %a
  call void @show(i32 %kept, ptr %b)
  ; OUT-NEXT: 2 47
  call void @ordered(i32 %n, ptr %a, ptr %a)
  call void @show(i32 2, ptr %a)
  ; OUT-NEXT: 3 1
  call void @exported(i32 %odd, ptr %a)
  call void @show(i32 3, ptr %a)
  ; OUT-NEXT: 147 101
  %callee = load volatile ptr, ptr @table
  call void %callee(i32 %n, ptr %a)
  call void @taken(i32 %odd, ptr %b)
  %through = load i32, ptr %a
  call void @show(i32 %through, ptr %b)
  ; OUT-NEXT: 1 1
  ; OUT-NEXT: 47 1128
  call void @waived(i32 %n, ptr %a)
  call void @sum(i32 %n, ptr %b)
  %waived = load i32, ptr %a
  call void @show(i32 %waived, ptr %b)
  %real = sitofp i32 %n to double
  call double @frexp(double %real, ptr %b)
  %skips = icmp eq i32 %n, 0
  br i1 %skips, label %join, label %call
call:
  ; OUT-NEXT: 0 0
  ; OUT-NEXT: 4 47
  %printed = invoke i32 @invoked(i32 %n, ptr %b) to label %join unwind label %pad
join:
  %count = phi i32 [ 0, %entry ], [ %printed, %call ]
  call void @show(i32 %count, ptr %b)
  ret i32 0
pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

; CHECK: attributes [[PURE]] = {{.*}} memory(none)
