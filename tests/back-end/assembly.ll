; Assembly also works in the JIT, and survives being listed.
; RUN: lindworm run -O0 %s | FileCheck %s
; RUN: lindworm run -O2 %s | FileCheck %s
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -o %t && %t | FileCheck %s

; CHECK: from a template

module asm ".text"
module asm "say: jmp *puts@GOTPCREL(%rip)"

@text = private constant [16 x i8] c"from a template\00"

declare void @say(ptr)

define i32 @main() {
  %text = call ptr asm "leaq ${1:c}(%rip), $0", "=r,i"(ptr @text)
  call void @say(ptr %text)
  ret i32 0
}
