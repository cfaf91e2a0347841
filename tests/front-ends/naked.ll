; RUN: for level in 0 2; do lindworm run -O$level %s | FileCheck %s || exit 1; done
; CHECK: 42

target triple = "x86_64-unknown-linux-gnu"

@format = constant [4 x i8] c"%d\0A\00"

define i32 @sum(i32 %a, i32 %b) naked noinline {
  call void asm sideeffect "leal (%rdi,%rsi), %eax\0Aret", ""()
  unreachable
}

define i32 @main() {
  %sum = call i32 @sum(i32 40, i32 2)
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}

declare i32 @printf(ptr, ...)
