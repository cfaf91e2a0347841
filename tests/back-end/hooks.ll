; What profilers and tracers ask for at the entry and the exits.
; RUN: lindworm llc -O0 -mtriple=x86_64 %s -o - | FileCheck %s
; RUN: lindworm llc -O2 -mtriple=x86_64 %s -o - | FileCheck %s
; RUN: sed 's/"fentry-call"="true"//' %s | lindworm llc -mtriple=aarch64 -o - | FileCheck %s --check-prefix=ARM
; RUN: lindworm compile --target x86_64 -S %s -o %t.s && cc -c %t.s -o %t.o
; RUN: readelf -SW %t.o | grep "__patchable_function_entries .* WAL "

declare void @next()

; CHECK-LABEL: {{^}}counted:
; CHECK: mov %rsp, %rbp
; CHECK: call mcount
define void @counted() "instrument-function-entry-inlined"="\01mcount" {
  ret void
}

; CHECK-LABEL: {{^}}early:
; CHECK-NOT: {{push|ret}}
; CHECK: call __fentry__@PLT
define void @early() "fentry-call"="true" {
  ret void
}

; CHECK-LABEL: {{^}}traced:
; CHECK: call __cyg_profile_func_enter
; CHECK: call next
; CHECK: call __cyg_profile_func_exit
; ARM-LABEL: {{^}}traced:
; ARM: __cyg_profile_func_enter
; ARM: __cyg_profile_func_exit
define void @traced() "instrument-function-entry-inlined"="__cyg_profile_func_enter"
                      "instrument-function-exit-inlined"="__cyg_profile_func_exit" {
  tail call void @next()
  ret void
}

; CHECK: .byte 0x90,0x90
; CHECK-LABEL: {{^}}patched:
; CHECK: .nops 3
; ARM-LABEL: {{^}}patched:
; ARM-COUNT-3: nop
define void @patched() "patchable-function-entry"="3" "patchable-function-prefix"="2" {
  ret void
}

; CHECK-LABEL: {{^}}redirected:
; CHECK: .nops 2
define void @redirected() "patchable-function"="prologue-short-redirect" {
  ret void
}

; CHECK-LABEL: {{^}}trapping:
; CHECK: call on_trap
; CHECK: $7, %edi
; CHECK: call on_trap
define void @trapping(i1 %which) {
  call void @llvm.debugtrap() "trap-func-name"="on_trap"
  call void @llvm.ubsantrap(i8 7) "trap-func-name"="on_trap"
  unreachable
}
