; A fence that needs no instruction still keeps an earlier load from being folded into a later user.
; RUN: lindworm llc -O2 -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s
; RUN: lindworm llc -O2 -mtriple=aarch64-linux-gnu %s -o - | FileCheck %s --check-prefix=ARM

; CHECK-LABEL: {{^}}acquires:
; CHECK: (%rdi)
; CHECK: (%rsi)
define i32 @acquires(ptr %first, ptr %second) {
  %early = load i32, ptr %first
  fence acquire
  %late = load i32, ptr %second
  %tripled = mul i32 %late, 3
  %sum = add i32 %tripled, %early
  ret i32 %sum
}

; CHECK-LABEL: {{^}}signals:
; CHECK: (%rdi)
; CHECK: (%rsi)
; ARM-LABEL: {{^}}signals:
; ARM: [x0]
; ARM: [x1]
define i64 @signals(ptr %first, ptr %second) {
  %early = load i32, ptr %first
  fence syncscope("singlethread") seq_cst
  %late = load i64, ptr %second
  %tripled = mul i64 %late, 3
  %wide = sext i32 %early to i64
  %mixed = xor i64 %tripled, %wide
  ret i64 %mixed
}
