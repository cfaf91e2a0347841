; RUN: opt -passes='sink' -S %s | FileCheck %s

declare void @safepoint() memory(none)
declare void @use(i32)

; CHECK-LABEL: @overwritten(
; CHECK: %value = load
; CHECK: br i1
define void @overwritten(ptr %cell, i1 %which) {
  %value = load i32, ptr %cell
  store i32 0, ptr %cell
  br i1 %which, label %used, label %done
used:
  call void @use(i32 %value)
  ret void
done:
  ret void
}

; CHECK-LABEL: @address(
; CHECK: %value = ptrtoint
; CHECK: br i1
define void @address(ptr addrspace(1) %object, i1 %which) gc "statepoint-example" {
  %value = ptrtoint ptr addrspace(1) %object to i32
  call void @safepoint()
  br i1 %which, label %used, label %done
used:
  call void @use(i32 %value)
  ret void
done:
  ret void
}

; CHECK-LABEL: @through_plain_pointer(
; CHECK: %value = load
; CHECK: br i1
define void @through_plain_pointer(ptr addrspace(1) %object, i1 %which) gc "statepoint-example" {
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  %value = load i32, ptr %plain
  call void @safepoint() nounwind willreturn
  br i1 %which, label %used, label %done
used:
  call void @use(i32 %value)
  ret void
done:
  ret void
}
