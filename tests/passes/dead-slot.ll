; RUN: opt -passes=dse -S %s | FileCheck %s
; A slot that goes with its last store is not asked about at the call above that.

declare i32 @unknown()

; CHECK-LABEL: @only_stored(
; CHECK-NEXT: call i32 @unknown()
; CHECK-NEXT: ret void
define void @only_stored() {
  %slot = alloca i32
  %value = call i32 @unknown()
  store i32 %value, ptr %slot
  ret void
}
