; A statepoint's own type says where its callee's `...` starts, even if the callee is a pointer.
; RUN: not lindworm compile %s -o %t.o 2>&1 | FileCheck %s
; CHECK: in @passes: `%object` is a managed pointer after a `...`

define void @passes(ptr %callee, ptr addrspace(1) %object) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0,
      ptr elementtype(void (i32, ...)) %callee, i32 2, i32 0, i32 1, ptr addrspace(1) %object, i32 0, i32 0)
  ret void
}
