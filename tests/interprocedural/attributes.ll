; What `attributor` deduces, and what it must not.
; RUN: lindworm opt '-passes=attributor<no-pack>' -S %s | FileCheck %s

@cell = global i32 0, align 4
@pointer = global ptr null

declare void @opaque()
declare noalias ptr @malloc(i64)

; Facts hold through a cycle of calls, but a cycle may run for ever.
; CHECK: Function Attrs: nofree nosync nounwind memory(argmem: read){{$}}
; CHECK-NEXT: @even(ptr nofree readonly captures(none) %p,
define i32 @even(ptr %p, i32 %n) {
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %step
base:
  %value = load i32, ptr %p
  ret i32 %value
step:
  %less = sub i32 %n, 1
  %rest = call i32 @odd(ptr %p, i32 %less)
  ret i32 %rest
}

define i32 @odd(ptr %p, i32 %n) {
  %rest = call i32 @even(ptr %p, i32 %n)
  ret i32 %rest
}

; CHECK: Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
; CHECK-NEXT: @identity(ptr nofree readnone returned captures(ret: address, provenance) %p)
define ptr @identity(ptr %p) convergent {
  ret ptr %p
}

; CHECK: @leaks_through_result(ptr %p)
define void @leaks_through_result(ptr %p) {
  %same = call ptr @identity(ptr %p)
  store ptr %same, ptr @pointer
  ret void
}

; CHECK: define noalias ptr @fresh()
define ptr @fresh() {
  %block = call ptr @malloc(i64 4)
  ret ptr %block
}

; CHECK: define ptr @not_fresh()
define ptr @not_fresh() {
  %block = call ptr @fresh()
  store ptr %block, ptr @pointer
  ret ptr %block
}

; CHECK: define noundef nonnull align 4 dereferenceable(4) ptr @address()
define ptr @address() {
  ret ptr @cell
}

; CHECK: define nofpclass(nan ninf nzero sub nnorm) double @count(
define double @count(i32 %n) {
  %real = uitofp i32 %n to double
  ret double %real
}

; CHECK: @from_callers(ptr noalias nofree noundef nonnull readonly align 8 captures(none) dereferenceable(12) %p)
define internal i32 @from_callers(ptr %p) {
  call void @opaque()
  %value = load i32, ptr %p
  ret i32 %value
}

; CHECK: @given_twice(ptr nofree {{[^,]*}} %p, ptr nofree {{[^,]*}} %q)
define internal i32 @given_twice(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %value = load i32, ptr %q
  ret i32 %value
}

; Null becomes poison here, which `noundef` would make undefined behaviour.
; CHECK: @poisoned(ptr nofree nonnull readnone returned
define internal ptr @poisoned(ptr nonnull %p) {
  ret ptr %p
}

define i32 @caller(ptr noundef %any) {
  %slot = alloca [4 x i32], align 16
  %other = alloca [3 x i32], align 8
  %first = call i32 @from_callers(ptr %slot)
  %second = call i32 @from_callers(ptr %other)
  %third = call i32 @given_twice(ptr %slot, ptr %slot)
  %same = call ptr @poisoned(ptr %any)
  store ptr %same, ptr @pointer
  %both = add i32 %first, %second
  %all = add i32 %both, %third
  ret i32 %all
}

; CHECK: Function Attrs: norecurse memory(readwrite, argmem: none)
; CHECK-NEXT: @called_once()
define internal void @called_once() {
  call void @opaque()
  ret void
}

define void @top() norecurse {
  call void @called_once()
  ret void
}

; CHECK: Function Attrs: nofree norecurse noreturn nosync nounwind memory(none)
; CHECK-NEXT: @spins()
define void @spins() {
  br label %loop
loop:
  br label %loop
}

; The linker may choose another body.
; CHECK: define linkonce_odr i32 @inexact(ptr %p) {
define linkonce_odr i32 @inexact(ptr %p) {
  ret i32 1
}

; CHECK: define i32 @calls_inexact(ptr %p) {
; CHECK: ret i32 %value
define i32 @calls_inexact(ptr %p) {
  %value = call i32 @inexact(ptr %p)
  ret i32 %value
}
