; RUN: not opt -passes=verify-safepoint-ir -disable-output %s 2>&1 | FileCheck %s
; RUN: not opt -passes='verify<safepoint-ir>' -disable-output %s 2>&1 | FileCheck %s
; CHECK: in @stale: `%old` is used unrelocated after the statepoint `%token`

declare void @collect()

define i1 @tests_for_null(ptr addrspace(1) %old) gc "statepoint-example" {
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %is_null = icmp eq ptr addrspace(1) %old, null
  ret i1 %is_null
}

define void @stale(ptr addrspace(1) %old, i1 %again) gc "statepoint-example" {
entry:
  br label %loop
loop:
  store i8 0, ptr addrspace(1) %old
  %token = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br i1 %again, label %loop, label %end
end:
  ret void
}
