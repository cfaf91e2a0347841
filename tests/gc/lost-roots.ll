; A managed pointer that no stack map could list is an error that names it.
; RUN: sed s/^.after.//  %s | not lindworm compile - -o %t.o 2>&1 | FileCheck %s --check-prefix=AFTER
; RUN: sed s/^.read.//   %s | not lindworm compile - -o %t.o 2>&1 | FileCheck %s --check-prefix=READ
; RUN: sed s/^.value.//  %s | not lindworm compile -O2 - -o %t.o 2>&1 | FileCheck %s --check-prefix=VALUE
; RUN: sed s/^.slot.//   %s | not lindworm compile - -o %t.o 2>&1 | FileCheck %s --check-prefix=SLOT
; RUN: sed s/^.length.// %s | not lindworm compile - -o %t.o 2>&1 | FileCheck %s --check-prefix=LENGTH
; RUN: sed s/^.either.// %s | not lindworm compile - -o %t.o 2>&1 | FileCheck %s --check-prefix=EITHER
; RUN: lindworm compile %s -o %t.o

declare void @collect() gc "statepoint-example"
declare void @many(i32, ...)
declare void @show(...) "gc-leaf-function"

; AFTER: in @passes: `%object` is a managed pointer after a `...`
; READ: in @passes: `%next` is a managed pointer after a `...`
define void @passes(ptr addrspace(1) %object, ptr %list) gc "statepoint-example" {
  call void @collect()
  call void (...) @show(ptr addrspace(1) %object)
;after: call void (i32, ...) @many(i32 1, ptr addrspace(1) %object)
;read: %next = va_arg ptr %list, ptr addrspace(1)
  ret void
}

; VALUE: in @unmarked: `%object` holds a managed pointer over a call that may collect
; SLOT: in @unmarked: `%slot` holds a managed pointer over a call that may collect
define void @unmarked(ptr addrspace(1) %object) {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %object, ptr %slot
;slot: call void (...) @show(ptr %slot)
  call void @collect()
;value: store i8 0, ptr addrspace(1) %object
  ret void
}

; LENGTH: in @untyped: `%bytes` holds managed pointers over a safepoint, but its type does not say where
; EITHER: in @untyped: `%bytes` holds managed pointers over a safepoint, but its type does not say where
define void @untyped(ptr addrspace(1) %object, i64 %length, i1 %which, ptr %other) gc "statepoint-example" {
  %typed = alloca [2 x ptr addrspace(1)]
  %bytes = alloca [16 x i8], align 8
;length: call void @llvm.memcpy(ptr %bytes, ptr %typed, i64 %length, i1 false)
;either: %place = select i1 %which, ptr %bytes, ptr %other
;either: store ptr addrspace(1) %object, ptr %place
  call void @collect()
  call void (...) @show(ptr %bytes)
  ret void
}

define void @gives_up(ptr addrspace(1) %object) gc "statepoint-example" {
  call void (...) @llvm.experimental.deoptimize.isVoid(ptr addrspace(1) %object) [ "deopt"() ]
  ret void
}
