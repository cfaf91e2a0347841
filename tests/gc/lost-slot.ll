; A slot that can be neither promoted nor listed is an error that names it.
; RUN: not lindworm compile %s -o %t.o 2>&1 | FileCheck %s
; CHECK: in @f: `%many` holds managed pointers over a safepoint, but it is allocated while the function runs
; RUN: sed -e /%many/d -e s/^.indexed.// %s | not lindworm compile - -o %t.o 2>&1 | FileCheck %s --check-prefix=INDEXED
; INDEXED: in @f: `%bytes` holds managed pointers over a safepoint, but its type does not say where

declare void @fill(ptr)

define void @f(i64 %count, ptr addrspace(1) %object) gc "statepoint-example" {
  %many = alloca ptr addrspace(1), i64 %count
  call void @fill(ptr %many)
;indexed  %bytes = alloca { [32 x i8] }, align 8
;indexed  %place = getelementptr i64, ptr %bytes, i64 %count
;indexed  store ptr addrspace(1) %object, ptr %place
;indexed  call void @fill(ptr %bytes)
  ret void
}
