; RUN: lindworm llc -O0 -mtriple=x86_64-linux-gnu -mattr=+avx %s -o - | FileCheck %s --check-prefix=X86
; RUN: lindworm llc -O2 -mtriple=x86_64-linux-gnu -mattr=+avx %s -o - | FileCheck %s --check-prefix=X86
; RUN: lindworm llc -O2 -mtriple=aarch64-linux-gnu -mattr=+v8.4a %s -o - | FileCheck %s --check-prefix=ARM

; The inputs of assembly are computed even if its template is empty.
; X86-LABEL: {{^}}measured:
; X86-DAG: imul
; X86-DAG: sqrtsd
; X86-DAG: set
; ARM-LABEL: {{^}}measured:
; ARM: mul
define void @measured(i64 %a, i64 %b, double %x) {
  %product = mul i64 %a, %b
  %root = call double @llvm.sqrt(double %x)
  %is_less = icmp slt i64 %a, %b
  call void asm sideeffect "", "r,X,r,~{memory}"(i64 %product, double %root, i1 %is_less)
  ret void
}

; Where the processor can, an atomic load of 16 bytes does not write.
; X86-LABEL: {{^}}wide_load:
; X86-NOT: cmpxchg
; X86: movaps (%rdi)
; X86-NOT: cmpxchg
; ARM-LABEL: {{^}}wide_load:
; ARM: ldp x0, x1, [x0]
; ARM-NEXT: dmb ishld
define i128 @wide_load(ptr %pair) {
  %both = load atomic i128, ptr %pair acquire, align 16
  ret i128 %both
}
