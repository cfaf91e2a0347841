; RUN: opt -passes=inline -S %s | FileCheck %s --implicit-check-not=lifetime
; CHECK-LABEL: @caller(
; CHECK-NEXT: alloca swifterror

define internal void @callee() {
  %error = alloca swifterror ptr
  store ptr null, ptr %error
  ret void
}

define void @caller() {
  call void @callee()
  ret void
}
