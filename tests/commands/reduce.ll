; RUN: lindworm reduce %s -o %t.ll --matching 'division by zero' -- lindworm run --interpret
; RUN: FileCheck %s --implicit-check-not=noise --implicit-check-not=mul < %t.ll
; RUN: not lindworm reduce %s -o %t.ll -- lindworm verify 2>&1 | FileCheck %s --check-prefix=PASSES

; CHECK: define i32 @main(
; CHECK-NEXT: udiv
; CHECK-NEXT: ret
; PASSES: does not fail

@noise = global i32 5

define i32 @make_noise(i32 %x) {
  %old = load i32, ptr @noise
  %new = mul i32 %old, %x
  ret i32 %new
}

define i32 @main(i32 %count) {
  %many = icmp ugt i32 %count, 5
  br i1 %many, label %skip, label %divide
divide:
  %factor = call i32 @make_noise(i32 %count)
  %zero = mul i32 %factor, 0
  %quotient = udiv i32 %factor, %zero
  ret i32 %quotient
skip:
  ret i32 0
}
