; Inlining does not hide a request that would be dropped.
; RUN: not lindworm compile -O2 %s -o %t 2>&1 | grep 'in @helper: the attribute `zero-call-used-regs`'
; RUN: sed 's/zero-call-used-regs"="all/instrument-function-entry"="mcount/' %s > %t.ll
; RUN: not lindworm compile -O2 %t.ll -o %t 2>&1 | grep 'in @helper: `instrument-function-entry`'
; RUN: lindworm compile -O0 -S %t.ll -o - | grep mcount

define internal i32 @helper() "zero-call-used-regs"="all" {
  ret i32 0
}

define i32 @main() {
  %status = call i32 @helper()
  ret i32 %status
}
