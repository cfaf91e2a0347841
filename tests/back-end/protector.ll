; Where the stack protector finds its guard, and when it checks the canary.
; RUN: lindworm llc -O0 -mtriple=x86_64 %s -o - | FileCheck %s
; RUN: lindworm llc -O2 -mtriple=x86_64 %s -o - | FileCheck %s
; RUN: sed 's/^;OFFSET//' %s | lindworm llc -mtriple=x86_64 -o - | grep -F "%%gs:0x30"
; RUN: sed 's/^;SYMBOL//' %s | lindworm llc -mtriple=x86_64 -o - | FileCheck %s --check-prefix=SYMBOL
; RUN: sed 's/^;GLOBAL//' %s | lindworm llc -mtriple=x86_64 -o - | grep __stack_chk_guard
; RUN: sed 's/^;SYSTEM//' %s | lindworm llc -mtriple=aarch64 -o - | grep 'mrs .*\(sp_el0\|s3_0_c4_c1_0\)'
; RUN: sed 's/^;SYSTEM//' %s | not lindworm llc -mtriple=x86_64 -o - 2>&1 | grep stack-protector-guard

; SYMBOL: own_guard
; SYMBOL: %fs:(%r

declare void @fill(ptr)
declare void @throw() noreturn
declare void @abort() noreturn nounwind

; CHECK-LABEL: {{^}}throws:
; CHECK: call fill
; CHECK: %fs:0x28
; CHECK: call throw
define void @throws() sspstrong {
  %room = alloca [32 x i8]
  call void @fill(ptr %room)
  call void @throw()
  unreachable
}

; CHECK-LABEL: {{^}}aborts:
; CHECK-NOT: call __stack_chk_fail
define void @aborts() sspstrong {
  %room = alloca [32 x i8]
  call void @fill(ptr %room)
  call void @abort()
  unreachable
}

;OFFSET !llvm.module.flags = !{!0, !1}
;SYMBOL !llvm.module.flags = !{!2}
;GLOBAL !llvm.module.flags = !{!3}
;SYSTEM !llvm.module.flags = !{!0, !4, !5}
!0 = !{i32 1, !"stack-protector-guard-offset", i32 48}
!1 = !{i32 1, !"stack-protector-guard-reg", !"gs"}
!2 = !{i32 1, !"stack-protector-guard-symbol", !"own_guard"}
!3 = !{i32 1, !"stack-protector-guard", !"global"}
!4 = !{i32 1, !"stack-protector-guard", !"sysreg"}
!5 = !{i32 1, !"stack-protector-guard-reg", !"sp_el0"}
