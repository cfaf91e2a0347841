; A branch on an overflow reads the flags, and no register gets the bit.
; RUN: llc -O2 -mtriple=x86_64-linux-gnu %s -o - | FileCheck %s --check-prefixes=CHECK,X86 --implicit-check-not='{{set[a-z]+ %}}'
; RUN: llc -O2 -mtriple=aarch64-linux-gnu %s -o - | FileCheck %s --check-prefixes=CHECK,ARM --implicit-check-not=cset

; CHECK-LABEL: {{^}}sadd_i32:
; X86: {{jo|jno}}
; ARM: {{b.v[sc]}}
define i32 @sadd_i32(i32 %a, i32 %b) {
  %both = call { i32, i1 } @llvm.sadd.with.overflow(i32 %a, i32 %b)
  %result = extractvalue { i32, i1 } %both, 0
  %overflowed = extractvalue { i32, i1 } %both, 1
  br i1 %overflowed, label %fail, label %exit
fail:
  ret i32 7
exit:
  ret i32 %result
}

; CHECK-LABEL: {{^}}usub_i64:
; X86: {{jb|jae}}
; ARM: {{b.(lo|hs)}}
define i64 @usub_i64(i64 %a, i64 %b) {
  %both = call { i64, i1 } @llvm.usub.with.overflow(i64 %a, i64 %b)
  %result = extractvalue { i64, i1 } %both, 0
  %overflowed = extractvalue { i64, i1 } %both, 1
  br i1 %overflowed, label %fail, label %exit
fail:
  ret i64 7
exit:
  ret i64 %result
}

; CHECK-LABEL: {{^}}sadd_i128:
; X86: {{jo|jno}}
; ARM: {{b.v[sc]}}
define i128 @sadd_i128(i128 %a, i128 %b) {
  %both = call { i128, i1 } @llvm.sadd.with.overflow(i128 %a, i128 %b)
  %result = extractvalue { i128, i1 } %both, 0
  %overflowed = extractvalue { i128, i1 } %both, 1
  br i1 %overflowed, label %fail, label %exit
fail:
  ret i128 7
exit:
  ret i128 %result
}

; CHECK-LABEL: {{^}}umul_i64:
; X86: {{je|jne}}
; ARM: {{cbn?z}}
define i64 @umul_i64(i64 %a, i64 %b) {
  %both = call { i64, i1 } @llvm.umul.with.overflow(i64 %a, i64 %b)
  %result = extractvalue { i64, i1 } %both, 0
  %overflowed = extractvalue { i64, i1 } %both, 1
  br i1 %overflowed, label %fail, label %exit
fail:
  ret i64 7
exit:
  ret i64 %result
}

; CHECK-LABEL: {{^}}smul_i64:
; X86: {{jo|jno}}
; ARM: {{b.(eq|ne)}}
define i64 @smul_i64(i64 %a, i64 %b) {
  %both = call { i64, i1 } @llvm.smul.with.overflow(i64 %a, i64 %b)
  %result = extractvalue { i64, i1 } %both, 0
  %overflowed = extractvalue { i64, i1 } %both, 1
  br i1 %overflowed, label %fail, label %exit
fail:
  ret i64 7
exit:
  ret i64 %result
}

; CHECK-LABEL: {{^}}smul_i128:
; X86: {{je|jne}}
; ARM: {{cbn?z|b.(eq|ne)}}
define i128 @smul_i128(i128 %a, i128 %b) {
  %both = call { i128, i1 } @llvm.smul.with.overflow(i128 %a, i128 %b)
  %result = extractvalue { i128, i1 } %both, 0
  %overflowed = extractvalue { i128, i1 } %both, 1
  br i1 %overflowed, label %fail, label %exit
fail:
  ret i128 7
exit:
  ret i128 %result
}
