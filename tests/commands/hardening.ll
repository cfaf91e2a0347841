; A request for hardening that is not honoured gets a warning.
; RUN: lindworm compile %s -o %t 2>&1 | FileCheck %s --check-prefix=FLAG
; RUN: sed 's/i32 1}/i32 0}/' %s | lindworm compile - -o %t 2>&1 | FileCheck %s --check-prefix=OWN
; RUN: sed 's/i32 1}/i32 0}/; s/"all"/"skip"/' %s | lindworm compile - -o %t 2>&1 | count 0

; FLAG: warning: the hardening that `cf-protection-branch` asks for is not done
; OWN: warning: in @f: the hardening that `zero-call-used-regs` asks for is not done

define void @f() "zero-call-used-regs"="all" {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"cf-protection-branch", i32 1}
