; RUN: lindworm opt -passes=inline,function-attrs,globaldce -S %s | FileCheck %s
; RUN: lindworm opt -passes=always-inline -S %s | FileCheck %s --check-prefix=ALWAYS

; CHECK-NOT: @unused
@unused = internal global ptr @unused

declare void @effect(ptr)
declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)

; CHECK-NOT: @twice
define internal i32 @twice(i32 %x) {
  %double = shl i32 %x, 1
  ret i32 %double
}

define internal i32 @required(i32 %x) alwaysinline {
  ret i32 %x
}

define weak i32 @replaceable(i32 %x) {
  ret i32 %x
}

define i32 @marks_its_place(ptr %buffer) {
  %again = call i32 @setjmp(ptr %buffer)
  ret i32 %again
}

define i32 @needs_more(i32 %x) "target-features"="+avx2" {
  ret i32 %x
}

; CHECK-LABEL: define i32 @caller(
; CHECK-NEXT: call i32 @replaceable(i32 42)
; CHECK-NEXT: call i32 @marks_its_place
; CHECK-NEXT: call i32 @needs_more
; ALWAYS-LABEL: define i32 @caller(
; ALWAYS-NEXT: %a = call i32 @twice(i32 21)
; ALWAYS-NEXT: call i32 @replaceable(i32 %a)
define i32 @caller(ptr %buffer) {
  %a = call i32 @twice(i32 21)
  %b = call i32 @required(i32 %a)
  %c = call i32 @replaceable(i32 %b)
  %d = call i32 @marks_its_place(ptr %buffer)
  %e = call i32 @needs_more(i32 %c)
  ret i32 %e
}

define internal void @changes_its_copy(ptr byval(i64) %copy) {
  call void @effect(ptr %copy)
  ret void
}

; CHECK-LABEL: define void @catches(
; CHECK: [[COPY:%.*]] = alloca i64
; CHECK: @llvm.memcpy{{.*}}(ptr [[COPY]], ptr %p, i64 8
; CHECK: invoke void @effect(ptr [[COPY]])
; CHECK-NEXT: unwind label %pad
define void @catches(ptr %p) personality ptr @personality {
  invoke void @changes_its_copy(ptr byval(i64) %p) to label %done unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

; CHECK: nofree norecurse nosync nounwind willreturn memory(argmem: readwrite)
; CHECK-NEXT: define ptr @copies(ptr returned writeonly captures(ret: address, provenance) %to, ptr readonly captures(none) %from)
define ptr @copies(ptr %to, ptr %from) {
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  ret ptr %to
}

; Another module's copy of this one may do more.
; CHECK: define weak_odr i32 @inexact(ptr %p) {
define weak_odr i32 @inexact(ptr %p) {
  ret i32 0
}

; `writable` may not stand beside a promise to write nothing.
; CHECK: define i8 @only_reads(ptr captures(none) dereferenceable(1) %p)
define i8 @only_reads(ptr writable dereferenceable(1) %p) {
  %byte = load i8, ptr %p
  ret i8 %byte
}
