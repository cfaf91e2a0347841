; RUN: opt -passes='place-safepoints' -S %s | FileCheck %s

declare void @poll()
declare void @use(ptr) "gc-leaf-function"

define void @gc.safepoint_poll() {
  call void @poll()
  ret void
}

; No poll comes between a cast and its use.
; CHECK-LABEL: @f(
; CHECK: %first = addrspacecast
; CHECK-NEXT: call void @use
; CHECK: %last = addrspacecast
; CHECK-NEXT: br i1
define void @f(ptr addrspace(1) %object, i1 %again) gc "statepoint-example" {
entry:
  %first = addrspacecast ptr addrspace(1) %object to ptr
  call void @use(ptr %first)
  br label %loop
loop:
  %last = addrspacecast ptr addrspace(1) %object to ptr
  br i1 %again, label %loop, label %done
done:
  call void @use(ptr %last)
  ret void
}
