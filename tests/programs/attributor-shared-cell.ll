; RUN: lindworm run -O0 %s | diff - %S/attributor-shared-cell.expected
; RUN: lindworm run -O2 %s | diff - %S/attributor-shared-cell.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/attributor-shared-cell.expected
; Attribute inference must see that two distinct boxes can point at one cell, and that a pointer
; returned through a stack slot is captured.

declare i32 @printf(ptr, ...)
declare noalias ptr @malloc(i64) nounwind allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
@fmt = private constant [8 x i8] c"%s %ld\0A\00"
@t.left = private constant [5 x i8] c"left\00"
@t.trips = private constant [6 x i8] c"trips\00"
@t.echo = private constant [5 x i8] c"echo\00"

define internal i64 @balance(ptr %box) {
  %cell = load ptr, ptr %box, align 8
  %v = load i64, ptr %cell, align 8
  ret i64 %v
}

define internal void @withdraw(ptr %box) {
  %cell = load ptr, ptr %box, align 8
  %v = load i64, ptr %cell, align 8
  %less = sub i64 %v, 30
  store i64 %less, ptr %cell, align 8
  call i32 (ptr, ...) @printf(ptr @fmt, ptr @t.left, i64 %less)
  ret void
}

define internal i64 @drain(ptr %reader, ptr %writer) {
entry:
  br label %test
test:
  %n = phi i64 [ 0, %entry ], [ %n1, %body ]
  %v = call i64 @balance(ptr %reader)
  %enough = icmp sge i64 %v, 30
  %bounded = icmp ult i64 %n, 8
  %go = and i1 %enough, %bounded
  br i1 %go, label %body, label %done
body:
  call void @withdraw(ptr %writer)
  %n1 = add i64 %n, 1
  br label %test
done:
  ret i64 %n
}

define ptr @echo(ptr %p) noinline {
  %keep = alloca ptr, align 8
  store ptr %p, ptr %keep, align 8
  %q = load ptr, ptr %keep, align 8
  ret ptr %q
}

define i32 @main() {
  %local = alloca i64, align 8
  %cell = call ptr @malloc(i64 8)
  store i64 100, ptr %cell, align 8
  %reader = call ptr @malloc(i64 8)
  store ptr %cell, ptr %reader, align 8
  %writer = call ptr @malloc(i64 8)
  store ptr %cell, ptr %writer, align 8
  %n = call i64 @drain(ptr %reader, ptr %writer)
  call i32 (ptr, ...) @printf(ptr @fmt, ptr @t.trips, i64 %n)
  store i64 808, ptr %local, align 8
  %same = call ptr @echo(ptr %local)
  %v = load i64, ptr %same, align 8
  call i32 (ptr, ...) @printf(ptr @fmt, ptr @t.echo, i64 %v)
  ret i32 0
}
