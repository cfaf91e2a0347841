; A slot that can be neither promoted nor listed is an error that names it.
; RUN: not lindworm compile %s -o %t.o 2>&1 | FileCheck %s
; CHECK: in @f: `%many` holds managed pointers over a safepoint, but it is allocated while the function runs

declare void @fill(ptr)

define void @f(i64 %count) gc "statepoint-example" {
  %many = alloca ptr addrspace(1), i64 %count
  call void @fill(ptr %many)
  ret void
}
